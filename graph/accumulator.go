package graph

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/comm/shuffle"
)

// A marking is how a step finds the vertices that got a message.
type marking int

const (
	listed   marking = iota // there are few, so they are listed as they come, by one worker
	scanned                 // they are marked, and found afterwards
	unmarked                // the step does not need to know
)

// An accumulator holds the combined message of each slot or mirror. Between steps all are the identity.
type accumulator[M any] struct {
	Op[M]
	marking
	values  []M
	marks   []bool
	touched []uint32
}

func newAccumulator[M any](c Op[M], n int) *accumulator[M] {
	t := &accumulator[M]{Op: c, values: allocate[M](n), marks: allocate[bool](n)}
	t.clear(0, n)
	return t
}

func (t *accumulator[M]) clear(lo, hi int) {
	for i := range t.values[lo:hi] {
		t.values[lo+i] = t.identity
	}
	clear(t.marks[lo:hi])
}

func (t *accumulator[M]) mark(at []uint32) {
	switch marks := t.marks; t.marking {
	case listed:
		for _, i := range at {
			if !marks[i] {
				marks[i], t.touched = true, append(t.touched, i)
			}
		}
	case scanned:
		for _, i := range at {
			marks[i] = true
		}
	}
}

func (t *accumulator[M]) apply(r shuffle.Records[M]) {
	t.fold(t.values, r.To, r.Values)
	t.mark(r.To)
}

// recipients returns the slots that got a message, in order. The caller must take each.
func (t *accumulator[M]) recipients() []uint32 {
	found := t.touched
	if t.marking == listed {
		slices.Sort(found)
	} else {
		found = marked(found, t.marks)
	}
	t.touched = found[:0]
	return found
}

// marked replaces the contents of a list with the indices of the marks that are set.
func marked(list []uint32, marks []bool) []uint32 {
	list, n := slices.Grow(list[:0], len(marks))[:len(marks)], 0
	for i, mark := range marks {
		list[n] = uint32(i)
		n += oneIf(mark) // without a branch to mispredict
	}
	return list[:n]
}

// take returns a combined message, and resets its slot.
func (t *accumulator[M]) take(i uint32) M {
	m := t.values[i]
	t.values[i], t.marks[i] = t.identity, false
	return m
}

// takeAll is take for many slots of an accumulator that is unmarked.
func (t *accumulator[M]) takeAll(out []M, at []uint32) {
	values, identity := t.values, t.identity
	for k, i := range at {
		out[k], values[i] = values[i], identity
	}
}

// absorb moves a range of another accumulator into this one.
func (t *accumulator[M]) absorb(other *accumulator[M], lo, hi int) {
	var at [256]uint32
	for i := range at {
		at[i] = uint32(i)
	}
	for i := lo; i < hi; i += len(at) {
		t.fold(t.values[i:], at[:min(len(at), hi-i)], other.values[i:])
	}
	for i := lo; i < hi && t.marking != unmarked; i++ {
		t.marks[i] = t.marks[i] || other.marks[i]
	}
	other.clear(lo, hi)
}

// binRecords is how many records wait before they are binned and applied. Tests shrink it.
var binRecords = 1 << 19

// Bins update an accumulator in two stages, so that each worker stays within a range that fits in its cache.
type bins[M any] struct {
	workers int
	waiting shuffle.Records[M]
	sorter  shuffle.Sorter[M]
}

func newBins[M any](g *Graph) *bins[M] {
	const most = 1 << 12 // bins, beyond which sorting would miss the cache in its turn
	shift := bits.Len(uint(max(min(g.techniques.BinSize, maxVertices)-1, len(g.ids)/most)))
	numbers := make([]int32, len(g.ids)>>shift+1)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	return &bins[M]{workers: g.router.Workers, sorter: shuffle.Sorter[M]{
		LockFree: g.techniques.LockFree, Shift: shift, BucketOf: numbers, Buckets: make([]shuffle.Records[M], len(numbers))}}
}

func (b *bins[M]) add(t *accumulator[M], r shuffle.Records[M]) {
	b.waiting.Append(r)
	if b.waiting.Len() >= binRecords {
		b.flush(t)
	}
}

func (b *bins[M]) flush(t *accumulator[M]) {
	n := b.waiting.Len()
	parts := make([]shuffle.Records[M], min(b.workers, n/shuffle.Sizes.Chunk+1))
	for k := range parts {
		parts[k] = b.waiting.Slice(n*k/len(parts), n*(k+1)/len(parts))
	}
	b.sorter.Sort(parts...)
	var next atomic.Int64
	fault.RunWorkers(len(parts), func(int) {
		for bin := next.Add(1) - 1; int(bin) < len(b.sorter.Buckets); bin = next.Add(1) - 1 {
			t.apply(b.sorter.Buckets[bin])
		}
	})
	b.waiting.Resize(0)
}
