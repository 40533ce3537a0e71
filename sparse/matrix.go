package sparse

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/solver/csr"
	"github.com/trine-hpc/trine/internal/solver/krylov"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A Matrix is a sparse matrix of which each rank holds some rows, at 10 or 12 bytes an entry.
// It never changes, and the garbage collector frees it.
type Matrix struct {
	team          *team.Team
	number        int
	rows, columns *layout.Layout
	entries       int       // on all ranks
	own           csr.Block // the entries in the columns that this rank holds too
	remote        csr.Block // the others, by their place in the shadow, for the rows that have any
	remoteRows    []int32
	shadow        shadow
	rowSizes      krylov.RowSizes // once a solve has found them
}

// A shadow holds copies of the elements of a vector that a rank's rows need from other ranks.
type shadow struct {
	plan    *exchange.Plan
	columns []int // the global index of each copy
	values  []float64
}

// Team returns the team that holds the matrix. Not collective.
func (a *Matrix) Team() *runtime.Team { return (*runtime.Team)(a.team) }

// Shape returns the numbers of rows and columns. Not collective.
func (a *Matrix) Shape() []int { return []int{a.rows.Size(), a.columns.Size()} }

// Entries returns how many entries all ranks store, counting any zeros that were given.
// Not collective.
func (a *Matrix) Entries() int { return a.entries }

// Layout returns where each row lives. With a square matrix, vectors that have its
// mapping need not move. Not collective.
func (a *Matrix) Layout() *layout.Layout { return a.rows }

// String returns the shape, entries and mapping. Not collective.
func (a *Matrix) String() string {
	return fmt.Sprintf("sparse %dx%d with %d entries %v", a.rows.Size(), a.columns.Size(), a.entries, a.rows.Mapping())
}

// DoNonZero calls visit for each entry of this rank's rows, with its global indices. Rows
// come in ascending order, and the columns of a row in any. Not collective.
func (a *Matrix) DoNonZero(visit func(row, column int, value float64)) {
	rank := a.team.Comm().Rank()
	rows := heldBy(a.rows, rank)
	for i, entries := range a.localRows(heldBy(a.columns, rank).global, a.shadow.columns) {
		row := rows.global(i)
		for _, e := range entries {
			visit(row, e.column, e.value)
		}
	}
}

// localRows yields this rank's rows, each valid until the next, with the given numbers for
// its own columns and for the shadow's. If the latter are nil, it leaves out those entries.
func (a *Matrix) localRows(own func(int) int, shadow []int) iter.Seq2[int, []rowEntry] {
	return func(yield func(int, []rowEntry) bool) {
		var entries []rowEntry
		r := 0
		for i := range a.own.Rows() {
			entries = entries[:0]
			columns, values := a.own.Row(i)
			for k, j := range columns {
				entries = append(entries, rowEntry{own(int(j)), values[k]})
			}
			if shadow != nil && r < len(a.remoteRows) && int(a.remoteRows[r]) == i {
				columns, values = a.remote.Row(r)
				for k, j := range columns {
					entries = append(entries, rowEntry{shadow[j], values[k]})
				}
				r++
			}
			if !yield(i, entries) {
				return
			}
		}
	}
}

// Apply sets y to a·x. They may have any mappings, and may be the same array. Collective.
func (a *Matrix) Apply(y, x *runtime.Array[float64]) error {
	o := a.begin("sparse.Matrix.Apply").Writes("y", inner(y)).Reads("x", inner(x))
	return o.Run(func() { apply(o, y, a.rows, x, a.columns, func(y, x []float64) { a.multiply(y, x, y) }) })
}

// pollRows is how many rows are multiplied between polls of the exchange.
const pollRows = 1 << 14

// multiply sets y to a·x, and returns this rank's share of y·w. It works on the rank's own
// columns while the shadow is on its way. Collective.
func (a *Matrix) multiply(y, x, w []float64) (dot float64) {
	exchange.StartFetch(a.shadow.plan, a.shadow.values, x)
	for lo := 0; lo < len(y); lo += pollRows {
		if lo > 0 {
			a.shadow.plan.Poll()
		}
		dot += a.own.Multiply(y, x, w, lo, min(lo+pollRows, len(y)))
	}
	a.shadow.plan.Wait()
	for r, i := range a.remoteRows {
		columns, values := a.remote.Row(r)
		sum := 0.0
		for k, j := range columns {
			sum += values[k] * a.shadow.values[j]
		}
		dot += sum * w[i]
		y[i] += sum
	}
	return dot
}

