package krylov

import "math"

// RowSizes is the range of the sums of the magnitudes in each row. Zero rows do not count.
type RowSizes struct{ Smallest, Largest float64 }

const (
	// Rows within this ratio are left unweighted, so that a well-scaled system takes the same steps as in the standard method.
	evenRatio = 100
	// Beyond this size or its reciprocal, the squares in a solver need weights to stay in range.
	extremeSize = 1e50
)

// RangeOf returns the range of the sizes on all ranks.
func RangeOf(t Reducer, sizes []float64) RowSizes {
	smallest, largest := math.Inf(1), 0.0
	for _, size := range sizes {
		if size > 0 {
			smallest, largest = min(smallest, size), max(largest, size)
		}
	}
	ends := t.Max(-smallest, largest)
	if ends[1] == 0 {
		return RowSizes{1, 1}
	}
	return RowSizes{inRange(-ends[0]), inRange(ends[1])}
}

// inRange keeps a size and its reciprocal finite.
func inRange(size float64) float64 { return min(max(size, 0x1p-1022), 0x1p1022) }

// Uneven reports whether the rows need weights.
func (r RowSizes) Uneven() bool {
	return r.Largest > evenRatio*r.Smallest || r.Largest > extremeSize || r.Smallest < 1/extremeSize
}

// spread returns the ratio of the largest weight to the smallest.
func (r RowSizes) spread() float64 {
	if !r.Uneven() {
		return 1
	}
	return r.Largest / r.Smallest
}

// Invert turns the rows' sizes into their weights.
func (r RowSizes) Invert(sizes []float64) {
	for i, size := range sizes {
		if !(size > 0) {
			size = r.Smallest
		}
		sizes[i] = 1 / inRange(size)
	}
}
