package layout

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/index"
)

// foldedGrid returns the grid of ranks that an arrangement folds onto, no larger along
// any axis. It uses the most ranks; of equals, it is the one whose busiest rank has
// the fewest abstract processors, then the most nearly square, larger extents first.
func foldedGrid(abstract []int, ranks int) (best []int) {
	if index.Product(abstract) <= ranks {
		return abstract
	}
	// The longest axis takes the ranks that are left, so it need not be searched.
	longest, grid := slices.Index(abstract, slices.Max(abstract)), make([]int, len(abstract))
	var record [3]int
	var try func(k, left int)
	try = func(k, left int) {
		switch k {
		case longest:
			try(k+1, left)
		case len(grid):
			grid[longest] = min(left, abstract[longest])
			used, load, sides := 1, 1, 0
			for j, n := range grid {
				used, load, sides = used*n, load*((abstract[j]+n-1)/n), sides+n
			}
			score := [3]int{used, -load, -sides}
			if order := slices.Compare(score[:], record[:]); order > 0 || order == 0 && slices.Compare(grid, best) > 0 {
				record, best = score, append(best[:0], grid...)
			}
		default:
			for grid[k] = 1; grid[k] <= min(left, abstract[k]); grid[k]++ {
				try(k+1, left/grid[k])
			}
		}
	}
	try(0, ranks)
	return best
}

// distributeOnto distributes d, with neighbouring processors put together to leave that many.
// The format becomes one that describes the result, so that nothing which reads it
// need know of folding.
func (d *dimension) distributeOnto(procs int) error {
	if procs == d.procs {
		return d.distribute()
	}
	if d.format.kind == indirect {
		if err := d.checkOwners(d.format.sizes); err != nil {
			return err
		}
		d.format, d.procs = Indirect(d.format.sizes...), procs
		for i, owner := range d.format.sizes {
			d.format.sizes[i] = d.folded(owner)
		}
		return d.distribute()
	}
	if err := d.distribute(); err != nil {
		return err
	}
	return d.foldBlocks(procs)
}

func (d *dimension) foldBlocks(procs int) error {
	unfolded, even := *d, d.procs%procs == 0
	d.procs, d.sets = procs, nil
	// start returns the first index of a processor, or of its first block.
	start := func(proc int) int {
		first := (proc*d.abstract + procs - 1) / procs
		switch {
		case unfolded.sets != nil && first < d.abstract:
			lo, _ := unfolded.sets[first].Hull()
			return lo
		case unfolded.sets != nil || first > d.extent/unfolded.block:
			return d.extent
		}
		return first * unfolded.block
	}
	switch kind := d.format.kind; {
	case kind == cyclic && procs == 1:
	case kind == cyclic && even:
		d.format = Cyclic(max(start(1), 1))
	case kind == cyclic:
		// No format has blocks of several sizes in turn, and a list of owners would grow with the array.
		d.format = Format{kind: indirect}
		for proc := range procs {
			s := index.Interval(start(proc), start(proc+1))
			if period := start(procs); period < d.extent {
				s = index.Periodic(start(proc), s.Len(), period, d.extent)
			}
			d.sets = append(d.sets, s)
		}
		return nil
	case kind != genBlock && even:
		d.format = BlockOf(max(start(1), 1))
	default:
		d.format = Format{kind: genBlock, sizes: make([]int, procs)}
		for proc := range procs {
			d.format.sizes[proc] = start(proc+1) - start(proc)
		}
	}
	return d.distribute()
}

// folded returns the processor that an abstract one is folded onto.
func (d *dimension) folded(abstract int) int { return abstract * d.procs / d.abstract }

// unevenlyCyclic reports whether folding has left a CYCLIC axis with no format of its own.
func (d *dimension) unevenlyCyclic() bool {
	return d.declared.kind == cyclic && d.format.kind != cyclic
}
