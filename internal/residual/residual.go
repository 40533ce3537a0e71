package residual

import (
	"errors"
	"math"
	"math/cmplx"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

const (
	// Limit is HPL's bound on the scaled residual.
	Limit = 16
	eps   = 0x1p-53 // the unit roundoff, as in HPL
)

// Norms are the residuals of the worst right-hand side.
type Norms struct {
	Relative float64 // |b-Ax| / |b|, in 2-norms
	Scaled   float64 // |b-Ax| / ((|A||x| + |b|) n eps), in infinity norms
}

// Acceptable reports whether the solution passes HPL's test, which NaN fails.
func (n Norms) Acceptable() bool { return n.Scaled < Limit }

// Measure returns the residuals of x, which has the shape of b. Collective.
func Measure[T Number](a, x, b *runtime.Array[T]) (n Norms, err error) {
	ax, err := Product(a, x)
	if err != nil {
		return n, err
	}
	defer ax.Free()
	rows := Rows(b.Layout().Axes())
	var (
		matrix   = extrinsic.Array[T]("a", extrinsic.In, Rows(2))
		solution = extrinsic.Array[T]("x", extrinsic.In, rows)
		wanted   = extrinsic.Array[T]("b", extrinsic.In, rows)
		got      = extrinsic.Array[T]("ax", extrinsic.InOut, rows)
		relative = extrinsic.Scalar[float64]("relative", extrinsic.Out).Reduce(mpi.Max)
		scaled   = extrinsic.Scalar[float64]("scaled", extrinsic.Out).Reduce(mpi.Max)
	)
	err = extrinsic.Local("residual", func(f *local.Frame) error {
		r := got.Local(f)
		for i, v := range wanted.Local(f).Data() {
			r.Data()[i] -= v
		}
		worst, err := compare(f.Comm(), matrix.Local(f), solution.Local(f), wanted.Local(f), r)
		relative.Set(f, worst.Relative)
		scaled.Set(f, worst.Scaled)
		return err
	}, matrix, solution, wanted, got, relative, scaled).Call(a.Team(),
		matrix.Is(a), solution.Is(x), wanted.Is(b), got.Is(ax), relative.Into(&n.Relative), scaled.Into(&n.Scaled))
	return n, err
}

func compare[T Number](c *mpi.Comm, a, x, b, r local.Array[T]) (worst Norms, err error) {
	normA, errA := largestRowSum(c, a)
	maxX, _, errX := columnNorms(c, x)
	maxB, twoB, errB := columnNorms(c, b)
	maxR, twoR, errR := columnNorms(c, r)
	if err := errors.Join(errA, errX, errB, errR); err != nil {
		return worst, err
	}
	for k := range maxR {
		if maxR[k] == 0 {
			continue // exact, even if b is zero
		}
		// A bound that overflowed would pass anything.
		bound := min(normA*maxX[k]+maxB[k], math.MaxFloat64)
		worst.Scaled = max(worst.Scaled, maxR[k]/bound/(float64(a.GlobalExtent(1))*eps))
		worst.Relative = max(worst.Relative, maxR[k]/maxB[k]*twoR[k]/twoB[k])
	}
	return worst, nil
}

func largestRowSum[T Number](c *mpi.Comm, a local.Array[T]) (float64, error) {
	sums := make([]float64, a.Extent(0))
	for j := range columns(a) {
		for i, v := range column(a, j) {
			sums[i] += abs(v)
		}
	}
	largest := []float64{0}
	for _, sum := range sums {
		largest[0] = max(largest[0], sum)
	}
	err := mpi.Allreduce(c, largest, mpi.Max)
	return largest[0], err
}

// columnNorms returns each column's largest magnitude, and its 2-norm in units
// of that, which cannot overflow.
func columnNorms[T Number](c *mpi.Comm, a local.Array[T]) (largest, two []float64, err error) {
	largest, two = make([]float64, columns(a)), make([]float64, columns(a))
	for k := range largest {
		for _, v := range column(a, k) {
			largest[k] = max(largest[k], abs(v))
		}
	}
	if err := mpi.Allreduce(c, largest, mpi.Max); err != nil {
		return nil, nil, err
	}
	for k := range two {
		for _, v := range column(a, k) {
			share := abs(v) / largest[k]
			two[k] += share * share
		}
	}
	err = mpi.Allreduce(c, two, mpi.Sum)
	for k := range two {
		two[k] = math.Sqrt(two[k])
	}
	return largest, two, err
}

func abs[T Number](v T) float64 {
	if z, ok := any(v).(complex128); ok {
		return cmplx.Abs(z)
	}
	return math.Abs(any(v).(float64))
}
