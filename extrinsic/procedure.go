// Package extrinsic declares GLOBAL, LOCAL and SERIAL procedures, in Go or in
// native code, and calls them from GLOBAL code.
//
// A procedure lists its parameters. Each array parameter states the intent,
// mapping, storage order and shadows that the body needs:
//
//	var (
//		u      = extrinsic.Array[float64]("u", extrinsic.InOut, columns.Shadow(0, 1))
//		omega  = extrinsic.Scalar[float64]("omega", extrinsic.In)
//		change = extrinsic.Scalar[float64]("change", extrinsic.Out).Reduce(mpi.Max)
//		relax  = extrinsic.Local("relax", func(f *local.Frame) error {
//			change.Set(f, sweep(u.Local(f), omega.Get(f)))
//			return nil
//		}, u, omega, change)
//	)
//
//	err := relax.Call(t, u.Is(plate), omega.Is(1.5), change.Into(&largest))
//
// The call does the rest. An argument that is already stored as declared is
// passed in place; any other is redistributed to a temporary and back, as far as
// its intent requires, in one pass each way.
//
// Declaring is not collective. Parameters and procedures are immutable, so they
// can be package variables, shared by procedures and teams. A mistake in a
// declaration is returned by [Procedure.Call].
package extrinsic

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf/signature"
	"github.com/trine-hpc/trine/internal/native/loader"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/models/serial"
)

// A Procedure is a body with its model and parameters.
type Procedure struct {
	name    string
	model   call.Model
	params  []Param
	body    func(*team.Frame) error // nil for native code
	routine *fortranbridge.Routine
	load    func() (*signature.Statics, error) // of native code
	mistake error
	idle    atomic.Pointer[activation] // the last call's state, so that the next allocates nothing
}

// Global declares a procedure that all ranks run in step on whole distributed
// arrays. It may call other procedures.
//
// Not collective.
func Global(name string, body func(*global.Frame) error, params ...Param) *Procedure {
	return declare(&Procedure{name: name, model: call.Global}, params, body != nil,
		func(f *team.Frame) error { return body((*global.Frame)(f)) })
}

// Local declares a procedure that runs once on each rank, on that rank's parts.
// It may communicate through its frame, but GLOBAL operations are refused in it.
//
// Not collective.
func Local(name string, body func(*local.Frame) error, params ...Param) *Procedure {
	return declare(&Procedure{name: name, model: call.Local}, params, body != nil,
		func(f *team.Frame) error { return body((*local.Frame)(f)) })
}

// Serial declares a procedure that runs once, on the team's rank 0. Its arrays
// must be declared as layout.Serial, in either order, and arrive whole. GLOBAL
// operations are refused in it.
//
// Not collective.
func Serial(name string, body func(*serial.Frame) error, params ...Param) *Procedure {
	return declare(&Procedure{name: name, model: call.Serial}, params, body != nil,
		func(f *team.Frame) error { return body((*serial.Frame)(f)) })
}

// NativeLocal is [Local] with a Fortran or C routine for its body. The parameters
// are the routine's arguments, in its order. Facts such as [Comm] and
// [ArrayParam.LBound] may stand among them; the call supplies those.
//
// An array is passed as the address of its dense storage, shadows included. A
// scalar is passed by reference, except an [In] scalar to C. An int is a 32-bit
// INTEGER, and a bool is a default LOGICAL to Fortran.
//
// Not collective. The routine is built and loaded by the first call.
func NativeLocal(routine *fortranbridge.Routine, params ...Param) *Procedure {
	return native(call.Local, routine, params)
}

// NativeSerial is [Serial] with a Fortran or C routine for its body. See [NativeLocal].
//
// Not collective.
func NativeSerial(routine *fortranbridge.Routine, params ...Param) *Procedure {
	return native(call.Serial, routine, params)
}

func native(m call.Model, routine *fortranbridge.Routine, params []Param) *Procedure {
	p := &Procedure{name: "native procedure", model: m, routine: routine}
	if routine != nil {
		p.name = routine.Name()
		p.load = sync.OnceValues(func() (*signature.Statics, error) {
			return signature.Load((*loader.Routine)(routine), m == call.Serial)
		})
	}
	return declare(p, params, routine != nil, nil)
}

func declare(p *Procedure, params []Param, hasBody bool, body func(*team.Frame) error) *Procedure {
	p.params, p.body = slices.Clone(params), body
	if !hasBody {
		p.mistake = errors.New("its body is nil")
	}
	names := map[string]bool{}
	for i, param := range params {
		if p.mistake != nil {
			break
		}
		if param == nil || param.declaration() == nil {
			p.mistake = fmt.Errorf("parameter %d, counting from 0, is nil", i)
			break
		}
		d := param.declaration()
		switch {
		case !d.supplied && names[d.name]:
			p.mistake = errors.New("two parameters have this name")
		case d.intent < In || d.intent > Accumulate:
			p.mistake = errors.New("its intent must be In, Out, InOut, InCopy or Accumulate")
		default:
			p.mistake = param.suits(p)
		}
		p.mistake, names[d.name] = d.blame(p.mistake), true
	}
	return p
}

// An Error is the failure of a call.
type Error struct {
	Procedure string
	Argument  string // the one at fault, or ""
	Err       error  // a runtime.RankError, unless all ranks met the same error
}

// Error names the procedure, any argument, and the cause.
func (e *Error) Error() string {
	if e.Argument == "" {
		return fmt.Sprintf("calling %s: %v", e.Procedure, e.Err)
	}
	return fmt.Sprintf("calling %s: %v", e.Procedure, call.Blame(e.Argument, e.Err))
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// A StatusError says that a routine of an interface file set a STATUS argument to
// other than zero. All ranks get it, inside an [Error] that names the argument.
type StatusError struct {
	Rank  int // the lowest on which it did
	Value int
}

// Error returns the value and the rank.
func (e *StatusError) Error() string {
	return fmt.Sprintf("the routine set it to %d on rank %d, which means failure", e.Value, e.Rank)
}
