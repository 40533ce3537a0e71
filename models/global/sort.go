package global

import (
	"math"
	"slices"
	"sort"

	"github.com/trine-hpc/trine/internal/base/radix"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/memory/workspace"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// Sort sets dst to the elements of src in ascending order, laid out in element order.
// The sort is stable, counts -0 equal to 0, and puts NaN last. It takes [Along] and
// [Descending].
//
// Collective.
func Sort[T Real](dst, src *runtime.Array[T], options ...Option) error {
	return sortInto("Sort", inner(dst), inner(src), options, false)
}

// Grade is [Sort], but gives dst the place in src of each sorted element: its index
// along the axis of [Along], or else its position in element order, which
// [NewSchedule] accepts.
//
// Collective.
func Grade[T Real](dst *runtime.Array[int64], src *runtime.Array[T], options ...Option) error {
	return sortInto("Grade", inner(dst), inner(src), options, true)
}

// sortInto sets dst to the sorted elements of src or, for a grade, to their places.
func sortInto[T, L Real](name string, dst *dist.Array[L], src *dist.Array[T], options []Option, grade bool) error {
	o := begin(name, along|descending, options).reads(source, src).writes(target, dst)
	return o.run(func() {
		o.requireConformable(target)
		u := o.arrangeLines(src)
		values := fetchLines(u, collective.Unaliased(o, src, dst))
		var flip uint64
		if o.Has(descending) {
			flip = math.MaxUint64
		}
		// Bare keys are quicker to sort, and need half of this room.
		n := min(len(values), u.length)
		room := workspace.Get[uint64](4 * n)
		defer workspace.Put(room)
		sortLine := func(out []L, line []T) {
			if keys := room[:n]; !grade && u.holdsInAll(setKeys(keys, line, flip)) {
				setValues(out, sortItems(u, keys, room[n:2*n]), flip)
				return
			}
			records := raw.Cast[radix.Record](room)
			// A record's second half carries the result, whatever its type.
			pitch := raw.Size[radix.Record]() / raw.Size[L]()
			loads, first := raw.Cast[L](records), u.first()
			for i, x := range line {
				if records[i].Key, loads[i*pitch+pitch/2] = keyOf(x, flip), L(x); grade {
					records[i].Load = uint64(first + i)
				}
			}
			loads = raw.Cast[L](sortItems(u, records[:n], records[n:]))
			for i := range out {
				out[i] = loads[i*pitch+pitch/2]
			}
		}
		storeLines(u, dst, func(out []L) {
			if u.starts != nil {
				sortLine(out, values)
				return
			}
			for lo := 0; lo < len(values); lo += n {
				sortLine(out[lo:lo+n], values[lo:lo+n])
			}
		})
	})
}

// holdsInAll reports whether ok is true on all ranks, if lines are divided, and otherwise on this one. Collective if they are.
func (u lineLayout) holdsInAll(ok bool) bool {
	if u.starts == nil {
		return ok
	}
	all := []bool{ok}
	collective.Check(mpi.Allreduce(u.Comm(), all, mpi.And))
	return all[0]
}

// sortItems returns this rank's share of a sorted line, in the memory of items or of spare. Collective if lines are divided.
func sortItems[E radix.Item](u lineLayout, items, spare []E) []E {
	radix.Sort(items, spare)
	if u.starts == nil {
		return items
	}
	// What arrives is in the order of the ranks, so the sort stays stable.
	arrived := exchange.Send(exchange.ByCounts(u.Team.Exchange(), partition(u, items)), spare, items)
	radix.Sort(arrived, items)
	return arrived
}

const signBit = 1 << 63

// bitsInOrder returns a key that sorts as x does, except for -0 and NaN.
func bitsInOrder[T Real](x T) uint64 {
	if T(1)/2 == 0 {
		return uint64(int64(x)) ^ signBit
	}
	bits := math.Float64bits(float64(x))
	return bits ^ (uint64(int64(bits)>>63) | signBit)
}

// keyOf returns a key that sorts as x does, or the other way if all bits are flipped.
func keyOf[T Real](x T, flip uint64) uint64 {
	switch {
	case x != x:
		return math.MaxUint64
	case x == 0:
		x = 0
	}
	return bitsInOrder(x) ^ flip
}

// setKeys sets the values' keys, unless some value could not be told from its key: -0 or NaN.
func setKeys[T Real](keys []uint64, values []T, flip uint64) (ok bool) {
	keys = keys[:len(values)]
	for i, x := range values {
		key := bitsInOrder(x)
		if T(1)/2 != 0 && (x != x || key == signBit-1) {
			return false
		}
		keys[i] = key ^ flip
	}
	return true
}

// setValues is the reverse of [setKeys].
func setValues[T Real](values []T, keys []uint64, flip uint64) {
	values = values[:len(keys)]
	for i, key := range keys {
		if key ^= flip; T(1)/2 == 0 {
			values[i] = T(int64(key ^ signBit))
		} else {
			values[i] = T(math.Float64frombits(key ^ (uint64(int64(^key)>>63) | signBit)))
		}
	}
}

// partition returns how many of this rank's sorted items go to each rank, so that all end with as many as they had. It
// finds the key at which each rank's share begins, a digit at a time, so equal keys cannot upset the balance. Collective.
func partition[E radix.Item](u lineLayout, items []E) (sent []int) {
	ranks, line := u.Comm().Size(), u.starts[u.Comm().Rank()]/u.length
	// countBelow counts this rank's keys below one, or up to it, if they are in a rank's line.
	countBelow := func(rank int, key uint64, orEqual bool) int {
		if u.starts[rank]/u.length != line {
			return 0
		}
		return sort.Search(len(items), func(i int) bool { k := radix.Key(&items[i]); return k > key || k == key && !orEqual })
	}
	// Of the items that come before each rank's share, so many are not below its key yet.
	keys, lacking := make([]uint64, ranks), make([]int, ranks)
	var open []int // the ranks that lack any
	for rank := range ranks {
		if lacking[rank] = u.starts[rank] % u.length; lacking[rank] > 0 {
			open = append(open, rank)
		}
	}
	digitBits := 4
	if ranks > 64 {
		digitBits = 2 // the counts grow long
	}
	trials := 1<<digitBits - 1
	counts := make([]int, trials*len(open))
	for shift := 64 - digitBits; shift >= 0 && len(open) > 0; shift -= digitBits {
		trial := func(i int) (rank int, key uint64) {
			rank = open[i/trials]
			return rank, keys[rank]&^(uint64(trials)<<shift) | uint64(i%trials+1)<<shift
		}
		counts = counts[:trials*len(open)]
		for i := range counts {
			rank, key := trial(i)
			counts[i] = countBelow(rank, key, false)
		}
		collective.Check(mpi.Allreduce(u.Comm(), counts, mpi.Sum))
		for i, n := range counts {
			if rank, key := trial(i); n <= u.starts[rank]%u.length {
				keys[rank], lacking[rank] = key, u.starts[rank]%u.length-n
			}
		}
		open = slices.DeleteFunc(open, func(rank int) bool { return lacking[rank] == 0 })
	}
	// What is still lacking has that very key, and the lower ranks' come first.
	smaller, equal := make([]int, ranks), make([]int, ranks)
	for rank, key := range keys {
		smaller[rank] = countBelow(rank, key, false)
		equal[rank] = countBelow(rank, key, true) - smaller[rank]
	}
	equalSoFar := slices.Clone(equal)
	if len(open) > 0 {
		collective.Check(mpi.Scan(u.Comm(), equalSoFar, mpi.Sum))
	}
	sent = make([]int, ranks)
	for rank, end := ranks-1, len(items); rank >= 0; rank-- {
		begin := len(items)
		if u.starts[rank]/u.length <= line {
			begin = smaller[rank] + min(max(lacking[rank]-(equalSoFar[rank]-equal[rank]), 0), equal[rank])
		}
		sent[rank], end = end-begin, begin
	}
	return sent
}
