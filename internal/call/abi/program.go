package abi

import (
	"errors"

	"github.com/trine-hpc/trine/internal/native/build"
)

// checkFirstRun refuses a main program that has run in this process. The caller holds the library's lock.
func (r *Routine) checkFirstRun() error {
	if started := r.entry.Image().Data(build.StartedSymbol(r.decl.External)); started != nil && *(*int32)(started) != 0 {
		return errors.New("a main program runs only once in a job, since its variables would start with the values that it left; " +
			"start another job, or call its subroutines")
	}
	return nil
}
