package contact

import (
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/mesh/element"
)

type vector = element.Vector

func lerp(a, b vector, t float64) vector {
	return vector{a[0] + t*(b[0]-a[0]), a[1] + t*(b[1]-a[1]), a[2] + t*(b[2]-a[2])}
}

func mean(points []vector) vector {
	centre := points[0]
	for i, p := range points[1:] {
		centre = lerp(centre, p, 1/float64(i+2))
	}
	return centre
}

func unit(a vector) vector { return element.Scale(1/element.Norm(a), a) }

// A plane has a normal of unit length.
type plane struct{ point, normal vector }

func (p *plane) signedDistance(q vector) float64 {
	return element.Dot(element.Sub(q, p.point), p.normal)
}

// distanceRange returns the least and the greatest signed distance of some points.
func (p *plane) distanceRange(points []vector) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, q := range points {
		h := p.signedDistance(q)
		low, high = min(low, h), max(high, h)
	}
	return low, high
}

// clip appends the part of a convex polygon, or of a line, that is on or above the plane.
func (p *plane) clip(kept, polygon []vector) []vector {
	for i, a := range polygon {
		b := polygon[(i+1)%len(polygon)]
		heightA, heightB := p.signedDistance(a), p.signedDistance(b)
		if heightA >= 0 {
			kept = append(kept, a)
		}
		if (heightA >= 0) != (heightB >= 0) {
			kept = append(kept, lerp(a, b, heightA/(heightA-heightB)))
		}
	}
	return kept
}

// A simplex is a line in the plane z = 0, or a triangle.
type simplex struct {
	points [3]vector
	count  int
}

func (s *simplex) corners() []vector { return s.points[:s.count] }

// appendSimplices splits a facet into simplices. A quadrilateral may be warped, and is cut round its centre,
// since a diagonal could make the two sides of a thin shell cross.
func appendSimplices(list []simplex, corners []vector) []simplex {
	if len(corners) < 4 {
		s := simplex{count: len(corners)}
		copy(s.points[:], corners)
		return append(list, s)
	}
	centre := mean(corners)
	for i, p := range corners {
		list = append(list, simplex{[3]vector{p, corners[(i+1)%4], centre}, 3})
	}
	return list
}

// A face is a simplex shrunk by a narrow border, so that it does not intersect its neighbours.
type face struct {
	plane
	sides     [3]plane // they face inward
	count     int
	tolerance float64 // the widest gap that counts as none
}

const (
	border = 0.1 // of the way from the corners to the centre
	// A gap must be this small relative to a face's width, or a sharp notch would count as closed.
	gapPerWidth = 1e-5
)

func newFace(s *simplex, tolerance float64) face {
	corners := s.corners()
	centre, along := mean(corners), element.Sub(corners[1], corners[0])
	f := face{count: s.count}
	var width float64
	if s.count == 2 {
		width, f.plane = element.Norm(along), plane{centre, unit(vector{along[1], -along[0]})}
		for i, p := range corners {
			f.sides[i] = plane{lerp(p, centre, border), unit(element.Sub(centre, p))}
		}
	} else {
		width, f.plane = math.Inf(1), plane{centre, unit(element.Cross(along, element.Sub(corners[2], corners[0])))}
		for i, p := range corners {
			f.sides[i] = plane{lerp(p, centre, border), unit(element.Cross(f.normal, element.Sub(corners[(i+1)%3], p)))}
			width = min(width, element.Dot(element.Sub(corners[(i+2)%3], p), f.sides[i].normal))
		}
	}
	f.tolerance = min(tolerance, gapPerWidth*width)
	return f
}

// clearOf is a quick test that a convex shape misses the face. If it returns false, the shape may still miss it.
func (f *face) clearOf(corners []vector) bool {
	low, high := f.distanceRange(corners)
	near := low <= f.tolerance && high >= -f.tolerance // false too for a face with no area
	return !near || slices.ContainsFunc(f.sides[:f.count], func(side plane) bool {
		_, high := side.distanceRange(corners)
		return high < 0
	})
}

// intersects reports whether a simplex lies flat against the face, or passes through it, and about where.
func (f *face) intersects(s *simplex) (at vector, found bool) {
	var buffer [2][8]vector
	over := s.corners()
	for i := range f.count {
		if over = f.sides[i].clip(buffer[i%2][:0], over); len(over) == 0 {
			return at, false
		}
	}
	low, high := f.distanceRange(over)
	above, below := high > f.tolerance, low < -f.tolerance
	return mean(over), above == below
}
