package fortranbridge

import (
	"errors"
	"fmt"
	"sync"

	"github.com/trine-hpc/trine/fortranbridge/internal/native"
)

// A Routine is a subroutine or function in a [Library], or in a library that
// it depends on. It is safe for concurrent use.
type Routine struct {
	library *Library
	name    string
	symbol  string
	fortran bool

	once     sync.Once
	function native.Function
	err      error
}

// Name returns the name that the routine was asked for by.
//
// Not collective.
func (r *Routine) Name() string { return r.name }

// IsFortran reports whether the routine came from [Library.Fortran], and so
// takes [Int] and [String] arguments in Fortran's way.
//
// Not collective.
func (r *Routine) IsFortran() bool { return r.fortran }

// Load loads the library and finds the routine in it. Only the first call does
// any work; later ones return the same result.
//
// Not collective.
func (r *Routine) Load() error {
	r.once.Do(func() { r.err = r.load() })
	return r.err
}

func (r *Routine) load() error {
	if r.library == nil {
		return errors.New("fortranbridge: the Routine is a zero value; get it from Library.Fortran or Library.C")
	}
	if err := r.library.Load(); err != nil {
		return err
	}
	var found bool
	if r.function, found = r.library.image.handle.Function(r.symbol); !found {
		return fmt.Errorf("fortranbridge: %s: %s has no routine with the symbol %q; %s",
			r.name, r.library.label, r.symbol, suggest(r.library.image.path, r.name))
	}
	return nil
}

// Call runs the routine with at most 128 arguments, and a [Result] if it is a
// function. An error means that the routine did not run.
//
// Calls into one library take turns. When Call returns, what the routine
// printed has been written and the floating-point modes are as they were. The
// routine must not keep an argument's address for later.
//
// Not collective.
func (r *Routine) Call(args ...Arg) error {
	if err := r.Load(); err != nil {
		return err
	}
	scratch, err := check(args, r.fortran)
	if err != nil {
		return fmt.Errorf("fortranbridge: %s: %w", r.name, err)
	}
	image := r.library.image
	image.mu.Lock()
	defer image.mu.Unlock()
	image.caller.call(r.function, r.fortran, args, scratch)
	return nil
}
