package exchange

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/trine-hpc/trine/internal/base/radix"
	"github.com/trine-hpc/trine/internal/memory/workspace"
)

// Wanted are the elements that a rank's list of indices names.
type Wanted struct {
	Outside  bool     // some index names no element
	distinct []int    // ascending
	slots    []uint32 // of each index among those
}

// mostWanted lets a slot have 32 bits, which halves the memory that a replay reads.
const mostWanted = math.MaxUint32

// A group stands for 32 indices in a row.
type group struct {
	named  uint32 // a bit for each
	before uint32 // how many of all earlier groups' are named
}

const groupSize = 32

// Want numbers the distinct indices of a list that lie in [0,size). Not collective.
func Want(indices []int64, size int) (w Wanted) {
	// Marking is far quicker than sorting, unless most groups would stay empty.
	lo, hi, most := 0, size, min(groupSize*len(indices), mostWanted)
	if size > most {
		lo, hi = size, 0
		for _, index := range indices {
			if uint64(index) < uint64(size) {
				lo, hi = min(lo, int(index)), max(hi, int(index)+1)
			}
		}
	}
	w.slots = workspace.Get[uint32](len(indices))
	if hi-lo <= most {
		w.mark(indices, lo, max(hi-lo, 0))
	} else {
		w.sort(indices, size)
	}
	if len(w.distinct) > mostWanted {
		check(fmt.Errorf("one rank's indices name %d different elements, and the most is %d; spread them over more ranks", len(w.distinct), mostWanted))
	}
	return w
}

// mark numbers the indices from lo up to lo+n, by a bit for each.
func (w *Wanted) mark(indices []int64, lo, n int) {
	groups := workspace.Get[group](n/groupSize + 1)
	defer workspace.Put(groups)
	clear(groups)
	// A short table, such as a histogram's, is soon all marked.
	const chunk = 2048
	for from, full := 0, 0; from < len(indices); from += chunk {
		to := min(from+chunk, len(indices))
		slots := w.slots[from:to]
		if narrowVector(slots, indices[from:to], int64(lo), int64(n)) < 0 {
			w.Outside = true
			for i, index := range indices[from:to] {
				if uint64(index)-uint64(lo) >= uint64(n) {
					slots[i] = uint32(n)
				}
			}
		}
		for full < n/groupSize && groups[full].named == math.MaxUint32 {
			full++
		}
		if all := uint32(1)<<(n%groupSize) - 1; full < n/groupSize || groups[full].named&all != all {
			setBits(groups, slots)
		}
	}
	groups[n/groupSize].named &^= 1 << (n % groupSize) // of those outside
	total := 0
	for i, g := range groups {
		groups[i].before = uint32(total)
		total += bits.OnesCount32(g.named)
	}
	w.distinct = workspace.Get[int](total)
	listBits(w.distinct, groups, lo)
	if total < n {
		rankBits(w.slots, groups)
	}
}

//go:noinline
func setBits(groups []group, slots []uint32) {
	for _, slot := range slots {
		groups[slot/groupSize].named |= 1 << (slot % groupSize)
	}
}

//go:noinline
func listBits(list []int, groups []group, lo int) {
	k := 0
	for _, g := range groups {
		for named := g.named; named != 0; named &= named - 1 {
			list[k] = lo + bits.OnesCount32(^named&(named-1)) // TrailingZeros is several times as slow on AMD's processors
			k++
		}
		lo += groupSize
	}
}

// rankBits replaces each slot by the number of marks below it.
//
//go:noinline
func rankBits(slots []uint32, groups []group) {
	for i, slot := range slots {
		g := groups[slot/groupSize]
		slots[i] = g.before + uint32(bits.OnesCount32(g.named&(1<<(slot%groupSize)-1)))
	}
}

// sort numbers indices that lie far apart.
func (w *Wanted) sort(indices []int64, size int) {
	n := len(indices)
	sorted := workspace.Get[radix.Record](2 * n)
	defer workspace.Put(sorted)
	for i, index := range indices {
		sorted[i] = radix.Record{Key: min(uint64(index), uint64(size)), Load: uint64(i)}
	}
	radix.Sort(sorted[:n], sorted[n:])
	distinct := workspace.Get[int](n)[:0]
	for k, r := range sorted[:n] {
		if k == 0 || r.Key != sorted[k-1].Key {
			distinct = append(distinct, int(r.Key))
		}
		w.slots[r.Load] = uint32(len(distinct) - 1)
	}
	if w.Outside = distinct[len(distinct)-1] == size; w.Outside {
		distinct = distinct[:len(distinct)-1]
	}
	w.distinct = distinct
}

// sortByOwner puts the elements in the order of their owners, so that the copies arrive in place, and returns how many each rank has.
func (w *Wanted) sortByOwner(d *directory, ranks int) (counts []int) {
	counts = make([]int, ranks)
	// The ranks often own the indices in turn. Only once they do not is each element's owner noted.
	var places []uint32
	for k, highest := 0, 0; k < len(w.distinct); {
		rank, end := d.owner(w.distinct[k])
		if rank < highest && places == nil {
			places = workspace.Get[uint32](len(w.distinct) + 1)[:0]
			for rank, n := range counts {
				places = appendCopies(places, uint32(rank), n)
			}
		}
		n := countBelow(w.distinct[k:], end)
		if places != nil {
			places = appendCopies(places, uint32(rank), n)
		}
		counts[rank] += n
		k, highest = k+n, rank
	}
	if places == nil {
		return counts
	}
	defer workspace.Put(places)
	next, sorted := make([]uint32, ranks), workspace.Get[int](len(w.distinct))
	for rank, n := range counts[:ranks-1] {
		next[rank+1] = next[rank] + uint32(n)
	}
	for k, rank := range places {
		places[k], sorted[next[rank]] = next[rank], w.distinct[k]
		next[rank]++
	}
	Pick(w.slots, append(places, uint32(len(places))), w.slots)
	workspace.Put(w.distinct)
	w.distinct = sorted
	return counts
}

func appendCopies(list []uint32, value uint32, n int) []uint32 {
	for range n {
		list = append(list, value)
	}
	return list
}

// countBelow returns how many of some distinct ascending indices are below end, as the first is.
func countBelow(indices []int, end int) int {
	n, _ := slices.BinarySearch(indices[:min(len(indices), end-indices[0])], end)
	return n
}
