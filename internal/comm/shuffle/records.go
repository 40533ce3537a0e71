package shuffle

import (
	"slices"
	"sync"

	"github.com/trine-hpc/trine/internal/comm/fault"
)

// Records are values and the addresses that they are for. M holds no pointers.
type Records[M any] struct {
	To     []uint32
	Values []M
}

// Len returns the number of records.
func (r Records[M]) Len() int { return len(r.To) }

// Slice returns those from lo up to hi.
func (r Records[M]) Slice(lo, hi int) Records[M] { return Records[M]{r.To[lo:hi], r.Values[lo:hi]} }

// Add appends a record.
func (r *Records[M]) Add(to uint32, value M) {
	r.To, r.Values = append(r.To, to), append(r.Values, value)
}

// Append appends copies of more.
func (r *Records[M]) Append(more Records[M]) {
	r.To, r.Values = append(r.To, more.To...), append(r.Values, more.Values...)
}

// Resize makes the length n, with arbitrary contents.
func (r *Records[M]) Resize(n int) {
	r.To, r.Values = slices.Grow(r.To[:0], n)[:n], slices.Grow(r.Values[:0], n)[:n]
}

// A Sorter sorts records into buckets, by the high bits of their addresses.
type Sorter[M any] struct {
	LockFree bool
	Shift    int
	BucketOf []int32 // by address>>Shift
	Buckets  []Records[M]

	all    Records[M]
	counts [][]int // by worker and bucket
	locks  []sync.Mutex
}

// Sort fills the buckets with the parts, using a worker for each.
func (s *Sorter[M]) Sort(parts ...Records[M]) {
	if !s.LockFree {
		s.sortWithLocks(parts)
		return
	}
	for len(s.counts) < len(parts) {
		const apart = 8 // a cache line between workers
		s.counts = append(s.counts, make([]int, len(s.Buckets), len(s.Buckets)+apart))
	}
	total := 0
	for _, part := range parts {
		total += part.Len()
	}
	s.all.Resize(total)
	fault.RunWorkers(len(parts), func(k int) { s.count(s.counts[k], parts[k].To) })
	// Each worker gets a range of each bucket to itself.
	at := 0
	for bucket := range s.Buckets {
		start := at
		for _, counts := range s.counts[:len(parts)] {
			counts[bucket], at = at, at+counts[bucket]
		}
		s.Buckets[bucket] = s.all.Slice(start, at)
	}
	fault.RunWorkers(len(parts), func(k int) { s.place(s.counts[k], parts[k]) })
}

func (s *Sorter[M]) count(counts []int, addresses []uint32) {
	clear(counts)
	bucketOf, shift := s.BucketOf, s.Shift&63
	for _, to := range addresses {
		counts[bucketOf[uint64(to)>>shift]]++
	}
}

func (s *Sorter[M]) place(next []int, part Records[M]) {
	bucketOf, shift, all, values := s.BucketOf, s.Shift&63, s.all, part.Values[:part.Len()]
	for i, to := range part.To {
		at := &next[bucketOf[uint64(to)>>shift]]
		k := *at
		*at = k + 1
		all.To[k], all.Values[k] = to, values[i]
	}
}

func (s *Sorter[M]) sortWithLocks(parts []Records[M]) {
	if s.locks == nil {
		s.locks = make([]sync.Mutex, len(s.Buckets))
	}
	for bucket := range s.Buckets {
		s.Buckets[bucket].Resize(0)
	}
	fault.RunWorkers(len(parts), func(k int) {
		for i, to := range parts[k].To {
			bucket := s.BucketOf[to>>s.Shift]
			s.locks[bucket].Lock()
			s.Buckets[bucket].Add(to, parts[k].Values[i])
			s.locks[bucket].Unlock()
		}
	})
}
