package mesh

import "iter"

// Buckets holds items sorted by a small number, and otherwise in their original order.
type Buckets[T any] struct {
	start []int
	items []T
}

// BucketSort is a counting sort. It runs through all twice, to count and to fill.
func BucketSort[T any](count int, all iter.Seq2[int32, T]) Buckets[T] {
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
	return Buckets[T]{start, items}
}

// At returns the items of a bucket, without copying them.
func (b Buckets[T]) At(bucket int) []T { return b.items[b.start[bucket]:b.start[bucket+1]] }
