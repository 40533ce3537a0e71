package exchange

import (
	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/layout"
)

// A directory finds the elements of a layout by their positions in element order. Each answer
// holds from that position up to an end, so that a plan need not ask about every element.
type directory struct {
	layout   *layout.Layout
	shape    []int
	at       []int        // the index of the latest position
	axis     int          // the first that is divided
	together int          // elements in a row that have one index along that
	sets     []*index.Set // each rank's indices along that, once they are needed
	own      []index.Set  // this rank's along every axis
	strides  []int        // of its values
}

func newDirectory(l *layout.Layout, rank int) *directory {
	axes, part := l.Axes(), l.Part(rank)
	d := &directory{layout: l, shape: l.Shape(), at: make([]int, axes), together: 1,
		sets: make([]*index.Set, l.Ranks()), own: make([]index.Set, axes), strides: make([]int, axes)}
	stride := 1
	for k := range axes {
		if l.Order() == layout.RowMajor {
			k = axes - 1 - k
		}
		d.own[k], d.strides[k] = index.Set(part.Indices(k)), stride
		stride *= d.own[k].Len()
	}
	for divisions := hidden.Of(l).Divisions(); d.axis < axes-1 && divisions[d.axis] == 1; d.axis++ {
		d.together *= d.shape[d.axis]
	}
	return d
}

func (d *directory) moveTo(position int) {
	for k, n := range d.shape {
		if position < n {
			d.at[k], position = position, 0
		} else {
			d.at[k], position = position%n, position/n
		}
	}
}

// endOfRun returns where the elements from the latest position on leave a rank's set along the divided axis.
func (d *directory) endOfRun(position int, held *index.Set) int {
	if d.together > 1 {
		position -= position % d.together
	}
	_, hi := held.Next(d.at[d.axis])
	return position + (hi-d.at[d.axis])*d.together
}

// owner returns the rank that owns an element.
func (d *directory) owner(position int) (rank, end int) {
	d.moveTo(position)
	if rank = d.layout.Owner(d.at...); len(d.at) == 0 {
		return rank, 1
	}
	if d.sets[rank] == nil {
		held := index.Set(d.layout.Part(rank).Indices(d.axis))
		d.sets[rank] = &held
	}
	return rank, d.endOfRun(position, d.sets[rank])
}

// offset returns the place among the values of one of this rank's own elements, and the step to the next one's.
func (d *directory) offset(position int) (offset, step, end int) {
	if d.moveTo(position); len(d.at) == 0 {
		return 0, 0, 1
	}
	for k, i := range d.at {
		offset += d.own[k].Below(i) * d.strides[k]
	}
	if d.axis > 0 && d.layout.Order() == layout.RowMajor {
		return offset, d.strides[0], position + d.shape[0] - d.at[0]
	}
	return offset, d.strides[0], d.endOfRun(position, &d.own[d.axis])
}
