package abi

import (
	"unsafe"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/ffi"
)

// byValue passes a scalar in a register.
type byValue struct {
	frame *ffi.Frame
	slot  int
	typ   hpf.Type
}

func (s *byValue) pass(args []Value) error {
	switch data := args[s.slot].scalar(); s.typ {
	case hpf.Int32:
		s.frame.AddWord(uintptr(*(*int32)(data)))
	case hpf.Int64:
		s.frame.AddWord(*(*uintptr)(data))
	case hpf.Logical, hpf.CBool, hpf.Byte:
		s.frame.AddWord(uintptr(*(*uint8)(data)))
	default:
		var cell ffi.Cell
		cell.Load(data, types[s.typ].size)
		s.frame.AddValue(types[s.typ].native, &cell)
	}
	return nil
}

// byReference passes the address of a copy of a scalar, since Go's may be on a stack that moves.
type byReference struct {
	*param
	size        int // in Go
	now, before ffi.Cell
}

func (s *byReference) pass(args []Value) error {
	s.before.Load(args[s.slot].scalar(), s.size)
	s.now[0], s.now[1] = s.before[0], s.before[1]
	return s.addAddress(unsafe.Pointer(&s.now), types[s.Type].size, 0)
}

// copyBack skips an unchanged copy, which must not undo a change made through another argument.
func (s *byReference) copyBack(v *Value) {
	if v.Data != nil && s.now != s.before {
		storeScalar(s.Type, v.Data, &s.now)
	}
}

// storeScalar converts a native scalar to Go's.
func storeScalar(t hpf.Type, to unsafe.Pointer, cell *ffi.Cell) {
	switch t {
	case hpf.Logical:
		*(*bool)(to) = uint32(cell[0]) != 0
	case hpf.CBool:
		*(*bool)(to) = uint8(cell[0]) != 0
	default:
		cell.Store(to, types[t].size)
	}
}
