package layout

import (
	"fmt"
	"sort"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/index"
)

// A dimension is one axis of a template, with its format resolved.
type dimension struct {
	format Format
	extent int
	procs  int
	stride int         // between neighbouring processors' numbers
	block  int         // distributed cyclically, unless there are sets
	sets   []index.Set // each processor's, for GEN_BLOCK and INDIRECT

	// The format and the processors before folding.
	declared Format
	abstract int
}

func (d *dimension) distribute() error {
	f, even := d.format, max((d.extent+d.procs-1)/d.procs, 1)
	switch f.kind {
	case whole, block:
		d.block = even
	case sizedBlock:
		if f.size < even {
			return fmt.Errorf("%v on %s does not cover %d indices; the size must be at least %d",
				f, human.Count(d.procs, "processor", "processors"), d.extent, even)
		}
		fallthrough
	case cyclic:
		d.block = min(f.size, max(d.extent, 1))
	case genBlock:
		covered := 0
		for _, size := range f.sizes {
			end := covered + min(size, d.extent-covered)
			d.sets, covered = append(d.sets, index.Interval(covered, end)), end
		}
		if covered < d.extent {
			return fmt.Errorf("the GEN_BLOCK sizes add up to %d, less than the extent %d", covered, d.extent)
		}
	case indirect:
		return d.distributeIndirect(f.sizes)
	}
	return nil
}

func (d *dimension) checkOwners(owners []int) error {
	if len(owners) != d.extent {
		return fmt.Errorf("INDIRECT lists %d owners for an extent of %d", len(owners), d.extent)
	}
	for i, owner := range owners {
		if owner < 0 || owner >= d.procs {
			return fmt.Errorf("INDIRECT gives index %d to processor %d, but they run from 0 to %d", i, owner, d.procs-1)
		}
	}
	return nil
}

func (d *dimension) distributeIndirect(owners []int) error {
	if err := d.checkOwners(owners); err != nil {
		return err
	}
	runs := make([][][2]int, d.procs)
	for i, owner := range owners {
		if i > 0 && owner == owners[i-1] {
			runs[owner][len(runs[owner])-1][1]++
		} else {
			runs[owner] = append(runs[owner], [2]int{i, i + 1})
		}
	}
	for _, r := range runs {
		d.sets = append(d.sets, index.FromRuns(r, d.extent+1, d.extent))
	}
	return nil
}

func (d *dimension) owner(cell int) int {
	switch d.format.kind {
	case indirect:
		if d.unevenlyCyclic() {
			return d.folded(cell / d.block % d.abstract)
		}
		return d.format.sizes[cell]
	case genBlock:
		return sort.Search(d.procs, func(proc int) bool { _, hi := d.sets[proc].Hull(); return hi > cell })
	}
	return cell / d.block % d.procs
}

func (d *dimension) owned(proc int) index.Set {
	if d.sets != nil {
		return d.sets[proc]
	}
	if d.block > d.extent/d.procs { // one block each at most; block*procs could overflow
		lo := d.extent
		if proc <= d.extent/d.block {
			lo = proc * d.block
		}
		return index.Interval(lo, min(lo+d.block, d.extent))
	}
	return index.Periodic(proc*d.block, d.block, d.block*d.procs, d.extent)
}

// blockAround returns the block of the distribution that holds a cell. Under
// INDIRECT, each cell is one.
func (d *dimension) blockAround(cell int) index.Set {
	switch d.format.kind {
	case indirect:
		return index.Interval(cell, cell+1)
	case genBlock:
		return d.sets[d.owner(cell)]
	}
	return index.Interval(cell-cell%d.block, cell-cell%d.block+d.block)
}

// coordinate returns where a processor of the grid stands along d.
func (d *dimension) coordinate(proc int) int { return proc / d.stride % d.procs }

// An axis is one axis of an array: its index i lies at cell offset+step*i of dim.
// A collapsed axis has a dimension of its own, on one processor.
type axis struct {
	extent       int
	dim          *dimension
	offset, step int
	sets         []atomic.Pointer[index.Set] // worked out on demand, unless the axis is its dimension
}

func (a *axis) owned(coordinate int) index.Set {
	if a.sets == nil {
		return a.dim.owned(coordinate)
	}
	known := &a.sets[coordinate]
	if known.Load() == nil {
		s := a.dim.owned(coordinate).Preimage(a.offset, a.step, a.extent)
		known.CompareAndSwap(nil, &s)
	}
	return *known.Load()
}

// A replicatedDim is a dimension that no axis follows. The array has a copy at each of
// the coordinates, which ascend.
type replicatedDim struct {
	dim         *dimension
	coordinates []int
}

func newReplicatedDim(d *dimension, s Subscript) replicatedDim {
	if s.Count == 1 {
		return replicatedDim{d, []int{d.owner(s.Offset)}}
	}
	var coordinates []int
	for c := range d.procs {
		// With no cell to follow, the array must still be somewhere.
		if s.Count == 0 || d.owned(c).Preimage(s.Offset, s.Stride, s.Count).Len() > 0 {
			coordinates = append(coordinates, c)
		}
	}
	return replicatedDim{d, coordinates}
}
