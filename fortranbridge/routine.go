package fortranbridge

import (
	"fmt"
	"unsafe"

	"github.com/trine-hpc/trine/internal/call/abi"
)

// A Routine is a subroutine or function in a [Library], or in a library that
// it depends on. It is safe for concurrent use.
type Routine abi.External

func (r *Routine) code() *abi.External { return (*abi.External)(r) }

// Name returns the name that the routine was asked for by.
//
// Not collective.
func (r *Routine) Name() string { return r.code().Name() }

// IsFortran reports whether the routine came from [Library.Fortran], and so
// takes [Int] and [String] arguments in Fortran's way.
//
// Not collective.
func (r *Routine) IsFortran() bool { return r.code().IsFortran() }

// Load loads the library and finds the routine in it. Only the first call does
// any work; later ones return the same result.
//
// Not collective.
func (r *Routine) Load() error {
	if err := r.code().Load(); err != nil {
		return loadError{err}
	}
	return nil
}

// Call runs the routine with at most 128 arguments, and a [Result] if it is a
// function. An error means that the routine did not run.
//
// The first call with each list of argument types is checked against the routine's
// sources or debug information, if it has either. Slices are checked against the bounds
// that it declares, whenever their lengths or the integers in those bounds change.
//
// Calls into one library take turns. When Call returns, what the routine
// printed has been written and the floating-point modes are as they were. The
// routine must not keep an argument's address for later.
//
// Not collective.
func (r *Routine) Call(args ...Arg) error {
	values := unsafe.Slice((*abi.Value)(unsafe.Pointer(unsafe.SliceData(args))), len(args))
	err := r.code().Call(values)
	if err == nil {
		return nil
	}
	if err := r.Load(); err != nil {
		return err // which names the routine itself
	}
	return fmt.Errorf("fortranbridge: %s: %w", r.Name(), err)
}
