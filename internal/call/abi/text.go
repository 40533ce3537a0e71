package abi

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unsafe"

	"github.com/trine-hpc/trine/internal/hpf"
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
}

// blanks follow a Fortran string whose dummy may have a fixed length that is not known.
var blanks = strings.Repeat(" ", 1024)

// accepts spares a fixed length of 1, since it is usual to pass "Upper" for "U".
func (t *text) accepts(v *Value) error {
	if t.convention == endsInNUL && strings.IndexByte(v.text(), 0) >= 0 {
		return errors.New("it holds a NUL, where a C string would end; remove that, or pass its bytes as an array")
	}
	if fixed := t.dummy.Length; fixed > 1 && v.Len > fixed {
		if n := len(strings.TrimRight(v.text(), " ")); n > fixed {
			return fmt.Errorf("it has %d characters, but the routine declares CHARACTER(%d) and would lose the rest; shorten it", n, fixed)
		}
	}
	return nil
}

// length returns a string's hidden length, which -fcheck compares with a fixed one.
func (t *text) length(v *Value) int {
	if v.Absent {
		return 0
	}
	return max(v.Len, t.dummy.Length)
}

// paddedLength returns the length of the copy, without its NUL.
func (t *text) paddedLength(v *Value) int {
	switch {
	case t.convention != hiddenLength || t.dummy.C:
		return v.Len
	case t.dummy.Length > 0:
		return t.length(v)
	}
	return max(v.Len, len(blanks))
}

func (t *text) pass(args []Value) (err error) {
	v := &args[t.slot]
	if err := t.accepts(v); err != nil {
		return err
	}
	n := t.paddedLength(v)
	first := t.copied.reserve(n + 1)
	copied := unsafe.Slice((*byte)(first), n+1)
	Pad(copied[:n], v.text())
	copied[n] = 0
	if n > keptBytes {
		t.routine.copies = append(t.routine.copies, t)
	}
	if t.routine.guard != nil {
		first, err = t.guarded(first, n+1, n+1-t.length(v))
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
