package lapack

import (
	"iter"
	"math"
	"slices"

	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// This file reads the magnitudes in arrays that are stored as ScaLAPACK's. The results
// have a number for each row or column, and all ranks get them.

// A region is the elements of a matrix that count.
type region struct {
	triangle letters // "L", "U", or empty for both
	unit     bool    // the diagonal is taken to be ones
}

var (
	everything = region{}
	upper      = region{triangle: "U"}
	lower      = region{triangle: "L"}
	unitUpper  = region{triangle: "U", unit: true}
	unitLower  = region{triangle: "L", unit: true}
)

// A heldColumn is this rank's elements of one column.
type heldColumn[T Float] struct {
	index    int // in the whole matrix
	first    int // the local row of elements[0]
	elements []T
}

// heldRows returns the index of each of this rank's rows.
func heldRows[T Float](a *runtime.Array[T]) (rows []int) {
	if part := a.Part(); part.Size() > 0 {
		for _, row := range part.Indices(0).All() {
			rows = append(rows, row)
		}
	}
	return rows
}

// heldColumns yields this rank's share of a region. A vector is one column.
func heldColumns[T Float](a *runtime.Array[T], r region) iter.Seq[heldColumn[T]] {
	return func(yield func(heldColumn[T]) bool) {
		rows := heldRows(a)
		if len(rows) == 0 {
			return
		}
		data := a.Local().Data()
		if a.Layout().Axes() == 1 {
			yield(heldColumn[T]{elements: data[:len(rows)]})
			return
		}
		for local, k := range a.Part().Indices(1).All() {
			lo, hi := 0, len(rows)
			switch r {
			case upper:
				hi, _ = slices.BinarySearch(rows, k+1)
			case unitUpper:
				hi, _ = slices.BinarySearch(rows, k)
			case lower:
				lo, _ = slices.BinarySearch(rows, k)
			case unitLower:
				lo, _ = slices.BinarySearch(rows, k+1)
			}
			if !yield(heldColumn[T]{k, lo, data[local*len(rows):][lo:hi]}) {
				return
			}
		}
	}
}

// absProduct returns |a|·z for a region of a square matrix, or |a|ᵀ·z unless the form is N.
// Collective.
func (o *operation[T]) absProduct(a *runtime.Array[T], r region, form letters, z []float64) []float64 {
	rows, product := heldRows(a), make([]float64, len(z))
	held := make([]float64, len(rows))
	if form == "N" {
		for c := range heldColumns(a, r) {
			addMagnitudes(held[c.first:], c.elements, z[c.index])
		}
		for local, row := range rows {
			product[row] = held[local]
		}
	} else {
		for local, row := range rows {
			held[local] = z[row]
		}
		unused := make([]float64, 2*len(rows))
		for c := range heldColumns(a, r) {
			_, _, product[c.index] = sumColumn(c.elements, held[c.first:], unused, 0)
		}
	}
	allreduce(o, product, mpi.Sum)
	if r.unit {
		for i := range product {
			product[i] += z[i]
		}
	}
	return product
}

// addMagnitudes adds factor·|x| to sums.
func addMagnitudes[T Float](sums []float64, x []T, factor float64) {
	switch x := any(x).(type) {
	case []float32:
		addRealMagnitudes(sums, x, factor)
		return
	case []float64:
		addRealMagnitudes(sums, x, factor)
		return
	}
	for i, z := range x {
		sums[i] += abs(z) * factor
	}
}

func addRealMagnitudes[T float32 | float64](sums []float64, x []T, factor float64) {
	sums = sums[:len(x)]
	for i, value := range x {
		sums[i] += math.Abs(float64(value)) * factor
	}
}

// addColumns adds the magnitudes of some columns, stored end to end, to sums.
func addColumns[T Float](sums []float64, columns []T) {
	n := len(sums)
	if values, ok := any(columns).([]float64); ok && len(columns) == columnsAtOnce*n {
		a, b, c, d := values[:n], values[n:][:n], values[2*n:][:n], values[3*n:][:n]
		for i := range sums {
			sums[i] += (math.Abs(a[i]) + math.Abs(b[i])) + (math.Abs(c[i]) + math.Abs(d[i]))
		}
		return
	}
	for column := range slices.Chunk(columns, n) {
		addMagnitudes(sums, column, 1)
	}
}

// columnsAtOnce is how many addColumns is fastest with.
const columnsAtOnce = 4

// columnSums returns the 1-norm of each column of a region, from a row on. Collective.
func (o *operation[T]) columnSums(a *runtime.Array[T], r region, from int) []float64 {
	_, n := size(a)
	sums := make([]float64, n)
	skipped, _ := slices.BinarySearch(heldRows(a), from)
	for c := range heldColumns(a, r) {
		sums[c.index] = magnitude(c.elements[skipped:])
	}
	allreduce(o, sums, mpi.Sum)
	return sums
}

// maxima returns the largest weighted magnitude along an axis: for axis 0, that of each
// column, with a weight for each row. Collective.
func (o *operation[T]) maxima(a *runtime.Array[T], axis int, weights []float64) []float64 {
	height, width := size(a)
	extents := [2]int{height, width}
	rows, largest := heldRows(a), make([]float64, extents[1-axis])
	for c := range heldColumns(a, everything) {
		for local, x := range c.elements {
			at := [2]int{rows[local], c.index}
			largest[at[1-axis]] = max(largest[at[1-axis]], abs(x)*weights[at[axis]])
		}
	}
	for i, x := range largest {
		largest[i] = infiniteIfNaN(x) // since MPI's maximum may drop a NaN
	}
	allreduce(o, largest, mpi.Max)
	return largest
}

// largestOf is 0 if there are no values.
func largestOf(values []float64) (largest float64) {
	for _, x := range values {
		largest = max(largest, x)
	}
	return largest
}

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }

func mapped[From, To any](values []From, f func(i int, x From) To) []To {
	results := make([]To, len(values))
	for i, x := range values {
		results[i] = f(i, x)
	}
	return results
}

func magnitudesOf[T Float](values []T) []float64 {
	return mapped(values, func(_ int, x T) float64 { return abs(x) })
}

// reciprocals keeps zeros, and stays finite.
func reciprocals(values []float64) []float64 {
	return mapped(values, func(_ int, x float64) float64 {
		if x == 0 {
			return 0
		}
		return min(1/x, math.MaxFloat64)
	})
}
