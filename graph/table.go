package graph

import (
	"cmp"
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/comm/shuffle"
)

// An arc is kept at one of its ends. The weight comes first, where an empty one takes no room.
type arc[W any] struct {
	weight W
	other  uint32
}

// A table holds rows of arcs while they are being built.
type table[W any] struct {
	starts []int
	ends   []int // how far each row is filled
	arcs   []arc[W]
}

func newTable[W any](rows int, room func(row int) int) *table[W] {
	t := &table[W]{starts: allocate[int](rows + 1), ends: allocate[int](rows)}
	for i := range rows {
		t.starts[i+1] = t.starts[i] + room(i)
	}
	copy(t.ends, t.starts)
	t.arcs = allocate[arc[W]](t.starts[rows])
	return t
}

// row returns all of a row's room.
func (t *table[W]) row(i int) []arc[W] { return t.arcs[t.starts[i]:t.starts[i+1]] }

func (t *table[W]) put(row uint32, a arc[W]) {
	t.arcs[t.ends[row]] = a
	t.ends[row]++
}

func (t *table[W]) add(r shuffle.Records[arc[W]]) {
	for i, row := range r.To {
		t.put(row, r.Values[i])
	}
}

// rowAt returns the row that holds an item, given where each starts.
func rowAt(starts []int, item int) int {
	after, _ := slices.BinarySearch(starts, item+1)
	return after - 1
}

// compact sorts each row by the arcs' other ends, merges duplicates and closes the gaps. Unless
// rekey is nil, it first replaces each end by that.
func (t *table[W]) compact(workers int, rekey func(uint32) uint32) {
	const grain = 1 << 16
	fault.DivideWork(workers, len(t.arcs), grain, func(lo, hi int) {
		var spare []uint32
		for i, _ := slices.BinarySearch(t.starts, lo); i < len(t.ends) && t.starts[i] < hi; i++ {
			row := t.arcs[t.starts[i]:t.ends[i]]
			for k := 0; k < len(row) && rekey != nil; k++ {
				row[k].other = rekey(row[k].other)
			}
			t.ends[i] = t.starts[i] + merge(row, &spare)
		}
	})
	n := 0
	for i, end := range t.ends {
		row := t.arcs[t.starts[i]:end]
		t.starts[i] = n
		n += copy(t.arcs[n:], row)
	}
	t.starts[len(t.ends)], t.ends, t.arcs = n, nil, t.arcs[:n]
}

// merge sorts a row, keeps the lightest arc to each other end, and returns how many that leaves.
func merge[W any](row []arc[W], spare *[]uint32) int {
	if raw.Size[W]() == 0 {
		ends := raw.Cast[uint32](row)
		sortEnds(ends, spare)
		return len(slices.Compact(ends))
	}
	weighted := raw.Cast[arc[float64]](row)
	slices.SortFunc(weighted, func(a, b arc[float64]) int {
		if a.other != b.other {
			return cmp.Compare(a.other, b.other)
		}
		return cmp.Compare(a.weight, b.weight)
	})
	return len(slices.CompactFunc(weighted, func(a, b arc[float64]) bool { return a.other == b.other }))
}

// sortEnds radix-sorts long rows, which takes a quarter of the time of comparing.
func sortEnds(ends []uint32, spare *[]uint32) {
	const short = 64
	if len(ends) < short {
		slices.Sort(ends)
		return
	}
	*spare = slices.Grow((*spare)[:0], len(ends))
	from, to := ends, (*spare)[:len(ends)]
	for shift, top := 0, slices.Max(ends); top>>shift > 0; shift += 8 {
		var next [256]int
		for _, end := range from {
			next[uint8(end>>(shift&31))]++
		}
		start := 0
		for digit, count := range next {
			next[digit], start = start, start+count
		}
		for _, end := range from {
			at := &next[uint8(end>>(shift&31))]
			to[*at] = end
			*at++
		}
		from, to = to, from
	}
	copy(ends, from)
}

// unweightedRows returns the finished table without its weights.
func (t *table[W]) unweightedRows() rows {
	r := rows{starts: t.starts}
	if raw.Size[W]() == 0 && len(t.arcs) >= cap(t.arcs)-cap(t.arcs)/8 {
		r.to = raw.Cast[uint32](t.arcs)
		return r
	}
	r.to = allocate[uint32](len(t.arcs))
	for k, a := range t.arcs {
		r.to[k] = a.other
	}
	return r
}

// rows returns the finished table, with its weights if it has any.
func (t *table[W]) rows() rows {
	r := t.unweightedRows()
	if raw.Size[W]() > 0 {
		r.weights = allocate[float64](len(t.arcs))
		for k, a := range raw.Cast[arc[float64]](t.arcs) {
			r.weights[k] = a.weight
		}
	}
	return r
}
