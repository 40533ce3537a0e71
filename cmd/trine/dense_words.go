package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/trine-hpc/trine/internal/human"
	"github.com/trine-hpc/trine/internal/residual"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/runtime"
)

// nearlySingular is the magnification of rounding that leaves under four digits.
const nearlySingular = 1e12

// A conditionNumber may be infinite, which JSON can hold only as a string.
type conditionNumber float64

func (c conditionNumber) MarshalJSON() ([]byte, error) {
	if !(c <= math.MaxFloat64) {
		return json.Marshal("+Inf")
	}
	return json.Marshal(float64(c))
}

// warnIfSensitive comes after all that can fail, so that a failure is the only message.
func warnIfSensitive(t *runtime.Team, path, result string, condition, sensitivity float64) {
	if t.Rank() != 0 || sensitivity < nearlySingular {
		return
	}
	fault, trusted := "is nearly singular", "no digit"
	if condition < nearlySingular {
		fault = "is ill-conditioned for so loose a fit"
	}
	if digits := residual.Digits(sensitivity); digits > 0 {
		trusted = "only about " + human.Count(digits, "digit", "digits")
	}
	fmt.Fprintf(os.Stderr, "trine: warning: %s %s (condition number about %.2g); %s of %s may be trusted\n", path, fault, condition, trusted, result)
}

// denseRefusal words an error of package lapack, whose own text names Go functions
// and options. The remedy is for a matrix of the wrong kind.
func denseRefusal(path string, err error, remedy string) error {
	var indefinite *lapack.NotPositiveDefiniteError
	switch {
	case errors.Is(err, lapack.ErrNotSymmetric):
		return fmt.Errorf("%s is not symmetric (or Hermitian, if complex); %s", path, remedy)
	case errors.As(err, &indefinite):
		return fmt.Errorf("%s is not positive definite: Cholesky stopped at column %d; %s", path, indefinite.Index, remedy)
	case errors.Is(err, lapack.ErrNotFinite): // the files are finite, so something overflowed
		return fmt.Errorf("%s: %w; scale the problem so that its numbers are nearer 1", path, cmp.Or(errors.Unwrap(err), err))
	}
	return fmt.Errorf("%s: %w", path, cmp.Or(errors.Unwrap(err), err))
}

const tryScaling = "try scaling the matrix, and check the libraries with trine doctor"

func requireAccurate(path string, v residual.Vectors, remedy string) error {
	if v.Acceptable() {
		return nil
	}
	return fmt.Errorf("%s: the vectors are not accurate: their residual is %.3g and their loss of orthogonality %.3g, and both must be below %.3g; %s",
		path, v.Residual, v.Orthogonality, v.Tolerance, remedy)
}

func vectorLines(v *residual.Vectors) string {
	if v == nil {
		return ""
	}
	return fmt.Sprintf("residual       %.3g\northogonality  %.3g (below %.3g passes, for both)\n", v.Residual, v.Orthogonality, v.Tolerance)
}

// valueLines lists values or, if there are many, those at both ends.
func valueLines(values []float64) string {
	const ends = 5
	var text strings.Builder
	for i, v := range values {
		if i < ends || i >= len(values)-ends || len(values) == 2*ends+1 {
			fmt.Fprintf(&text, "  % .12g\n", v)
		} else if i == ends {
			fmt.Fprintf(&text, "   ... %d more\n", len(values)-2*ends)
		}
	}
	return text.String()
}