// magnitudes sets y to |a||x|. Collective.
func (a *Matrix) magnitudes(y, x []float64) {
	exchange.StartFetch(a.shadow.plan, a.shadow.values, x)
	a.own.Magnitudes(y, x)
	a.shadow.plan.Wait()
	for r, i := range a.remoteRows {
		columns, values := a.remote.Row(r)
		for k, j := range columns {
			y[i] += math.Abs(values[k] * a.shadow.values[j])
		}
	}
}

// IsSymmetric reports whether the matrix is square, and equals its transpose to about
// ten digits of its off-diagonal part, and to eight of each row. It compares uᵀ·a·v with vᵀ·a·u for fixed
// pseudo-random vectors, so no entry moves. Collective.
func (a *Matrix) IsSymmetric() (symmetric bool, err error) {
	err = a.begin("sparse.Matrix.IsSymmetric").Run(func() { symmetric = a.symmetric() })
	return symmetric, err
}

func (a *Matrix) symmetric() bool {
	if a.rows != a.columns {
		return false
	}
	largest := []float64{math.SmallestNonzeroFloat64}
	a.DoNonZero(func(i, j int, value float64) {
		if i != j {
			largest[0] = max(largest[0], math.Abs(value))
		}
	})
	collective.Check(mpi.Allreduce(a.team.Comm(), largest, mpi.Max))
	sums := make([]float64, 3) // of two trials, and of the squares
	a.DoNonZero(func(i, j int, value float64) {
		if i != j {
			u, v, w := noise(i), noise(j), value/largest[0]
			sums[0] += w * (u[0]*v[1] - u[1]*v[0])
			sums[1] += w * (u[2]*v[3] - u[3]*v[2])
			sums[2] += w * w
		}
	})
	collective.Check(mpi.Allreduce(a.team.Comm(), sums, mpi.Sum))
	return math.Hypot(sums[0], sums[1]) <= 1e-11*math.Sqrt(sums[2]) && a.symmetricWhenScaled()
}

// symmetricWhenScaled repeats the trials with the rows and columns scaled alike, so that large
// entries cannot hide the asymmetry of small ones. Collective.
func (a *Matrix) symmetricWhenScaled() bool {
	scale, _ := a.rowWeights()
	n, rows := len(scale), heldBy(a.rows, a.team.Comm().Rank())
	u, v, y, sums := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, 2)
	for trial := range sums {
		for i, weight := range scale {
			random, root := noise(rows.global(i)), math.Sqrt(weight)
			u[i], v[i] = root*random[2*trial], root*random[2*trial+1]
		}
		sums[trial] = a.multiply(y, u, v) - a.multiply(y, v, u)
	}
	collective.Check(mpi.Allreduce(a.team.Comm(), sums, mpi.Sum))
	return math.Hypot(sums[0], sums[1]) <= 1e-9*math.Sqrt(float64(a.rows.Size()))
}

// rowSums returns the sum of the magnitudes in each of this rank's rows, in a square matrix. Collective.
func (a *Matrix) rowSums() []float64 {
	sums := make([]float64, a.own.Rows())
	a.magnitudes(sums, slices.Repeat([]float64{1}, len(sums)))
	return sums
}

// rowWeights returns the reciprocals of the sizes of this rank's rows, in a square matrix, and
// the range of all sizes. Collective.
func (a *Matrix) rowWeights() ([]float64, krylov.RowSizes) {
	weights := a.rowSums()
	rows := krylov.RangeOf(&reducer{comm: a.team.Comm(), ctx: context.Background()}, weights)
	rows.Invert(weights)
	return weights, rows
}

// noise returns four numbers between -1 and 1 that depend on i alone.
func noise(i int) (u [4]float64) {
	h := uint64(i + 1)
	for range 3 {
		h *= 0x9e3779b97f4a7c15
		h ^= h >> 29
	}
	for k := range u {
		u[k] = float64(int16(h>>(16*k))) / (1 << 15)
	}
	return u
}

// diagonal returns this rank's part of the diagonal, or stops with complaint at an
// element that is not acceptable. Collective.
func (a *Matrix) diagonal(acceptable func(float64) bool, complaint error) []float64 {
	a.requireSquare()
	d := make([]float64, a.own.Rows())
	var err error
	for i := range d {
		if d[i] = a.own.Diagonal(i); !acceptable(d[i]) {
			err = fmt.Errorf("row %d has %v on the diagonal, so %w", heldBy(a.rows, a.team.Comm().Rank()).Global(i), d[i], complaint)
			break
		}
	}
	collective.Check(a.team.Share(err))
	return d
}

var errNoMatrix = errors.New("there is no matrix; get one from sparse.Assemble or sparse.Read")
