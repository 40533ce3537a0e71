package extrinsic

import (
	"fmt"

	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf"
)

// NativeLocal is [Local] with a Fortran or C routine for its body. The parameters
// are the routine's arguments, in its order. Inquiries such as [Comm] and
// [ArrayParam.LBound] may stand among them; the call supplies those.
//
// An array is passed as the address of its dense storage, shadows included. A
// scalar is passed by reference, except an [In] scalar to C. An int is a 32-bit
// INTEGER, and a bool is a default LOGICAL to Fortran.
//
// Not collective. The first call builds and loads the routine, and checks the
// parameters against it, as trine bind checks an interface file.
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
	if routine == nil {
		return &Procedure{name: "native procedure", model: m, mistake: errNilBody}
	}
	return declare(&Procedure{name: routine.Name(), model: m, routine: (*abi.External)(routine)}, params)
}

// callNative finds the interface that suits the arguments, and makes the call. An array
// parameter may take any number of axes, so a procedure has an interface for each choice.
// A refusal has not yet been put to the other ranks. Collective, unless there is one.
func (a *activation) callNative(t *team.Team) (failure *call.Error, refusal error) {
	for _, p := range a.proc.passed {
		axes, err := p.axes(t, &a.args[p.position])
		if err != nil {
			return nil, p.declared().blame(err)
		}
		if axes != a.axes[p.position] {
			a.axes[p.position], a.native = axes, nil
		}
	}
	if a.native == nil {
		if err := a.findInterface(); err != nil {
			return nil, err
		}
	}
	for i, p := range a.proc.passed {
		p.pass(a.native.Arg(i), &a.args[p.position])
	}
	return a.native.Invoke(t), nil
}

func (a *activation) findInterface() error {
	p := a.proc
	key := fmt.Sprint(a.axes)
	routine, ok := p.interfaces.Load(key)
	if !ok {
		derived, err := a.deriveInterface()
		if err != nil {
			return err
		}
		routine, _ = p.interfaces.LoadOrStore(key, derived)
	}
	a.native = routine.(*interpret.Routine).Activate()
	return nil
}

var nativeIntents = [...]hpf.Intent{In: hpf.In, Out: hpf.Out, InOut: hpf.InOut, InCopy: hpf.InOut, Accumulate: hpf.InOut}

// deriveInterface says what an interface file would, for the arguments of this call.
func (a *activation) deriveInterface() (*interpret.Routine, error) {
	p := a.proc
	described := make([]interpret.Param, len(p.params)) // in the order of the parameters
	for i, param := range p.params {
		d := param.declared()
		described[i] = interpret.Param{Arg: &hpf.Arg{Name: d.name, Intent: nativeIntents[d.intent]}, CallIntent: call.Intent(d.intent)}
	}
	decl := hpf.Routine{Serial: p.model == call.Serial}
	var params, result []interpret.Param
	for i, param := range p.params {
		d := &described[i]
		if err := param.describe(a, described, i); err != nil {
			return nil, call.Blame(d.Name, err)
		}
		if param.declared().result {
			decl.Result, result = d.Arg, described[i:i+1]
		} else {
			d.Index, decl.Args, params = len(params), append(decl.Args, d.Arg), append(params, *d)
		}
	}
	if decl.Result != nil {
		decl.Result.Index = len(params)
	}
	return interpret.WithParams(p.routine.Declare(decl), append(params, result...)), nil
}

// nativeType returns the type in which a routine gets a T.
func nativeType[T Value](routine *abi.External) hpf.Type {
	t := abi.TypeOf[T]()
	if t == hpf.CBool && routine.IsFortran() {
		return hpf.Logical
	}
	return t
}
