package fft

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
)

// A stage transforms some axes, which are whole on each rank that holds anything.
// Its layouts have the same owners, and differ only if it halves an axis.
type stage struct {
	axes     []int
	from, to *layout.Layout
}

// A move costs about as much as the transform of an axis. So it is spared at the
// price of a largest part that is up to this much larger.
const uneven = 1.5

// order lists the axes in the order of a forward transform: the halved one, and then as they lie in memory.
func (j *job) order(field *layout.Layout) (axes []int) {
	if j.halved != none {
		axes = append(axes, j.halved)
	}
	for _, k := range fastestFirst(field) {
		if j.axes[k] && k != j.halved {
			axes = append(axes, k)
		}
	}
	return axes
}

func fastestFirst(l *layout.Layout) []int {
	axes := make([]int, l.Axes())
	for k := range axes {
		axes[k] = k
	}
	if l.Order() == layout.RowMajor {
		slices.Reverse(axes)
	}
	return axes
}

// stages divides a forward transform of the axes, of which the first must stay first if pinned. The spectrum's layout may be nil.
func (j *job) stages(field, spectrum *layout.Layout, axes []int, pinned bool) (stages []stage) {
	for at := field; len(axes) > 0; at, pinned = stages[len(stages)-1].to, false {
		halving := j.halved != none && len(stages) == 0
		// here returns the axes that are worth transforming in a layout.
		here := func(l *layout.Layout) []int {
			divisions := hidden.Of(l).Divisions()
			whole := slices.DeleteFunc(slices.Clone(axes), func(k int) bool { return divisions[k] > 1 })
			// Replicas would repeat the work, and with timed plans could come to differ.
			if len(whole) == 0 || pinned && whole[0] != axes[0] || l.Replicas() > 1 || largestPart(l) > uneven*largestPart(spread(l, whole[:1])) {
				return nil
			}
			return whole
		}
		s := stage{axes: here(at), from: at}
		if s.axes == nil && spectrum != nil && !halving && len(here(spectrum)) == len(axes) {
			s = stage{axes: axes, from: spectrum}
		}
		if s.axes == nil {
			least := largestPart(spread(at, axes[:1]))
			for n := len(axes); s.axes == nil; n-- {
				if l := spread(at, axes[:n]); largestPart(l) <= uneven*least {
					s = stage{axes: axes[:n], from: l}
				}
			}
		}
		if s.to = s.from; halving {
			s.to = reshaped(s.from, j.spectrumShape(s.from.Shape()), s.from.Order())
		}
		axes = slices.DeleteFunc(slices.Clone(axes), func(k int) bool { return slices.Contains(s.axes, k) })
		stages = append(stages, s)
	}
	return stages
}

// cheapest returns the layout in which the transform of a field ends. After a move, its last lines are contiguous if they can be.
func (j *job) cheapest(field *layout.Layout) *layout.Layout {
	shape := j.spectrumShape(field.Shape())
	if field.Size() == 0 {
		return reshaped(field, shape, field.Order())
	} else if field.Axes() == 1 {
		return collective.Must(layout.New(layout.Dist(layout.Block), field.Ranks(), shape...))
	}
	stages, order := j.stages(field, nil, j.order(field), j.real), field.Order()
	last := stages[len(stages)-1]
	if axis := last.axes[len(last.axes)-1]; len(stages) > 1 && axis == 0 {
		order = layout.ColumnMajor
	} else if len(stages) > 1 && axis == field.Axes()-1 {
		order = layout.RowMajor
	}
	return reshaped(last.to, shape, order)
}

// reshaped returns a layout without shadows, for a shape no larger than l's, whose elements have the same owners.
func reshaped(l *layout.Layout, shape []int, order layout.Order) *layout.Layout {
	subscripts := make([]layout.Subscript, len(shape))
	for k := range subscripts {
		subscripts[k] = layout.Follow(k, 1, 0)
	}
	aligned := collective.Must(layout.New(layout.Align(l.Mapping(), l.Shape(), subscripts...).Ordered(order), l.Ranks(), shape...))
	m := l.Mapping().Ordered(order)
	if dist.HasShadows(l) {
		m = m.Shadow(make([]int, len(shape))...)
	}
	if plain, err := layout.New(m, l.Ranks(), shape...); err == nil && plain.SameOwners(aligned) {
		return plain
	}
	return aligned
}

func largestPart(l *layout.Layout) float64 {
	size := 1.0
	for k, divisions := range hidden.Of(l).Divisions() {
		most := 0
		for d := range divisions {
			most = max(most, hidden.Of(l).Indices(k, d).Len())
		}
		size *= float64(most)
	}
	return size
}

// spread returns a layout of l's shape that keeps some axes whole, and has blocks along the others.
func spread(l *layout.Layout, whole []int) *layout.Layout {
	free := slices.DeleteFunc(fastestFirst(l), func(k int) bool { return slices.Contains(whole, k) })
	slices.Reverse(free)
	shape := l.Shape()
	slices.SortStableFunc(free, func(a, b int) int { return shape[b] - shape[a] })
	free = free[:min(len(free), 3)]

	undivided := slices.Repeat([]int{1}, len(shape))
	largest := func(grid []int) float64 {
		size := 1.0
		for k, n := range shape {
			size *= float64((n + grid[k] - 1) / grid[k])
		}
		return size
	}
	// divide returns the most even way to give some axes so many ranks.
	var divide func(axes []int, ranks int) []int
	divide = func(axes []int, ranks int) []int {
		best := slices.Clone(undivided)
		for rest := 1; len(axes) > 0 && rest <= ranks; rest = ranks/(ranks/rest) + 1 {
			p := min(ranks/rest, shape[axes[0]])
			grid := divide(axes[1:], ranks/p)
			if grid[axes[0]] = p; largest(grid) < largest(best) {
				best = grid
			}
		}
		return best
	}
	// Slabs have the longest runs. Pencils that keep their grid move only within its rows or columns.
	var candidates [][]int
	if grid := l.Grid(); len(grid) == len(free) && index.Product(grid) <= l.Ranks() {
		kept := slices.Clone(undivided)
		for i, k := range slices.Sorted(slices.Values(free)) {
			kept[k] = grid[i]
		}
		candidates = append(candidates, kept)
	}
	for _, k := range free {
		candidates = slices.Insert(candidates, slices.Index(free, k), divide([]int{k}, l.Ranks()))
	}
	grid := divide(free, l.Ranks())
	if i := slices.IndexFunc(candidates, func(c []int) bool { return largest(c) <= 1.1*largest(grid) }); i >= 0 {
		grid = candidates[i]
	}

	mapping, formats := layout.Serial, make([]layout.Format, len(shape))
	for k, p := range grid {
		if formats[k] = layout.Whole; p > 1 {
			formats[k] = layout.Block
		}
	}
	if grid = slices.DeleteFunc(grid, func(p int) bool { return p == 1 }); len(grid) > 0 {
		mapping = layout.Dist(formats...).Onto(grid...)
	}
	return collective.Must(layout.New(mapping.Ordered(l.Order()), l.Ranks(), shape...))
}
