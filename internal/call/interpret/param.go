package interpret

import (
	"reflect"

	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
)

// A Param is an argument's declaration, with what the call does around the routine.
// Package extrinsic can declare a little more of that than an interface file can.
type Param struct {
	*hpf.Arg
	CallIntent call.Intent
	Op         mpi.Op          // that combines a scalar output, or 0
	GoMapping  *layout.Mapping // in place of mapping lines
	IsInt      bool            // an INTEGER scalar is held as an int, so that its reduction has 64 bits
}

var reductions = map[string]mpi.Op{"SUM": mpi.Sum, "MAX": mpi.Max, "MIN": mpi.Min, "AND": mpi.And, "OR": mpi.Or}

func paramOf(d *hpf.Arg) Param {
	p := Param{Arg: d, CallIntent: call.Intent(d.Intent), Op: reductions[d.Reduce]}
	if d.Accumulate {
		p.CallIntent = call.Accumulate
	}
	return p
}

// slotTypes makes the slots for each Go type.
var slotTypes = map[reflect.Kind]struct {
	scalar func(*Param) scalarSlot
	array  func(*Param) arraySlot
}{
	reflect.Int32:      {newScalar[int32], newArray[int32]},
	reflect.Int64:      {newScalar[int64], newArray[int64]},
	reflect.Float32:    {newScalar[float32], newArray[float32]},
	reflect.Float64:    {newScalar[float64], newArray[float64]},
	reflect.Complex64:  {newScalar[complex64], newArray[complex64]},
	reflect.Complex128: {newScalar[complex128], newArray[complex128]},
	reflect.Bool:       {newScalar[bool], newArray[bool]},
	reflect.Uint8:      {newScalar[uint8], newArray[uint8]},
	reflect.String:     {scalar: newText},
}

// newSlot returns a slot for a scalar or for a distributed array, and neither for any other argument.
func (p *Param) newSlot() (scalarSlot, arraySlot) {
	switch slots := slotTypes[abi.Element(p.Type).Kind()]; {
	case p.Type == hpf.Procedure:
	case p.IsInt:
		return newScalar[int](p), nil
	case p.Dims == nil:
		return slots.scalar(p), nil
	case p.Role == hpf.Given:
		return nil, slots.array(p)
	}
	return nil, nil
}
