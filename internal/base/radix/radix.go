// Package radix sorts by unsigned keys, stably and in linear time.
//
// It deals the items into buckets by the leading bits of the range that their keys span, and does the same
// within each large bucket. Once they fit the cache there are more buckets than items, and insertion finishes the job.
package radix

import (
	"math"
	"math/bits"
	"sync"
	"unsafe"
)

// A Record is a key and what travels with it.
type Record struct{ Key, Load uint64 }

// An Item is a bare key or a record.
type Item interface{ uint64 | Record }

// Key returns an item's key.
func Key[E Item](item *E) uint64 { return *(*uint64)(unsafe.Pointer(item)) }

const (
	few        = 24 // items, up to which insertion is faster
	fewRuns    = 8  // ascending runs, up to which merging is faster
	wideBits   = 11 // at most of a digit, for more items than the cache holds
	mostBits   = 15 // of a digit, for fewer
	bucketBits = 9  // of the count in a bucket that is to be dealt again: smaller ones would not repay that
)

// A span is the items from lo up to hi.
type span struct{ lo, hi int }

// A sorter has the memory that a sort needs beside the items.
type sorter struct {
	next  [1 << mostBits]uint32 // the place of each bucket's next item
	large []span                // a stack of the buckets that remain to be sorted
}

var sorters = sync.Pool{New: func() any { return new(sorter) }}

// Sort sorts the items by key. Spare is room for as many.
func Sort[E Item](items, spare []E) {
	n := len(items)
	if n <= few {
		insert(items, items)
		return
	}
	spare = spare[:n]
	var room [fewRuns + 1]int
	starts := room[:1]
	for i := 1; i < n && len(starts) <= fewRuns; i++ {
		if Key(&items[i]) < Key(&items[i-1]) {
			starts = append(starts, i)
		}
	}
	switch {
	case len(starts) <= fewRuns:
		mergeRuns(items, spare, append(starts, n), false)
	case n > math.MaxUint32:
		Sort(items[:n/2], spare)
		Sort(items[n/2:], spare)
		mergeRuns(items, spare, []int{0, n / 2, n}, false)
	default:
		s := sorters.Get().(*sorter)
		deal(s, items, spare, false)
		sorters.Put(s)
	}
}

// deal sorts the items of a, and leaves them in a or, if across is set, in b.
func deal[E Item](s *sorter, a, b []E, across bool) {
	result := a
	if across {
		result = b
	}
	least, most := bounds(a)
	if least == most {
		copy(result, a)
		return
	}
	digitBits := bits.Len(uint(len(a)-1)) + 1
	if digitBits > mostBits {
		digitBits = min(digitBits-1-bucketBits, wideBits)
	}
	shift := uint(max(bits.Len64(most-least)-digitBits, 0))
	next := s.next[:(most-least)>>shift+1]
	count(next, a, least, shift)
	below := len(s.large)
	s.large = accumulate(next, s.large)
	place(next, b, a, least, shift)
	if shift == 0 { // each bucket has one key
		s.large = s.large[:below]
		copy(result, b)
		return
	}
	end := len(a)
	for len(s.large) > below {
		bucket := s.large[len(s.large)-1]
		s.large = s.large[:len(s.large)-1]
		insert(result[bucket.hi:end], b[bucket.hi:end])
		deal(s, b[bucket.lo:bucket.hi], a[bucket.lo:bucket.hi], !across)
		end = bucket.lo
	}
	insert(result[:end], b[:end])
}

// Each loop is a function of its own, so that its variables stay in registers.

//go:noinline
func bounds[E Item](items []E) (least, most uint64) {
	least = math.MaxUint64
	for i := range items {
		key := Key(&items[i])
		least, most = min(least, key), max(most, key)
	}
	return least, most
}

//go:noinline
func count[E Item](counts []uint32, items []E, least uint64, shift uint) {
	clear(counts)
	for i := range items {
		counts[(Key(&items[i])-least)>>(shift&63)]++
	}
}

