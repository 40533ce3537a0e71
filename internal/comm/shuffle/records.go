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

// A Sorter deals records into lanes, by the high bits of their addresses.
type Sorter[M any] struct {
	LockFree bool
	Shift    int
	LaneOf   []int32 // by address>>Shift
	Lanes    []Records[M]

	all    Records[M]
	counts [][]int // by worker and lane
	locks  []sync.Mutex
}

// Sort fills the lanes with the parts, using a worker for each.
func (s *Sorter[M]) Sort(parts ...Records[M]) {
	if !s.LockFree {
		s.sortWithLocks(parts)
		return
	}
	for len(s.counts) < len(parts) {
		const apart = 8 // a cache line between workers
		s.counts = append(s.counts, make([]int, len(s.Lanes), len(s.Lanes)+apart))
	}
	total := 0
	for _, part := range parts {
		total += part.Len()
	}
	s.all.Resize(total)
	fault.RunWorkers(len(parts), func(k int) { s.count(s.counts[k], parts[k].To) })
	// Each worker gets a range of each lane to itself.
	at := 0
	for lane := range s.Lanes {
		start := at
		for _, counts := range s.counts[:len(parts)] {
			counts[lane], at = at, at+counts[lane]
		}
		s.Lanes[lane] = s.all.Slice(start, at)
	}
	fault.RunWorkers(len(parts), func(k int) { s.place(s.counts[k], parts[k]) })
}

func (s *Sorter[M]) count(counts []int, addresses []uint32) {
	clear(counts)
	laneOf, shift := s.LaneOf, s.Shift&63
	for _, to := range addresses {
		counts[laneOf[uint64(to)>>shift]]++
	}
}

func (s *Sorter[M]) place(next []int, part Records[M]) {
	laneOf, shift, all, values := s.LaneOf, s.Shift&63, s.all, part.Values[:part.Len()]
	for i, to := range part.To {
		at := &next[laneOf[uint64(to)>>shift]]
		k := *at
		*at = k + 1
		all.To[k], all.Values[k] = to, values[i]
	}
}

func (s *Sorter[M]) sortWithLocks(parts []Records[M]) {
	if s.locks == nil {
		s.locks = make([]sync.Mutex, len(s.Lanes))
	}
	for lane := range s.Lanes {
		s.Lanes[lane].Resize(0)
	}
	fault.RunWorkers(len(parts), func(k int) {
		for i, to := range parts[k].To {
			lane := s.LaneOf[to>>s.Shift]
			s.locks[lane].Lock()
			s.Lanes[lane].Add(to, parts[k].Values[i])
			s.locks[lane].Unlock()
		}
	})
}
