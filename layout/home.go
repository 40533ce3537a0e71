package layout

import (
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/index"
)

// Home returns the ranks that hold at least one element, in ascending order: the
// active processors of HPF's ON HOME.
func (l *Layout) Home() (ranks []int) {
	for rank := range l.ranks {
		if l.Part(rank).Size() > 0 {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}

// HomeShape is HPF's ACTIVE_PROCS_SHAPE: how many places along each axis of
// [Layout.Grid] the ranks of [Layout.Home] take.
func (l *Layout) HomeShape() (shape []int) {
	for _, d := range l.distributed() {
		shape = append(shape, len(l.active(d)))
	}
	return shape
}

// active returns the coordinates along d of the ranks that hold an element.
func (l *Layout) active(d *dimension) (coordinates []int) {
	for _, rank := range l.Home() {
		coordinates = append(coordinates, d.coordinate(l.Part(rank).proc))
	}
	slices.Sort(coordinates)
	return slices.Compact(coordinates)
}

// Renumber returns the same placement and storage as seen by another team, of the
// given size, in which rank r of l is ranks[r]. That is negative for a rank outside
// the team, which must hold nothing.
func (l internals) Renumber(size int, ranks []int) (*Layout, error) {
	if len(ranks) != l.ranks {
		return nil, fmt.Errorf("layout: %v has %s, so it cannot take %d new numbers", l, human.Count(l.ranks, "rank", "ranks"), len(ranks))
	}
	for _, rank := range l.Home() {
		if ranks[rank] < 0 {
			return nil, fmt.Errorf("layout: rank %d holds part of %v, but is left out", rank, l)
		}
	}
	var grid []int // as declared: on the ranks that it uses now, it folds as it does now
	for _, d := range l.distributed() {
		grid = append(grid, d.abstract)
	}
	m, procs := l.mapping.Onto(grid...), make([]int, l.cells*l.copies)
	for proc := range procs {
		procs[proc] = proc
	}
	if slices.ContainsFunc(procs, func(proc int) bool { return ranks[l.rankOf(proc)] < 0 }) {
		m, procs = l.narrowed()
		m.order, m.shadows, m.periodic = l.mapping.order, l.mapping.shadows, l.mapping.periodic
	}
	for k, proc := range procs {
		procs[k] = max(ranks[l.rankOf(proc)], 0) // only an empty array's rank can be left out
	}
	renumbered, err := New(m.On(procs...), size, l.Shape()...)
	if err == nil && l.section {
		renumbered.section = true
		renumbered.id[0]++
	}
	return renumbered, err
}

// narrowed returns a mapping whose grid has only the processors that hold
// elements, and which of l's those are.
func (l *Layout) narrowed() (m Mapping, procs []int) {
	if l.Size() == 0 {
		return Serial, []int{0}
	}
	var formats []Format
	var grid, shape []int
	var subscripts []Subscript
	procs = []int{0}
	for k, s := range l.Alignment() {
		d := l.template.axes[k].dim
		format, extent, active := d.format, d.extent, l.active(d)
		switch {
		case len(active) == d.procs && !d.unevenlyCyclic():
		case s.Axis < 0:
			format, extent, s = Block, len(active), Everywhere
		default:
			format = l.axes[s.Axis].formatFor(active)
			extent, s = l.Extent(s.Axis), Follow(s.Axis, 1, 0)
		}
		formats, shape, subscripts = append(formats, format), append(shape, extent), append(subscripts, s)
		if format.kind != whole {
			grid = append(grid, len(active))
		}
		var finer []int
		for _, proc := range procs {
			for _, c := range active {
				finer = append(finer, proc+c*d.stride)
			}
		}
		procs = finer
	}
	return Align(Dist(formats...).Onto(grid...), shape, subscripts...), procs
}

// formatFor returns a format that distributes the axis to just those coordinates, which it
// sorts into the format's order.
func (a *axis) formatFor(coordinates []int) Format {
	slices.SortFunc(coordinates, func(c, d int) int { return a.owned(c).At(0) - a.owned(d).At(0) })
	sets, sizes := make([]index.Set, len(coordinates)), make([]int, len(coordinates))
	for k, c := range coordinates {
		sets[k] = a.owned(c)
		sizes[k] = sets[k].Len()
	}
	if !slices.ContainsFunc(sets, func(s index.Set) bool { return !s.IsInterval() }) {
		return GenBlock(sizes...)
	}
	owners := make([]int, a.extent)
	for k, s := range sets {
		for _, i := range Indices(s).All() {
			owners[i] = k
		}
	}
	return Indirect(owners...)
}