// accumulate turns the buckets' counts into their starts, and appends the large ones to a list.
//
//go:noinline
func accumulate(counts []uint32, large []span) []span {
	var start uint32
	for i := 0; i < len(counts); i++ {
		for ; i < len(counts) && counts[i] <= few; i++ {
			counts[i], start = start, start+counts[i]
		}
		if i < len(counts) {
			large = append(large, span{int(start), int(start + counts[i])})
			counts[i], start = start, start+counts[i]
		}
	}
	return large
}

//go:noinline
func place[E Item](next []uint32, dst, src []E, least uint64, shift uint) {
	for i := range src {
		at := &next[(Key(&src[i])-least)>>(shift&63)]
		k := *at
		dst[k], *at = src[i], k+1
	}
}

// insert sets dst, which may be src, to the sorted items of src. It suits items that lie near their places.
func insert[E Item](dst, src []E) {
	if unsafe.Sizeof(src[0]) == 8 {
		insertKeys(*(*[]uint64)(unsafe.Pointer(&dst)), *(*[]uint64)(unsafe.Pointer(&src)))
		return
	}
	for i := range src {
		item, key, k := src[i], Key(&src[i]), i
		for ; k > 0 && key < Key(&dst[k-1]); k-- {
			dst[k] = dst[k-1]
		}
		dst[k] = item
	}
}

// insertKeys keeps the three greatest keys so far in registers, so that only a key that goes further back costs a branch.
func insertKeys(dst, src []uint64) {
	var third, second, first uint64 // zeros stand before the keys
	dst = dst[:len(src)]
	for i, key := range src {
		key, first = min(key, first), max(key, first)
		key, second = min(key, second), max(key, second)
		key, third = min(key, third), max(key, third)
		if k := i - 3; k >= 0 {
			for ; k > 0 && key < dst[k-1]; k-- {
				dst[k] = dst[k-1]
			}
			dst[k] = key
		}
	}
	last := [...]uint64{third, second, first}
	copy(dst[max(len(dst)-3, 0):], last[max(3-len(dst), 0):])
}

// mergeRuns is [deal] for the ascending runs between those places.
func mergeRuns[E Item](a, b []E, places []int, across bool) {
	lo, half, hi := places[0], len(places)/2, places[len(places)-1]
	if len(places) == 2 {
		if across {
			copy(b[lo:hi], a[lo:hi])
		}
		return
	}
	mergeRuns(a, b, places[:half+1], !across)
	mergeRuns(a, b, places[half:], !across)
	if across {
		a, b = b, a
	}
	merge(a[lo:hi], b[lo:hi], places[half]-lo)
}

// merge sets dst to the merged runs src[:middle] and src[middle:]. It has no branch that depends on
// the keys, and works from both ends, since each step must wait for the one before.
func merge[E Item](dst, src []E, middle int) {
	left, right, lastLeft, lastRight := 0, middle, middle-1, len(src)-1
	front, back := 0, len(src)-1
	for left <= lastLeft && right <= lastRight {
		for end := front + min(lastLeft-left, lastRight-right) + 1; front < end; front, back = front+1, back-1 {
			var fromRight, fromLeft int // 1 or 0
			if Key(&src[right]) < Key(&src[left]) {
				fromRight = 1
			}
			dst[front] = src[left+(right-left)&-fromRight]
			left, right = left+1-fromRight, right+fromRight
			if Key(&src[lastRight]) < Key(&src[lastLeft]) {
				fromLeft = 1
			}
			dst[back] = src[lastRight+(lastLeft-lastRight)&-fromLeft]
			lastLeft, lastRight = lastLeft-fromLeft, lastRight-1+fromLeft
		}
	}
	front += copy(dst[front:], src[left:lastLeft+1])
	copy(dst[front:], src[right:lastRight+1])
}
