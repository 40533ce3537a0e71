package mesh

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// Bounds returns the least and the greatest coordinates.
func (m *Mesh) Bounds() (low, high [3]float64) {
	low, high = m.Node(0), m.Node(0)
	for i, x := range m.Coords {
		low[i%3], high[i%3] = min(low[i%3], x), max(high[i%3], x)
	}
	return low, high
}

// Plane returns orthonormal vectors that span the plane of a 2-D mesh. If one
// coordinate is constant, they are the other two axes, in order. It reports false if
// the mesh is solid, or leaves every plane by more than about a millionth of its size.
func (m *Mesh) Plane() (u, v [3]float64, ok bool) {
	if m.Dim != 2 {
		return u, v, false
	}
	low, high := m.Bounds()
	size := max(high[0]-low[0], high[1]-low[1], high[2]-low[2])
	tolerance := 1e-6 * size
	thinnest := 2
	for axis := range 2 {
		if high[axis]-low[axis] < high[thinnest]-low[thinnest] {
			thinnest = axis
		}
	}
	if high[thinnest]-low[thinnest] <= tolerance {
		axes := [3][2]int{{1, 2}, {0, 2}, {0, 1}}[thinnest]
		u[axes[0]], v[axes[1]] = 1, 1
		return u, v, true
	}

	// Each direction points to the node that is farthest from the span of those before.
	var basis []r3.Vec
	for {
		var farthest r3.Vec
		for i := range int32(m.NumNodes()) {
			d := r3.Scale(1/size, r3.Sub(vec(m.Node(i)), vec(m.Node(0))))
			for _, b := range basis {
				d = r3.Sub(d, r3.Scale(r3.Dot(d, b), b))
			}
			if r3.Norm2(d) > r3.Norm2(farthest) {
				farthest = d
			}
		}
		if len(basis) == 2 {
			a, b := basis[0], basis[1]
			return [3]float64{a.X, a.Y, a.Z}, [3]float64{b.X, b.Y, b.Z}, r3.Norm(farthest)*size <= tolerance
		}
		if basis = append(basis, r3.Unit(farthest)); math.IsNaN(basis[len(basis)-1].X) {
			return u, v, false // all nodes are on a line
		}
	}
}

func vec(p [3]float64) r3.Vec { return r3.Vec{X: p[0], Y: p[1], Z: p[2]} }
