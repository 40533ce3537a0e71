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
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/models/serial"
)

// A Procedure is a body with its model and parameters.
type Procedure struct {
	name         string
	model        call.Model
	declarations []*declaration // of the parameters
	params       []Param
	body         func(*team.Frame) error // nil for native code
	routine      *abi.External           // nil for a Go body
	each         *eachDeclaration        // of a procedure from Each
	passed       []positionedParam       // the parameters that the caller passes, in order but for a Result, which is last
	mistake      error
	interfaces   sync.Map                   // of a routine: a *interpret.Routine for each list of its arrays' numbers of axes
	idle         atomic.Pointer[activation] // the last call's state, so that the next allocates nothing
}

// Global declares a procedure that all ranks run in step on whole distributed
// arrays. It may call other procedures.
//
// Not collective.
func Global(name string, body func(*global.Frame) error, params ...Param) *Procedure {
	return inGo(name, call.Global, params, body, func(f *team.Frame) *global.Frame { return (*global.Frame)(f) })
}

// Local declares a procedure that runs once on each rank, on that rank's parts.
// It may communicate through its frame, but GLOBAL operations are refused in it.
//
// Not collective.
func Local(name string, body func(*local.Frame) error, params ...Param) *Procedure {
	return inGo(name, call.Local, params, body, func(f *team.Frame) *local.Frame { return (*local.Frame)(f) })
}

// Serial declares a procedure that runs once, on the team's rank 0. Its arrays
// must be declared as layout.Serial, in either order, and arrive whole. GLOBAL
// operations are refused in it.
//
// Not collective.
func Serial(name string, body func(*serial.Frame) error, params ...Param) *Procedure {
	return inGo(name, call.Serial, params, body, func(f *team.Frame) *serial.Frame { return (*serial.Frame)(f) })
}

var errNilBody = errors.New("its body is nil")

// inGo declares a procedure whose body takes a frame of type F.
func inGo[F Frame](name string, m call.Model, params []Param, body func(F) error, convert func(*team.Frame) F) *Procedure {
	if body == nil {
		return &Procedure{name: name, model: m, mistake: errNilBody}
	}
	return declare(&Procedure{name: name, model: m, body: func(f *team.Frame) error { return body(convert(f)) }}, params)
}

func declare(p *Procedure, params []Param) *Procedure {
	p.params = slices.Clone(params)
	if p.mistake = p.checkParams(); p.mistake != nil {
		return p
	}
	var results []positionedParam
	for i, param := range params {
		if d := param.declared(); d.result {
			results = append(results, positionedParam{param.(argumentParam), i})
		} else if !d.supplied {
			p.passed = append(p.passed, positionedParam{param.(argumentParam), i})
		}
	}
	if p.passed = append(p.passed, results...); len(results) > 1 && p.routine != nil {
		p.mistake = results[1].declared().blame(errors.New("it is a second Result, but a function has one value; declare it an Out scalar"))
	}
	return p
}

func (p *Procedure) checkParams() (err error) {
	isNil := func(param Param) bool { return param == nil || reflect.ValueOf(param).IsZero() }
	if i := slices.IndexFunc(p.params, isNil); i >= 0 {
		return fmt.Errorf("parameter %d, counting from 0, is nil", i)
	}
	for _, param := range p.params {
		p.declarations = append(p.declarations, param.declared())
	}
	names := map[string]bool{}
	for _, param := range p.params {
		d := param.declared()
		switch {
		case !d.supplied && names[d.name]:
			err = errors.New("two parameters have this name")
		case d.intent < In || d.intent > Accumulate:
			err = errors.New("its intent must be In, Out, InOut, InCopy or Accumulate")
		default:
			err = param.suits(p)
		}
		if err != nil {
			return d.blame(err)
		}
		names[d.name] = true
	}
	return nil
}

// An Error is the failure of a call.
type Error struct {
	Procedure string
	Argument  string // the one at fault, or ""
	Err       error  // a runtime.RankError, unless all ranks met the same error
}

// Error names the procedure, any argument, and the cause.
func (e *Error) Error() string { return (*call.Error)(e).Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// A StatusError says that a routine of an interface file set a STATUS argument to a
// value that means failure. All ranks get it, inside an [Error] that names the argument.
type StatusError struct {
	Rank    int // the lowest on which it did
	Value   int
	Message string // that rank's text, if the STATUS line names a MESSAGE
	// With EACH or ELEMENTAL, the others are those of the first call that failed. Index has its
	// indices, counting from 0, and then zeros. Where names them as the interface file does.
	Index [layout.MaxAxes]int
	Where string
}

// Error returns the value, the rank and any message.
func (e *StatusError) Error() string { return (*interpret.StatusError)(e).Error() }
