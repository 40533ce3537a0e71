package mesh

// Buckets holds items sorted by a small number, and otherwise in their original order.
type Buckets[T any] struct {
	start []int
	items []T
}

// BucketSort is a counting sort. It calls all twice, to count and to fill, and all must put the same items each time.
func BucketSort[T any](count int, all func(put func(bucket int32, item T))) Buckets[T] {
	start := make([]int, count+2)
	all(func(bucket int32, _ T) { start[bucket+2]++ })
	for i := 1; i < len(start); i++ {
		start[i] += start[i-1]
	}
	items := make([]T, start[count+1])
	all(func(bucket int32, item T) {
		items[start[bucket+1]] = item
		start[bucket+1]++
	})
	return Buckets[T]{start, items}
}

// Members sorts indices by their labels, which are below count. It leaves out those whose label is negative.
func Members(count int, labels []int32) Buckets[int32] {
	return BucketSort(count, func(put func(label, index int32)) {
		for i, label := range labels {
			if label >= 0 {
				put(label, int32(i))
			}
		}
	})
}

// At returns the items of a bucket, without copying them.
func (b Buckets[T]) At(bucket int) []T { return b.items[b.start[bucket]:b.start[bucket+1]] }
