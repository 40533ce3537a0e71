package extrinsic

import (
	"strings"
	"unsafe"

	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/core/guard"
)

// A fencedCall is a call of native code in the checking mode, where all that goes by
// address is a guarded copy.
type fencedCall struct {
	*activation
	fences  *guard.Set
	lengths []fortranbridge.Arg // of Fortran's strings, which follow the arguments
	after   []func()
}

func (a *activation) executeFenced(fences *guard.Set) error {
	f := &fencedCall{activation: a, fences: fences}
	var args []fortranbridge.Arg
	for _, s := range a.slots {
		args = append(args, s.fenced(f))
	}
	if err := fences.Err(); err != nil {
		return err
	}
	err := a.proc.routine.Call(append(args, f.lengths...)...)
	fences.Return()
	for _, finish := range f.after {
		finish()
	}
	return err
}

func (f *fencedCall) pass(memory []byte, a guard.Argument) fortranbridge.Arg {
	first := f.fences.Copy(memory, a)
	if first == nil {
		return fortranbridge.Arg{}
	}
	// Only the address counts, and Slice would pass another for no bytes at all.
	return fortranbridge.Slice(unsafe.Slice((*uint8)(first), 1))
}

// passLogicals passes bools as default LOGICALs.
func (f *fencedCall) passLogicals(bools []byte, a guard.Argument) fortranbridge.Arg {
	wide := make([]int32, len(bools))
	for i, b := range bools {
		wide[i] = int32(b)
	}
	f.after = append(f.after, func() {
		for i, w := range wide {
			bools[i] = guard.Narrow(w)
		}
	})
	a.Size = 4
	return f.pass(raw.Cast[byte](wide), a)
}

func (s *arraySlot[T]) fenced(f *fencedCall) fortranbridge.Arg {
	if _, logical := any(*new(T)).(bool); logical && f.Fortran {
		return f.passLogicals(raw.Cast[byte](s.View.Data()), s.Fence(&f.Call))
	}
	return f.pass(raw.Cast[byte](s.View.Data()), s.Fence(&f.Call))
}

func (s *scalarSlot[T]) fenced(f *fencedCall) fortranbridge.Arg {
	if s.result || !f.Fortran && !s.Intent.Written() {
		f.after = append(f.after, s.returned)
		return s.native(f.activation, f.Fortran)
	}
	memory, a := raw.Cast[byte](s.Value[:]), guard.Argument{Name: s.Name, Input: s.Intent == call.In}
	switch p := any(&s.Value[0]).(type) {
	case *bool:
		if f.Fortran {
			return f.passLogicals(memory, a)
		}
	case *int:
		word := []int32{int32(*p)}
		memory, f.after = raw.Cast[byte](word), append(f.after, func() { *p = int(word[0]) })
	}
	return f.pass(memory, a)
}

func (s *stringSlot) fenced(f *fencedCall) fortranbridge.Arg {
	if f.Fortran {
		f.lengths = append(f.lengths, fortranbridge.Value(int64(len(s.Value))))
	} else if strings.Contains(s.Value, "\x00") {
		return fortranbridge.String(s.Value) // which refuses it
	}
	return f.pass(append([]byte(s.Value), 0), f.TextFence(s.Name, 1))
}

func (s *factSlot) fenced(f *fencedCall) fortranbridge.Arg {
	if s.kind == indicesFact {
		return f.pass(raw.Cast[byte](s.indices), guard.Argument{Name: s.decl.name, Size: 4, Input: true, Element: f.Elements("", len(s.indices))})
	}
	if arg := s.native(f.activation, f.Fortran); !f.Fortran {
		return arg
	}
	return f.pass(raw.Cast[byte]([]int32{int32(s.value)}), guard.Argument{Name: s.decl.name})
}
