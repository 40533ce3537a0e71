package extrinsic

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/models/serial"
)

// An Intent says what a procedure does with an argument.
type Intent int

const (
	// In arguments are read, and writing one is an error. They are never copied back.
	In Intent = iota + 1
	// Out arguments must be set before they are read. Elements that the procedure
	// leaves unset keep their values.
	Out
	// InOut arguments are read and may be changed.
	InOut
	// InCopy arguments are read and may be spoiled, as by Fortran's VALUE: the
	// procedure always gets a copy, and the caller's stays as it was.
	InCopy
	// Accumulate is for arrays of numbers that receive deposits. The procedure gets
	// zeros, and all that it writes, in elements, in shadows and in each rank's copy
	// of a replicated array, is added to the caller's. A call that fails adds nothing.
	Accumulate
)

func (i Intent) written() bool { return call.Intent(i).Written() }

// A Param is a parameter from [Array], [Scalar], [Result], [String] or [Particles], or an inquiry
// that the call supplies to native code.
type Param interface {
	declared() *declaration
	// suits finds the mistakes in using the parameter for p.
	suits(p *Procedure) error
	// describe completes all[i], its entry in the interface of a native routine.
	describe(a *activation, all []interpret.Param, i int) error
}

// A declaration is what all kinds of parameter have. They embed it, and override its methods as they need.
type declaration struct {
	name     string
	intent   Intent
	supplied bool // an inquiry
	scalar   bool
	result   bool // of a function
}

func (d *declaration) declared() *declaration             { return d }
func (d *declaration) suits(*Procedure) error             { return nil }
func (d *declaration) axes(*team.Team, *Arg) (int, error) { return 0, nil }
func (d *declaration) blame(err error) error              { return call.Blame(d.name, err) }

// An Arg gives a parameter its value for one call. The parameter's Is and Into
// methods make it, so the compiler checks its type.
type Arg struct {
	param *declaration
	ref   unsafe.Pointer // an array, or a variable
	into  bool           // ref is a variable
	bits  [2]uint64      // a scalar's value
	text  string
}

// isOutputVariable reports whether the procedure stores a scalar at ref.
func (a *Arg) isOutputVariable() bool { return a.into && a.param.intent.written() }

// An argumentParam is a parameter that the caller passes: any but an inquiry.
type argumentParam interface {
	Param
	newSlot() slot
	// axes returns the number of an array's axes, unless it is not usable.
	axes(t *team.Team, arg *Arg) (int, error)
	// pass converts an argument for a native routine.
	pass(to *interpret.Arg, arg *Arg)
}

type positionedParam struct {
	argumentParam
	position int // among the procedure's parameters
}

// A slot is a parameter's state in a call of a Go body.
type slot interface {
	// bind checks the argument and sets memory aside, without communicating.
	bind(a *activation, arg Arg) error
	// deliver follows a call that succeeded.
	deliver(arg Arg)
}

// A Frame is the frame of a running procedure: a *global.Frame, *local.Frame or
// *serial.Frame. A parameter's methods panic if it is given the frame of a
// procedure that has returned or that does not list the parameter.
type Frame interface{ Procedure() string }

func slotIn(f Frame, d *declaration) slot {
	var inner *team.Frame
	switch f := f.(type) {
	case *global.Frame:
		inner = (*team.Frame)(f)
	case *local.Frame:
		inner = (*team.Frame)(f)
	case *serial.Frame:
		inner = (*team.Frame)(f)
	default:
		panic(fmt.Sprintf("extrinsic: %T is not the frame of a procedure", f))
	}
	c := inner.Call().(*activation)
	if c.Team() == nil {
		panic(fmt.Sprintf("extrinsic: %q was used after %s had returned", d.name, c.proc.name))
	}
	i := c.proc.position(d)
	if i < 0 {
		panic(fmt.Sprintf("extrinsic: %q is not a parameter of %s; add it to the declaration", d.name, c.proc.name))
	}
	return c.slots[i]
}

func (p *Procedure) position(d *declaration) int { return slices.Index(p.declarations, d) }
