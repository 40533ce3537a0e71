package contact

// A box has its sides along the axes.
type box struct{ low, high vector }

func boxOf(points ...vector) box {
	b := box{points[0], points[0]}
	for _, p := range points[1:] {
		b = b.union(box{p, p})
	}
	return b
}

func (b box) union(c box) box {
	for k := range b.low {
		b.low[k], b.high[k] = min(b.low[k], c.low[k]), max(b.high[k], c.high[k])
	}
	return b
}

func (b box) expanded(margin float64) box {
	for k := range b.low {
		b.low[k], b.high[k] = b.low[k]-margin, b.high[k]+margin
	}
	return b
}

func (b *box) intersects(c *box) bool {
	for k := range b.low {
		if b.low[k] > c.high[k] || c.low[k] > b.high[k] {
			return false
		}
	}
	return true
}

func (b *box) centre() vector { return lerp(b.low, b.high, 0.5) }

// An item is the bounding box of a facet or a point, and the number of that.
type item struct {
	box
	number int
}

// A tree is a bounding volume hierarchy.
type tree struct {
	box
	items       []item // of a leaf
	left, right *tree
}

const leafItems = 8

// newTree reorders the items, of which there must be some.
func newTree(items []item) *tree {
	t, centres := &tree{box: items[0].box}, boxOf(items[0].centre())
	for i := range items {
		t.box, centres = t.union(items[i].box), centres.union(boxOf(items[i].centre()))
	}
	if len(items) <= leafItems {
		t.items = items
		return t
	}
	axis, extent := 0, minus(centres.high, centres.low)
	for k := range extent {
		if extent[k] > extent[axis] {
			axis = k
		}
	}
	middle, below := centres.centre()[axis], 0
	for i := range items {
		if items[i].centre()[axis] < middle {
			items[i], items[below] = items[below], items[i]
			below++
		}
	}
	if below == 0 || below == len(items) { // all have one centre
		below = len(items) / 2
	}
	t.left, t.right = newTree(items[:below]), newTree(items[below:])
	return t
}

// find returns the number of the first item that intersects a box and for which accept is true.
func (t *tree) find(b *box, accept func(number int) bool) (number int, found bool) {
	if !t.intersects(b) {
		return 0, false
	}
	if t.left != nil {
		if number, found = t.left.find(b, accept); found {
			return number, true
		}
		return t.right.find(b, accept)
	}
	for i := range t.items {
		if it := &t.items[i]; it.intersects(b) && accept(it.number) {
			return it.number, true
		}
	}
	return 0, false
}
