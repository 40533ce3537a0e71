package residual

import (
	"errors"
	"math"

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
	// Normal is Scaled for least squares: it has |Aᴴ(b-Ax)| / |Aᴴ| for |b-Ax|, and the
	// number of rows for n. It is 0 unless A is tall.
	Normal float64
	// Backward is the largest |b-Ax| / (|A||x| + |b|) of any row, which no scaling of rows changes.
	Backward float64

	tall bool
}

// Decisive returns the residual that a right solution makes small. A tall system may
// have no exact solution, so b-Ax need only be orthogonal to the columns.
func (n Norms) Decisive() float64 {
	if n.tall {
		return n.Normal
	}
	return n.Scaled
}

// Acceptable reports whether the solution passes its test, which NaN fails.
func (n Norms) Acceptable() bool { return n.Decisive() < Limit }

// Measure returns the residuals of x, which has a column for each of b. Collective.
func Measure[T Number](a, x, b *runtime.Array[T]) (n Norms, err error) {
	ax, err := Product(a, x)
	if err != nil {
		return n, err
	}
	defer ax.Free()
	sizes, err := product(a, x, addMagnitudes[T])
	if err != nil {
		return n, err
	}
	defer sizes.Free()
	rows := Rows(b.Layout().Axes())
	var (
		matrix   = extrinsic.Array[T]("a", extrinsic.In, Rows(2))
		solution = extrinsic.Array[T]("x", extrinsic.In, rows)
		wanted   = extrinsic.Array[T]("b", extrinsic.In, rows)
		got      = extrinsic.Array[T]("ax", extrinsic.InOut, rows)
		terms    = extrinsic.Array[T]("sizes", extrinsic.In, rows)
	)
	err = extrinsic.Local("residual", func(f *local.Frame) (err error) {
		r, sums, backward := got.Local(f), terms.Local(f).Data(), []float64{0}
		for i, v := range wanted.Local(f).Data() {
			r.Data()[i] -= v
			backward[0] = max(backward[0], ratio(abs(r.Data()[i]), abs(sums[i])+abs(v)))
		}
		if n, err = compare(f.Comm(), matrix.Local(f), solution.Local(f), wanted.Local(f), r); err != nil {
			return err
		}
		err = mpi.Allreduce(f.Comm(), backward, mpi.Max)
		n.Backward = backward[0]
		return err
	}, matrix, solution, wanted, got, terms).Call(a.Team(), matrix.Is(a), solution.Is(x), wanted.Is(b), got.Is(ax), terms.Is(sizes))
	return n, err
}

// compare gives all ranks the same norms, and overwrites r.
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
		worst.Scaled = max(worst.Scaled, maxR[k]/bound/(float64(max(a.GlobalExtent(1), 1))*eps))
		worst.Relative = max(worst.Relative, maxR[k]/maxB[k]*twoR[k]/twoB[k])
		for i := range column(r, k) {
			column(r, k)[i] /= fromReal[T](bound) // so that Aᴴr stays in range
		}
	}
	if worst.tall = a.GlobalExtent(0) > a.GlobalExtent(1); worst.tall {
		worst.Normal, err = projection(c, a, r)
		worst.Normal /= float64(a.GlobalExtent(0)) * eps
	}
	return worst, err
}

// projection returns the largest magnitude in Aᴴr, over the infinity norm of Aᴴ.
func projection[T Number](c *mpi.Comm, a, r local.Array[T]) (largest float64, err error) {
	sums, products := make([]float64, columns(a)), make([]T, columns(a)*columns(r))
	adjoint := make([]T, a.Extent(0))
	for j := range sums {
		for i, v := range column(a, j) {
			adjoint[i] = conjugate(v)
			sums[j] += abs(v)
		}
		for k := range columns(r) {
			for i, v := range column(r, k) {
				products[k*len(sums)+j] += adjoint[i] * v
			}
		}
	}
	if err := errors.Join(mpi.Allreduce(c, sums, mpi.Sum), mpi.Allreduce(c, products, mpi.Sum)); err != nil {
		return 0, err
	}
	for _, v := range products {
		largest = max(largest, abs(v))
	}
	norm := 0.0
	for _, sum := range sums {
		norm = max(norm, sum)
	}
	return ratio(largest, norm), nil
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
