// Package element has the shape functions, quadrature rules and geometry of first-order
// finite elements, with nodes in Gmsh's order.
package element

import "github.com/trine-hpc/trine/internal/mesh"

// MaxNodes is the most that an element has.
const MaxNodes = 8

// A Vector has a zero for each axis that the space lacks.
type Vector = [3]float64

// A QuadraturePoint is a point of a reference element, with the shape functions there.
type QuadraturePoint struct {
	Weight      float64           // in a quadrature rule
	N           [MaxNodes]float64 // the shape functions
	derivatives [MaxNodes]Vector  // of those, along the reference axes
}

// A Reference is the unit simplex, or the cube from -1 to 1, of which elements are images.
type Reference struct {
	Dim, NumNodes int
	Simplex       bool
	// The quadrature rules. Coarse is for stiffness and constant loads. Fine is for varying loads
	// and error norms, and is exact to degree 4.
	Coarse, Fine []QuadraturePoint
	Centre       QuadraturePoint
	centroid     Vector
	corners      []QuadraturePoint
}

var references = map[mesh.Kind]*Reference{
	mesh.Point:         newCube(0),
	mesh.Line:          newCube(1),
	mesh.Quadrilateral: newCube(2),
	mesh.Hexahedron:    newCube(3),
	mesh.Triangle:      newSimplex(2, triangleRule()),
	mesh.Tetrahedron:   newSimplex(3, tetrahedronRule()),
}

// Of returns the reference element of a kind.
func Of(kind mesh.Kind) *Reference { return references[kind] }

var cubeCorners = [MaxNodes]Vector{{-1, -1, -1}, {1, -1, -1}, {1, 1, -1}, {-1, 1, -1}, {-1, -1, 1}, {1, -1, 1}, {1, 1, 1}, {-1, 1, 1}}

func newCube(dim int) *Reference {
	r := &Reference{Dim: dim, NumNodes: 1 << dim}
	r.Coarse, r.Fine = r.evaluateRule(tensorProduct(gauss2, dim)), r.evaluateRule(tensorProduct(gauss3, dim))
	r.Centre = r.evaluate(rulePoint{weight: float64(r.NumNodes)})
	for _, corner := range cubeCorners[:r.NumNodes] {
		r.corners = append(r.corners, r.evaluate(rulePoint{at: corner}))
	}
	return r
}

func newSimplex(dim int, fine []rulePoint) *Reference {
	r := &Reference{Dim: dim, NumNodes: dim + 1, Simplex: true}
	volume := 1.0
	for k := range dim {
		r.centroid[k] = 1 / float64(r.NumNodes)
		volume /= float64(k + 1)
	}
	r.Centre = r.evaluate(rulePoint{r.centroid, volume})
	r.Coarse, r.Fine = []QuadraturePoint{r.Centre}, r.evaluateRule(fine)
	return r
}

func (r *Reference) evaluateRule(rule []rulePoint) (points []QuadraturePoint) {
	for _, s := range rule {
		points = append(points, r.evaluate(s))
	}
	return points
}

func (r *Reference) evaluate(where rulePoint) QuadraturePoint {
	s := QuadraturePoint{Weight: where.weight}
	if r.Simplex {
		s.N[0] = 1
		for k, x := range where.at[:r.Dim] {
			s.N[0] -= x
			s.N[k+1] = x
			s.derivatives[0][k], s.derivatives[k+1][k] = -1, 1
		}
		return s
	}
	for a, corner := range cubeCorners[:r.NumNodes] {
		f := Vector{1, 1, 1}
		for k := range r.Dim {
			f[k] = (1 + corner[k]*where.at[k]) / 2
		}
		s.N[a] = f[0] * f[1] * f[2]
		for k := range r.Dim {
			s.derivatives[a][k] = corner[k] / 2 * f[(k+1)%3] * f[(k+2)%3]
		}
	}
	return s
}
