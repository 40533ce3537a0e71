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
	param
	size        int // in Go
	now, before ffi.Cell
}

func (s *byReference) pass(args []Value) (err error) {
	if v := &args[s.slot]; v.Data == nil {
		s.now[0], s.now[1] = v.Constant[0], v.Constant[1]
	} else {
		s.before.Load(v.Data, s.size)
		s.now[0], s.now[1] = s.before[0], s.before[1]
		s.routine.copies = append(s.routine.copies, s)
	}
	address := unsafe.Pointer(&s.now)
	if s.routine.guard != nil {
		address, err = s.guarded(address, types[s.Type].size, 0)
	}
	s.frame.AddWord(uintptr(address))
	return err
}

// copyBack skips an unchanged copy, which must not undo a change made through another argument.
func (s *byReference) copyBack(args []Value) {
	if s.now != s.before && s.Intent != hpf.In {
		storeScalar(s.Type, args[s.slot].Data, &s.now)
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
