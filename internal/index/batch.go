package index

// A Batch makes many overlaps in few allocations. The zero value is ready to use.
type Batch struct {
	overlaps   []Overlap
	groups     []group
	work, rest Overlap
}

// Intersect is [Intersect].
func (b *Batch) Intersect(src, dst Set) *Overlap {
	if !b.work.intersect(src, dst, &b.rest) {
		return nil
	}
	o := &carve(&b.overlaps, 1)[0]
	*o = Overlap{carve(&b.groups, len(b.work.groups)), b.work.period, b.work.total}
	copy(o.groups, b.work.groups)
	return o
}

// carve takes n items from a slab. Slabs start small, since most plans are.
func carve[T any](slab *[]T, n int) []T {
	const largest = 4096
	if cap(*slab)-len(*slab) < n {
		*slab = make([]T, 0, max(n, min(2*cap(*slab), largest)))
	}
	used := len(*slab)
	*slab = (*slab)[:used+n]
	return (*slab)[used : used+n : used+n]
}
