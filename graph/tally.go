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
	unmarked                // nobody asks
)

// A tally holds the combined message of each slot or mirror. Between steps all are the identity.
type tally[M any] struct {
	Op[M]
	marking
	values  []M
	marks   []bool
	touched []uint32
}

func newTally[M any](c Op[M], n int) *tally[M] {
	t := &tally[M]{Op: c, values: large[M](n), marks: large[bool](n)}
	t.clear(0, n)
	return t
}

func (t *tally[M]) clear(lo, hi int) {
	for i := range t.values[lo:hi] {
		t.values[lo+i] = t.identity
	}
	clear(t.marks[lo:hi])
}

func (t *tally[M]) mark(at []uint32) {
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

func (t *tally[M]) apply(r shuffle.Records[M]) {
	t.fold(t.values, r.To, r.Values)
	t.mark(r.To)
}

// recipients returns those that got a message, in order. The caller must take each.
func (t *tally[M]) recipients() []uint32 {
	found := t.touched
	if t.marking == listed {
		slices.Sort(found)
	} else {
		found = marked(found, t.marks)
	}
	t.touched = found[:0]
	return found
}

// marked replaces the contents of a list with the places of the marks.
func marked(list []uint32, marks []bool) []uint32 {
	list, n := slices.Grow(list[:0], len(marks))[:len(marks)], 0
	for i, mark := range marks {
		list[n] = uint32(i)
		n += one(mark) // without a branch to mispredict
	}
	return list[:n]
}

func (t *tally[M]) take(i uint32) M {
	m := t.values[i]
	t.values[i], t.marks[i] = t.identity, false
	return m
}

// takeAll is for a tally that is unmarked.
func (t *tally[M]) takeAll(out []M, at []uint32) {
	values, identity := t.values, t.identity
	for k, i := range at {
		out[k], values[i] = values[i], identity
	}
}

// absorb moves a stretch of another tally into this one.
func (t *tally[M]) absorb(other *tally[M], lo, hi int) {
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

// Bins update a tally in two stages, so that each worker stays within a range that fits in its cache.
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
		LockFree: g.techniques.LockFree, Shift: shift, LaneOf: numbers, Lanes: make([]shuffle.Records[M], len(numbers))}}
}

func (b *bins[M]) add(t *tally[M], r shuffle.Records[M]) {
	if b.waiting.Append(r); b.waiting.Len() >= binRecords {
		b.flush(t)
	}
}

func (b *bins[M]) flush(t *tally[M]) {
	n := b.waiting.Len()
	parts := make([]shuffle.Records[M], min(b.workers, n/shuffle.Usual.Wave+1))
	for k := range parts {
		parts[k] = b.waiting.Slice(n*k/len(parts), n*(k+1)/len(parts))
	}
	b.sorter.Sort(parts...)
	var next atomic.Int64
	fault.RunWorkers(len(parts), func(int) {
		for bin := next.Add(1) - 1; int(bin) < len(b.sorter.Lanes); bin = next.Add(1) - 1 {
			t.apply(b.sorter.Lanes[bin])
		}
	})
	b.waiting.Resize(0)
}
