package global

import (
	"math"
	"sort"

	"github.com/trine-hpc/trine/internal/base/radix"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// Sort sets dst to the elements of src in ascending order, laid out in element order.
// The sort is stable, counts -0 equal to 0, and puts NaN last. It takes [Along] and
// [Descending].
//
// Collective.
func Sort[T Real](dst, src *runtime.Array[T], options ...Option) error {
	return sortInto("Sort", inner(dst), inner(src), options, func(x T, _ int) T { return x })
}

// Grade is [Sort], but gives dst the place in src of each sorted element: its index
// along the axis of [Along], or else its position in element order, which
// [NewSchedule] accepts.
//
// Collective.
func Grade[T Real](dst *runtime.Array[int64], src *runtime.Array[T], options ...Option) error {
	return sortInto("Grade", inner(dst), inner(src), options, func(_ T, place int) int64 { return int64(place) })
}

func sortInto[T, L Real](name string, dst *dist.Array[L], src *dist.Array[T], options []Option, payload func(x T, place int) L) error {
	o := begin(name, along|descending, options).reads(source, src).writes(target, dst)
	return o.run(func() {
		o.requireConformable(target)
		u := o.arrangeLines(src)
		values := fetchLines(u, src)
		records, spare := make([]radix.Record, len(values)), make([]radix.Record, min(len(values), u.length))
		// A record's second half carries the result, whatever its type.
		payloads, pitch := raw.Cast[L](records), raw.Size[radix.Record]()/raw.Size[L]()
		for lo, first, reversed := 0, u.first(), o.Has(descending); lo < len(values); lo += u.length {
			hi := min(lo+u.length, len(values))
			for i, x := range values[lo:hi] {
				records[lo+i].Key, payloads[(lo+i)*pitch+pitch/2] = keyOf(x, reversed), payload(x, first+i)
			}
			radix.Sort(records[lo:hi], spare)
		}
		if u.starts != nil {
			// What arrives is in the order of the ranks, so the sort stays stable.
			arrived := exchange.Send(exchange.ByCounts(o.Team.Exchange(), u.partition(records)), spare, records)
			radix.Sort(arrived, records)
			payloads = raw.Cast[L](arrived)
		}
		storeLines(u, dst, func(out []L) {
			for i := range out {
				out[i] = payloads[i*pitch+pitch/2]
			}
		})
	})
}

// keyOf returns a key that sorts as x does.
func keyOf[T Real](x T, descending bool) (key uint64) {
	const sign = 1 << 63
	switch {
	case T(1)/2 == 0:
		key = uint64(int64(x)) ^ sign
	case math.IsNaN(float64(x)):
		return math.MaxUint64
	case x < 0:
		key = ^math.Float64bits(float64(x))
	default:
		key = math.Float64bits(float64(x)) | sign
	}
	if descending {
		return ^key
	}
	return key
}

// partition returns how many of this rank's sorted records go to each rank, so
// that all end with as many as they had. It bisects for the key at which each
// rank's share begins, so equal keys cannot upset the balance. Collective.
func (u lineLayout) partition(records []radix.Record) (sent []int) {
	ranks, line := u.Comm().Size(), u.starts[u.Comm().Rank()]/u.length
	// countBelow counts this rank's keys below each rank's, if that is in its line.
	countBelow := func(keys []uint64, below func(key, limit uint64) bool) []int {
		counts := make([]int, ranks)
		for rank, limit := range keys {
			if u.starts[rank]/u.length == line {
				counts[rank] = sort.Search(len(records), func(i int) bool { return !below(records[i].Key, limit) })
			}
		}
		return counts
	}
	less, atMost := func(a, b uint64) bool { return a < b }, func(a, b uint64) bool { return a <= b }
	keys, trial := make([]uint64, ranks), make([]uint64, ranks)
	for bit := uint64(1 << 63); bit > 0; bit >>= 1 {
		for rank := range trial {
			trial[rank] = keys[rank] | bit
		}
		counts := countBelow(trial, less)
		collective.Check(mpi.Allreduce(u.Comm(), counts, mpi.Sum))
		for rank, n := range counts {
			if n <= u.starts[rank]%u.length {
				keys[rank] = trial[rank]
			}
		}
	}
	// Of the records with that very key, those of the lower ranks come first.
	smaller, upTo := countBelow(keys, less), countBelow(keys, atMost)
	allSmaller, equalSoFar := append([]int{}, smaller...), make([]int, ranks)
	for rank := range ranks {
		equalSoFar[rank] = upTo[rank] - smaller[rank]
	}
	collective.Check(mpi.Allreduce(u.Comm(), allSmaller, mpi.Sum))
	collective.Check(mpi.Scan(u.Comm(), equalSoFar, mpi.Sum))
	sent = make([]int, ranks)
	for rank, end := ranks-1, len(records); rank >= 0; rank-- {
		equal, begin := upTo[rank]-smaller[rank], len(records)
		if u.starts[rank]/u.length <= line {
			wanted := u.starts[rank]%u.length - allSmaller[rank] - (equalSoFar[rank] - equal)
			begin = smaller[rank] + min(max(wanted, 0), equal)
		}
		sent[rank], end = end-begin, begin
	}
	return sent
}
