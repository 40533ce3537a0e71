package abi

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// A convention is how a routine learns where a string ends.
type convention uint8

const (
	hiddenLength convention = iota // which follows all the arguments
	endsInNUL
	inDescriptor
)

func conventionOf(r *hpf.Routine, d *hpf.Arg) convention {
	switch {
	case needsShim(r):
	case r.BindC && !d.OneCharacter:
		return inDescriptor
	case r.BindC || r.Language == hpf.C:
		return endsInNUL
	}
	return hiddenLength
}

// text passes a copy of a string, because Go's may be read-only and old code writes to inputs.
type text struct {
	param
	convention convention
	copied     buffer
	descriptor descriptor
	length     int // the hidden one, which -fcheck compares with the dummy's
}

// blanks follow a Fortran string whose dummy may have a fixed length that is not known.
var blanks = strings.Repeat(" ", 1024)

// declaredLength returns the length that the routine's dummy has in this call, if that is known.
func (t *text) declaredLength(args []Value) (n int, known bool) {
	if length := t.routine.source.Length(t.Arg); length != nil {
		return fsource.Extent(*length, passed{t.routine, args})
	}
	return t.dummy.Length, t.dummy.Length > 0
}

// accepts spares a fixed length of 1, since it is usual to pass "Upper" for "U".
func (t *text) accepts(args []Value) error {
	v := &args[t.slot]
	if t.convention == endsInNUL && strings.IndexByte(v.text(), 0) >= 0 {
		return errors.New("it holds a NUL, where a C string would end; remove that, or pass its bytes as an array")
	}
	if room, known := t.declaredLength(args); known && t.dummy.Length != 1 && v.Len > room {
		if n := len(strings.TrimRight(v.text(), " ")); n > room {
			return fmt.Errorf("it has %d characters, but the routine declares CHARACTER(%d) and would lose the rest; shorten it", n, room)
		}
	}
	return nil
}

func (t *text) pass(args []Value) (err error) {
	v := &args[t.slot]
	if err := t.accepts(args); err != nil {
		return err
	}
	declared, known := t.declaredLength(args)
	t.length = max(v.Len, declared)
	n := t.length // of the copy, without its NUL
	if t.convention != hiddenLength || t.dummy.C {
		n = v.Len
	} else if !known {
		n = max(n, len(blanks))
	}
	first := t.copied.reserve(n + 1)
	copied := unsafe.Slice((*byte)(first), n+1)
	Pad(copied[:n], v.text())
	copied[n] = 0
	if n > keptBytes {
		t.routine.copies = append(t.routine.copies, t)
	}
	if t.routine.guard != nil {
		first, err = t.guarded(first, n+1, n+1-t.length)
	}
	if t.convention == inDescriptor {
		t.descriptor = newDescriptor(t.Arg, first, v.Len)
		first = unsafe.Pointer(&t.descriptor)
	}
	t.frame.AddWord(uintptr(first))
	return err
}

func (t *text) copyBack([]Value) { t.copied.trim() }

// textCodec is for strings that come back, and for arrays of strings.
type textCodec struct {
	length    int // if it is fixed
	least     int // what any other gets, so that the routine has room to write
	endsInNUL bool
}

func newTextCodec(p *param) textCodec {
	r := p.routine.decl
	c := textCodec{length: cmp.Or(p.dummy.Length, p.Length), endsInNUL: r.Language == hpf.C || r.BindC && p.OneCharacter && p.Dims == nil}
	if r.BindC && c.endsInNUL && p.dummy.Length == 0 && !p.IsResult {
		c.length = 0 // it is the first of an array of characters
	}
	if p.Intent != hpf.In && !p.IsDynamic() {
		c.least = len(blanks)
	}
	return c
}

func (c textCodec) width(nativeSize int) int { return nativeSize }

func (c textCodec) nativeSize(b *Block) int {
	switch {
	case c.length > 0:
		return c.length
	case c.least > 0:
		return max(2*b.Width, c.least)
	case c.endsInNUL:
		return b.Width + 1
	}
	return b.Width
}

func (c textCodec) accepts(packed []byte) error {
	room := c.length
	if c.endsInNUL && room > 1 {
		room--
	}
	if n := len(bytes.TrimRight(packed, " ")); room > 0 && n > room {
		return fmt.Errorf("it has %d characters, but the routine has room for %d and would lose the rest; shorten it", n, room)
	}
	return nil
}

func (c textCodec) toNative(native, packed []byte) {
	if c.endsInNUL {
		clear(native[copy(native, bytes.TrimRight(packed, " ")):])
	} else {
		Pad(native, packed)
	}
}

func (c textCodec) fromNative(packed, native []byte) {
	if c.endsInNUL {
		native, _, _ = bytes.Cut(native, []byte{0})
	}
	Pad(packed, native)
}

// Pad copies text, and fills the rest with blanks.
func Pad[T string | []byte](to []byte, text T) {
	for done := copy(to, text); done < len(to); {
		done += copy(to[done:], blanks)
	}
}
