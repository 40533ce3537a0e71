package index

// A Batch makes many overlaps in few allocations.
type Batch struct {
	overlaps   []Overlap
	groups     []group
	used, held int // of overlaps and of groups
	left       int
	work, rest Overlap
}

// NewBatch returns a batch for at most n calls of Intersect.
func NewBatch(n int) *Batch { return &Batch{left: n} }

// Intersect is [Intersect].
func (b *Batch) Intersect(src, dst Set) *Overlap {
	if b.left--; !b.work.intersect(&src, &dst, &b.rest) {
		return nil
	}
	// Slabs start small, since most plans are, and grow fast to spare the collector.
	if b.used == len(b.overlaps) {
		b.overlaps, b.used = make([]Overlap, min(16*b.used, b.left)+1), 0
	}
	n := len(b.work.groups)
	if b.held+n > len(b.groups) {
		b.groups, b.held = make([]group, max(n, len(b.overlaps)-b.used)), 0
	}
	o := &b.overlaps[b.used]
	o.groups, o.period, o.total = b.groups[b.held:][:n:n], b.work.period, b.work.total
	copy(o.groups, b.work.groups)
	b.used, b.held = b.used+1, b.held+n
	return o
}
