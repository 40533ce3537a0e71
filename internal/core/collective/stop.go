package collective

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
)

// A stop is the panic by which work gives up. All ranks stop together.
type stop struct{ err error }

// Check stops at an error that all ranks have.
func Check(err error) {
	if err != nil {
		panic(stop{err})
	}
}

// Must is [Check] for a call with a result.
func Must[R any](result R, err error) R {
	Check(err)
	return result
}

// Require stops unless ok, which is the same on all ranks.
func Require(ok bool, format string, values ...any) {
	if !ok {
		Check(fmt.Errorf(format, values...))
	}
}

// RequireShape stops unless the array of that name has the shape.
func RequireShape(name string, a Array, shape ...int) {
	if have := a.Layout().Shape(); !slices.Equal(have, shape) {
		Check(fmt.Errorf("%s has shape %s; it must be %s", name, human.Shape(have), human.Shape(shape)))
	}
}

// Attempt returns the error at which work stopped, if it did.
func Attempt(work func()) (err error) {
	defer func() {
		if p := recover(); p != nil {
			s, ours := p.(stop)
			if !ours {
				panic(p)
			}
			err = s.err
		}
	}()
	work()
	return nil
}

// Packages lapack and sparse export these as the same values, so that one errors.Is serves for either solver.
var (
	ErrNotFinite    = errors.New("NaN or infinite")
	ErrNotConverged = errors.New("did not converge")
)
