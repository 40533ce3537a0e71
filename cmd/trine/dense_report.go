package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/runtime"
)

// An acceptFlag is the flag --accept-ill-conditioned.
type acceptFlag bool

func (a *acceptFlag) addFlag(cmd *cobra.Command, result string) {
	cmd.Flags().BoolVar((*bool)(a), "accept-ill-conditioned", false, "give "+result+" that may have no correct digit, in place of an error")
}

func (a acceptFlag) option() (option lapack.Option) {
	if a {
		option = lapack.AcceptIllConditioned
	}
	return option
}

// An unbounded number, such as a condition number, may be infinite, which JSON can hold only as a string.
type unbounded float64

func (c unbounded) MarshalJSON() ([]byte, error) {
	if !(c <= math.MaxFloat64) {
		return json.Marshal("+Inf")
	}
	return json.Marshal(float64(c))
}

// warnOfFewDigits comes after all that can fail, so that a failure is the only message.
func warnOfFewDigits(t *runtime.Team, path string, bound float64) {
	if t.Rank() != 0 || bound < 1e-4 {
		return
	}
	trusted := "no digit"
	if digits := math.Round(-math.Log10(bound)); digits >= 1 {
		trusted = "only about " + human.Count(int(digits), "digit", "digits")
	}
	fmt.Fprintf(os.Stderr, "trine: warning: %s is ill-conditioned (the relative error may be %.2g); %s of the solution may be trusted\n", path, bound, trusted)
}

// explainDense words an error of package lapack, whose own text names Go functions
// and options. The remedy is for a matrix of the wrong kind.
func explainDense(path string, err error, remedy string) error {
	var indefinite *lapack.NotPositiveDefiniteError
	var ill *lapack.IllConditionedError
	switch {
	case errors.As(err, &ill):
		return fmt.Errorf("%s is too ill-conditioned for any digit to be trusted (the relative error may be %.2g): %s; or pass --accept-ill-conditioned to get the result anyway",
			path, ill.Bound, ill.Cause)
	case errors.Is(err, lapack.ErrNotSymmetric):
		return fmt.Errorf("%s is not symmetric (or Hermitian, if complex); %s", path, remedy)
	case errors.As(err, &indefinite):
		return fmt.Errorf("%s is not positive definite: Cholesky stopped at column %d; %s", path, indefinite.Index, remedy)
	case errors.Is(err, lapack.ErrNotFinite): // the files are finite, so something overflowed
		return fmt.Errorf("%s: %w; scale the problem so that its numbers are nearer 1", path, withoutOperation(err))
	}
	return fmt.Errorf("%s: %w", path, withoutOperation(err))
}

// withoutOperation drops the name of the Go function from a library's error.
func withoutOperation(err error) error { return cmp.Or(errors.Unwrap(err), err) }

// VectorErrors are [lapack.VectorErrors] with the keys of JSON, which can fill only an exported embedded type.
type VectorErrors struct {
	Residual      float64 `json:"residual"`
	Orthogonality float64 `json:"orthogonality"`
	Tolerance     float64 `json:"tolerance"`
}

func vectorLines(v *VectorErrors) string {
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
