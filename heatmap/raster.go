package heatmap

import (
	"math"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

const (
	maxSide = 1000 // cells
	minSide = 200  // pixels, so that a thin array can be seen
	// Values are summed as whole numbers from 0 to maxLevel, which unlike floating-point
	// numbers give the same sum in any order.
	maxLevel = 1<<16 - 1
)

// A raster is an array reduced to cells, each a box of elements.
type raster struct {
	shape, cells [2]int
	scale
	// By row, and complete on rank 0 only.
	sums      []int64
	nonFinite []bool
}

// A scale is the range of the colour bar. With no finite value, lo is above hi.
type scale struct{ lo, hi float64 }

// level places a finite value between 0 and maxLevel.
func (s scale) level(x float64) int64 {
	if s.lo == s.hi {
		return maxLevel / 2
	}
	x = min(max(x, s.lo), s.hi)
	if !finite(s.hi - s.lo) {
		x, s.lo, s.hi = x/2, s.lo/2, s.hi/2
	}
	return int64((x-s.lo)/(s.hi-s.lo)*maxLevel + 0.5)
}

// cell returns the cell of an index.
func (r *raster) cell(axis, index int) int { return index * r.cells[axis] / r.shape[axis] }

// width returns the number of indices in a cell.
func (r *raster) width(axis, cell int) int {
	first := func(cell int) int { return (cell*r.shape[axis] + r.cells[axis] - 1) / r.cells[axis] }
	return first(cell+1) - first(cell)
}

// mean returns a cell's mean level, and whether all its elements are finite.
func (r *raster) mean(i, j int) (level int, ok bool) {
	k := i*r.cells[1] + j
	return int(r.sums[k]) / (r.width(0, i) * r.width(1, j)), !r.nonFinite[k]
}

// rasterise averages an array down to cells. Unless s has ends, its own values set the scale. Collective.
func rasterise[T global.Real](c *mpi.Comm, a *runtime.Array[T], s settings) *raster {
	r := &raster{shape: [2]int(a.Shape())}
	longest := max(r.shape[0], r.shape[1], maxSide)
	for k, n := range r.shape {
		r.cells[k] = max(int(float64(n)*maxSide/float64(longest)), min(n, minSide))
	}
	if s.ends != nil {
		r.scale = *s.ends
	} else if r.scale = finiteRange(c, a, r); s.diverging && r.lo <= r.hi {
		r.hi = max(-r.lo, r.hi)
		r.lo = 0 - r.hi
	}
	r.sums, r.nonFinite = make([]int64, r.cells[0]*r.cells[1]), make([]bool, r.cells[0]*r.cells[1])
	visit(a, r, func(cell int, x float64) {
		if finite(x) {
			r.sums[cell] += r.level(x)
		} else {
			r.nonFinite[cell] = true
		}
	})
	collective.Check(mpi.Reduce(c, r.sums, mpi.Sum, 0))
	collective.Check(mpi.Reduce(c, r.nonFinite, mpi.Or, 0))
	return r
}

// finiteRange returns an array's least and greatest finite values. Collective.
func finiteRange[T global.Real](c *mpi.Comm, a *runtime.Array[T], r *raster) scale {
	largest := []float64{math.Inf(-1), math.Inf(-1)} // of -x and of x
	visit(a, r, func(_ int, x float64) {
		if finite(x) {
			largest[0], largest[1] = max(largest[0], -x), max(largest[1], x)
		}
	})
	collective.Check(mpi.Allreduce(c, largest, mpi.Max))
	return scale{0 - largest[0], largest[1] + 0} // adding zero turns -0 into 0
}

// visit passes f each element of the array, with its cell, on exactly one rank.
func visit[T global.Real](a *runtime.Array[T], r *raster, f func(cell int, x float64)) {
	part, v := a.Part(), a.Local()
	if part.Replica() != 0 || part.Size() == 0 {
		return
	}
	fast, slow := 0, 1
	if a.Layout().Order() == layout.RowMajor {
		fast, slow = 1, 0
	}
	// Offsets are looked up, since a section's view may have no strides.
	type line struct{ cell, offset int }
	locate := func(axis, local, global int) line {
		if axis == 0 {
			return line{r.cell(0, global) * r.cells[1], v.Offset(local, 0)}
		}
		return line{r.cell(1, global), v.Offset(0, local) - v.Offset(0, 0)}
	}
	data, strip := v.Data(), make([]line, 0, 4096) // bounded, however long the axis
	for local, global := range part.Indices(fast).All() {
		strip = append(strip, locate(fast, local, global))
		if len(strip) < cap(strip) && local < v.Extent(fast)-1 {
			continue
		}
		for local, global := range part.Indices(slow).All() {
			p := locate(slow, local, global)
			for _, q := range strip {
				f(p.cell+q.cell, float64(data[p.offset+q.offset]))
			}
		}
		strip = strip[:0]
	}
}
