package kernel

import "unsafe"

const (
	band       = 64 // lines that stay in the first-level cache while their elements are used up
	aheadBytes = 4 << 10
)

// A Loop is so many steps, of so many bytes in the target and in the source.
type Loop struct{ Count, Dst, Src int }

func (l Loop) step() line { return line{l.Dst, l.Src} }

// Rectangle copies the elements that two loops reach. It is for a tile, and does not cut it up.
func (c *Copier) Rectangle(dst, src unsafe.Pointer, a, b Loop, size int, stream bool) {
	if a.Count == 0 || b.Count == 0 {
		return
	}
	if b.Count > 1 && (b.Dst == size || a.Count == 1) {
		a, b = b, a
	}
	switch side := cacheLine / size; {
	case a.Dst == size && a.Src == size:
		c.rows(dst, src, a.Count*size, b, stream)
	case a.Dst == size && b.Src == size && c.avx2() && fitsVectors(size) && min(a.Count, b.Count) >= side:
		c.turn(dst, src, a, b, size, stream)
	default:
		c.elements(dst, src, a, b, size)
	}
}

// rows copies runs in groups, each of which fetches the next.
func (c *Copier) rows(dst, src unsafe.Pointer, bytes int, across Loop, stream bool) {
	group, step := max(aheadBytes/bytes, 1), across.step()
	groups, s := across.Count/group, [1]strip{{bytes: bytes, count: group, step: step, fetchAhead: true}}
	c.lines = c.lines[:0]
	for k := range groups {
		c.lines = append(c.lines, line{}.plus(k*group, step))
	}
	if groups > 0 {
		c.copyLines(dst, src, c.lines, s[:], stream)
	}
	if s[0].count = across.Count % group; s[0].count > 0 {
		c.lines = append(c.lines[:0], line{}.plus(groups*group, step))
		c.copyLines(dst, src, c.lines, s[:], stream)
	}
}

// turn is [Copier.Rectangle] where the target runs along a and the source along b, for a cache line or more.
func (c *Copier) turn(dst, src unsafe.Pointer, a, b Loop, size int, stream bool) {
	side := cacheLine / size
	// squares does m by n of them, from element i of a and j of b.
	squares := func(i, m, j, n int) {
		inner, outer := Loop{m, cacheLine, side * a.Src}, Loop{n, side * b.Dst, cacheLine}
		if n <= m {
			inner, outer = outer, inner
		}
		to, ahead := unsafe.Add(dst, i*size+j*b.Dst), max(aheadBytes/(inner.Count*side*cacheLine), 1)*outer.Src
		turnAVX2(to, unsafe.Add(src, i*a.Src+j*size), line{b.Dst, a.Src}, inner, outer, ahead, size, stream && (int(uintptr(to))|b.Dst)%cacheLine == 0)
	}
	// The squares at a ragged edge overlap those before them.
	for _, along := range [][2]int{{0, a.Count / side}, {a.Count - side, min(a.Count%side, 1)}} {
		for _, across := range [][2]int{{0, b.Count / side}, {b.Count - side, min(b.Count%side, 1)}} {
			if along[1] > 0 && across[1] > 0 {
				squares(along[0], along[1], across[0], across[1])
			}
		}
	}
}

// elements is [Copier.Rectangle] as strips of single elements.
func (c *Copier) elements(dst, src unsafe.Pointer, along, across Loop, size int) {
	if along.Count < min(across.Count, band) {
		across, along = along, across
	}
	c.lines = c.lines[:0]
	for k := range across.Count {
		c.lines = append(c.lines, line{}.plus(k, across.step()))
	}
	for k := 0; k < along.Count; k += band {
		s := [1]strip{{line: line{}.plus(k, along.step()), bytes: size, count: min(band, along.Count-k), step: along.step()}}
		c.copyLines(dst, src, c.lines, s[:], false)
	}
}
