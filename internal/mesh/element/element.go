// Package element has the shape functions, quadrature rules and geometry of first-order
// finite elements, with nodes in Gmsh's order.
package element

import "github.com/trine-hpc/trine/internal/mesh"

// MaxNodes is the most that an element has.
const MaxNodes = 8

// A Vector has a zero for each axis that the space lacks.
type Vector = [3]float64

// A Sample is the shape functions at one place of a reference element.
type Sample struct {
	Weight float64 // in a quadrature rule
	N      [MaxNodes]float64
	slopes [MaxNodes]Vector
}

// A Reference is the unit simplex, or the cube from -1 to 1, of which elements are images.
type Reference struct {
	Dim, Nodes int
	Simplex    bool
	// Facets has the nodes of each side, ordered to face outward. Only cells have them.
	Facets [][]int
	// Coarse integrates stiffness, and Fine loads and errors: to degree 4 at least.
	Coarse, Fine []Sample
	Centre       Sample
	middle       Vector
	corners      []Sample
}

var references = map[mesh.Kind]*Reference{
	mesh.Point:         newCube(0, nil),
	mesh.Line:          newCube(1, nil),
	mesh.Quadrilateral: newCube(2, [][]int{{0, 1}, {1, 2}, {2, 3}, {3, 0}}),
	mesh.Hexahedron:    newCube(3, [][]int{{0, 3, 2, 1}, {4, 5, 6, 7}, {0, 1, 5, 4}, {1, 2, 6, 5}, {2, 3, 7, 6}, {3, 0, 4, 7}}),
	mesh.Triangle:      newSimplex(2, [][]int{{0, 1}, {1, 2}, {2, 0}}, triangleRule()),
	mesh.Tetrahedron:   newSimplex(3, [][]int{{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {2, 0, 3}}, tetrahedronRule()),
}

// Of returns the reference element of a kind.
func Of(kind mesh.Kind) *Reference { return references[kind] }

var cubeCorners = [MaxNodes]Vector{{-1, -1, -1}, {1, -1, -1}, {1, 1, -1}, {-1, 1, -1}, {-1, -1, 1}, {1, -1, 1}, {1, 1, 1}, {-1, 1, 1}}

func newCube(dim int, facets [][]int) *Reference {
	r := &Reference{Dim: dim, Nodes: 1 << dim, Facets: facets}
	r.Coarse, r.Fine = r.samples(product(gauss2, dim)), r.samples(product(gauss3, dim))
	r.Centre = r.sample(site{weight: float64(r.Nodes)})
	for _, corner := range cubeCorners[:r.Nodes] {
		r.corners = append(r.corners, r.sample(site{at: corner}))
	}
	return r
}

func newSimplex(dim int, facets [][]int, fine []site) *Reference {
	r := &Reference{Dim: dim, Nodes: dim + 1, Simplex: true, Facets: facets}
	volume := 1.0
	for k := range dim {
		r.middle[k], volume = 1/float64(r.Nodes), volume/float64(k+1)
	}
	r.Centre = r.sample(site{r.middle, volume})
	r.Coarse, r.Fine = []Sample{r.Centre}, r.samples(fine)
	return r
}

func (r *Reference) samples(rule []site) (samples []Sample) {
	for _, s := range rule {
		samples = append(samples, r.sample(s))
	}
	return samples
}

func (r *Reference) sample(where site) Sample {
	s := Sample{Weight: where.weight}
	if r.Simplex {
		s.N[0] = 1
		for k, x := range where.at[:r.Dim] {
			s.N[0], s.N[k+1] = s.N[0]-x, x
			s.slopes[0][k], s.slopes[k+1][k] = -1, 1
		}
		return s
	}
	for a, corner := range cubeCorners[:r.Nodes] {
		f := Vector{1, 1, 1}
		for k := range r.Dim {
			f[k] = (1 + corner[k]*where.at[k]) / 2
		}
		s.N[a] = f[0] * f[1] * f[2]
		for k := range r.Dim {
			s.slopes[a][k] = corner[k] / 2 * f[(k+1)%3] * f[(k+2)%3]
		}
	}
	return s
}
