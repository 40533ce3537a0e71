package layout

import (
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/index"
)

// Owner returns the rank that holds an element; of several, the one with
// replica 0. Like indexing a slice, it panics if there is no such element.
func (l *Layout) Owner(index ...int) int { return l.holder(l.cell(index), 0) }

// Owners returns all the ranks that hold an element, by replica.
func (l *Layout) Owners(index ...int) []int {
	cell, owners := l.cell(index), make([]int, l.Replicas())
	for replica := range owners {
		owners[replica] = l.holder(cell, replica)
	}
	return owners
}

// Holder returns the rank whose part has that [Part.Replica] and, along each axis,
// that division. It panics if there is no such part.
func (l internals) Holder(replica int, divisions ...int) int {
	if len(divisions) != len(l.axes) || replica < 0 || replica >= l.Replicas() {
		panic(fmt.Sprintf("layout: %v has no part of replica %d with %d divisions", l, replica, len(divisions)))
	}
	proc := 0
	for k, division := range divisions {
		l.checkDivision(k, division)
		proc += division * l.axes[k].dim.stride
	}
	return l.holder(proc, replica)
}

// cell returns an element's processor, leaving out the replicated dimensions.
func (l *Layout) cell(index []int) (proc int) {
	if len(index) != len(l.axes) {
		panic(fmt.Sprintf("layout: %d indices for an array of shape %s", len(index), human.Shape(l.Shape())))
	}
	for k, i := range index {
		a := &l.axes[k]
		if i < 0 || i >= a.extent {
			panic(fmt.Sprintf("layout: index %d is outside axis %d of shape %s", i, k, human.Shape(l.Shape())))
		}
		proc += a.dim.owner(a.offset+a.step*i) * a.dim.stride
	}
	return proc
}

func (l *Layout) holder(proc, replica int) int {
	for _, s := range slices.Backward(l.replicatedDims) {
		proc += s.coordinates[replica%len(s.coordinates)] * s.dim.stride
		replica /= len(s.coordinates)
	}
	return l.rankOf(proc + replica*l.cells)
}

func (l *Layout) rankOf(proc int) int {
	if l.positions != nil {
		return l.mapping.ranks[proc]
	}
	return proc
}

// distributed returns the template's dimensions that are not [Whole].
func (l *Layout) distributed() (dims []*dimension) {
	for k := range l.template.axes {
		if d := l.template.axes[k].dim; d.format.kind != whole {
			dims = append(dims, d)
		}
	}
	return dims
}

// Grid returns the shape of the processor grid, as [Mapping.Onto] takes it: one
// extent for each distributed axis of the template. If the mapping's arrangement is
// folded, this is the grid of ranks that it is folded onto.
func (l *Layout) Grid() (shape []int) {
	for _, d := range l.distributed() {
		shape = append(shape, d.procs)
	}
	return shape
}

// RankAt returns the rank at a place in the processor grid. It panics if there is
// no such place.
func (l *Layout) RankAt(coordinates ...int) int {
	dims, proc := l.distributed(), 0
	for k, c := range coordinates {
		if len(coordinates) != len(dims) || c < 0 || c >= dims[k].procs {
			panic(fmt.Sprintf("layout: no processor %v in a grid of %s", coordinates, human.Shape(l.Grid())))
		}
		proc += c * dims[k].stride
	}
	return l.rankOf(proc)
}

// SameOwners reports whether every rank holds the same elements under l and other,
// however the two are written.
func (l *Layout) SameOwners(other *Layout) bool {
	if l.id == other.id {
		return true
	}
	if l.ranks != other.ranks || !(internals{l}).SameShape(other) {
		return false
	}
	for rank := range l.ranks {
		p, q := l.Part(rank), other.Part(rank)
		if p.Size() != q.Size() {
			return false
		}
		for k := 0; k < len(l.axes) && p.Size() > 0; k++ {
			if !index.Set(p.Indices(k)).Equal(index.Set(q.Indices(k))) {
				return false
			}
		}
	}
	return true
}

// SameStorage reports whether every rank also stores those elements in the same
// places: in the same order, and with the same shadows, periodic or not. A section
// has no storage of its own, so this is false for it.
func (l *Layout) SameStorage(other *Layout) bool {
	if l.section || other.section || len(l.axes) != len(other.axes) || len(l.axes) > 1 && l.Order() != other.Order() {
		return false
	}
	for k := range l.axes {
		if l.Shadow(k) != other.Shadow(k) {
			return false
		}
	}
	return l.SameOwners(other)
}
