package mesh

import (
	"cmp"
	"iter"
	"slices"
)

// A piece is one of the pieces into which an element is taken apart: a facet, say.
type piece struct {
	block   int32
	element int32
	which   uint8
}

// buckets holds items sorted by a small number, and otherwise in their original order.
type buckets[T any] struct {
	start []int
	items []T
}

// sortInto runs through all twice, to count and to fill.
func sortInto[T any](count int, all iter.Seq2[int32, T]) buckets[T] {
	start := make([]int, count+2)
	for bucket := range all {
		start[bucket+2]++
	}
	for i := 1; i < len(start); i++ {
		start[i] += start[i-1]
	}
	items := make([]T, start[count+1])
	for bucket, item := range all {
		items[start[bucket+1]] = item
		start[bucket+1]++
	}
	return buckets[T]{start, items}
}

func (b buckets[T]) at(bucket int) []T { return b.items[b.start[bucket]:b.start[bucket+1]] }

// matches yields each set of pieces that have the same nodes, in whatever order. A set
// is in the order of the blocks, and valid until the next. Only pieces with the same
// lowest node are compared, which keeps the work local and nearly linear.
func matches(blocks []Block, nodes int, piecesOf func(Kind) [][]int) iter.Seq[[]piece] {
	return func(yield func([]piece) bool) {
		lowest := sortInto(nodes, func(yield func(int32, piece) bool) {
			for i, b := range blocks {
				pieces := piecesOf(b.Kind)
				for e := range b.Len() {
					element := b.Element(e)
					for which, corners := range pieces {
						low := element[corners[0]]
						for _, k := range corners[1:] {
							low = min(low, element[k])
						}
						if !yield(low, piece{int32(i), int32(e), uint8(which)}) {
							return
						}
					}
				}
			}
		})

		var keys [][maxNodes]int32
		var order []int
		var set []piece
		for node := range nodes {
			bucket := lowest.at(node)
			keys, order = keys[:0], order[:0]
			for i, p := range bucket {
				b := &blocks[p.block]
				keys, order = append(keys, keyOf(b.Element(int(p.element)), piecesOf(b.Kind)[p.which])), append(order, i)
			}
			slices.SortFunc(order, func(i, j int) int { return cmp.Or(slices.Compare(keys[i][:], keys[j][:]), i-j) })
			for n, i := range order {
				set = append(set, bucket[i])
				if n+1 == len(order) || keys[order[n+1]] != keys[i] {
					if !yield(set) {
						return
					}
					set = set[:0]
				}
			}
		}
	}
}

// keyOf returns some nodes of an element, counted from 1, sorted and padded with 0.
func keyOf(element []int32, corners []int) (key [maxNodes]int32) {
	for i, k := range corners {
		key[i] = element[k] + 1
	}
	slices.Sort(key[:len(corners)])
	return key
}
