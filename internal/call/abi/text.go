package abi

import (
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
	for done := copy(copied, v.text()); done < n; {
		done += copy(copied[done:n], blanks)
	}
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
