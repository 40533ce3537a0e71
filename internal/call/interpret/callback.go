package interpret

import (
	"errors"
	"reflect"

	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/hpf"
)

// Func passes a callback, or nothing if it is nil.
func Func(run abi.Trampoline) Arg {
	if run == nil {
		return Arg{}
	}
	return Arg{form: funcForm, element: reflect.Func, run: &run}
}

// These stand in for procedures that the routine must not call, such as a Jacobian that it is told to estimate.
var (
	nilFunc       = refuse("it is nil, but the routine called it; pass a func, or arguments with which the routine does not need one")
	nullProcedure = refuse("it is supplied with NULL(), but the routine called it; supply a procedure, or pass arguments with which the routine does not need one")
)

func refuse(message string) abi.Trampoline {
	err := errors.New(message)
	return func(in abi.Invocation) { panic(fault.Thrown{Err: in.Callback.Blame(err)}) }
}

// procedure returns the value of a procedure argument, for which the caller has passed arg if it is visible.
func procedure(d *hpf.Arg, arg *Arg) abi.Value {
	switch {
	case d.SuppliedProcedure() != nil:
		return abi.Value{}
	case arg.form == funcForm:
		return abi.Func(arg.run)
	case d.Optional:
		return abi.Value{Absent: true}
	case d.Pointer:
		return abi.Func(nil)
	case d.Role == hpf.Supplied:
		return abi.Func(&nullProcedure)
	}
	return abi.Func(&nilFunc)
}
