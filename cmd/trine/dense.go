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

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// A scalar is an element type in which solve, eig and svd compute.
type scalar interface{ float64 | complex128 }

// rowBlocks returns the mapping in which a vector or a matrix is read.
func rowBlocks(axes int) layout.Mapping {
	if axes == 1 {
		return layout.Dist(layout.Block)
	}
	return layout.Dist(layout.Block, layout.Whole)
}

// The helpers below run in a job, and stop it by runtime.Check.

func statMatrix(t *runtime.Team, path string) arrayio.Info {
	info := runtime.Must(arrayio.Stat(t, path))
	requireThat(len(info.Shape) == 2, "%s has shape %s; a matrix has two axes", path, human.Shape(info.Shape))
	return info
}

// requireThat stops unless ok, which is the same on all ranks.
func requireThat(ok bool, format string, values ...any) {
	if !ok {
		runtime.Check(fmt.Errorf(format, values...))
	}
}

func holdsComplex(info arrayio.Info) bool { return strings.HasPrefix(info.Type, "complex") }

// matrixElements counts an empty axis as 1, since the other still sizes the results.
func matrixElements(info arrayio.Info) float64 {
	return float64(max(info.Shape[0], 1)) * float64(max(info.Shape[1], 1))
}

// checkExpansion keeps a small sparse file from exhausting memory unasked. Collective.
func checkExpansion(t *runtime.Team, path string, info arrayio.Info) {
	size := 8 * matrixElements(info)
	if holdsComplex(info) {
		size *= 2
	}
	file, err := os.Stat(path)
	if err == nil && size > max(denseBytes, denseGrowth*float64(file.Size())) {
		err = fmt.Errorf("%s is sparse, but the method is dense, and %s takes %.4g GiB; pass --dense if the ranks have room for several copies of that",
			path, human.Shape(info.Shape), size/(1<<30))
	}
	runtime.Check(t.Agree(err))
}

// readFinite checks each file by itself, so that a refusal names the right one.
func readFinite[T scalar](t *runtime.Team, axes int, path string) *runtime.Array[T] {
	a := runtime.Must(arrayio.Read[T](t, rowBlocks(axes), path))
	requireThat(runtime.Must(lapack.Norm(a, lapack.MaxNorm)) <= math.MaxFloat64, "%s holds a NaN or an infinity; replace it with a finite number", path)
	return a
}

// writeArray does nothing if the path is empty.
func writeArray[T scalar](path string, a *runtime.Array[T]) {
	if path != "" {
		runtime.Check(arrayio.Write(path, a))
	}
}

// writeValues is writeArray for values that all ranks have.
func writeValues(t *runtime.Team, path string, values []float64) {
	writeArray(path, runtime.Must(global.FromFunc(t, layout.Serial, []int{len(values)}, func(i []int) float64 { return values[i[0]] })))
}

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
