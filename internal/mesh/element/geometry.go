package element

import (
	"errors"
	"math"
	"slices"
)

// An Element is a reference element placed in space. A cell of two dimensions must lie at z = 0.
type Element struct {
	*Reference
	origin Vector
	nodes  [MaxNodes]Vector // from origin, so that a distant mesh loses no digits
}

// Place moves e to some nodes, of which coords has x, y and z in turn.
func (e *Element) Place(coords []float64, nodes []int32) {
	e.origin = Vector(coords[3*int(nodes[0]):])
	for a, node := range nodes {
		x := coords[3*int(node):][:3]
		e.nodes[a] = Vector{x[0] - e.origin[0], x[1] - e.origin[1], x[2] - e.origin[2]}
	}
}

// Position returns where a sample lies.
func (e *Element) Position(s *Sample) Vector {
	p := e.offset(s)
	return Vector{e.origin[0] + p[0], e.origin[1] + p[1], e.origin[2] + p[2]}
}

func (e *Element) offset(s *Sample) Vector {
	var x, y, z float64
	for a := 1; a < e.Nodes; a++ {
		n, p := s.N[a], &e.nodes[a]
		x, y, z = x+n*p[0], y+n*p[1], z+n*p[2]
	}
	return Vector{x, y, z}
}

// tangents returns the derivatives of position along the reference axes, and ẑ for any that are lacking.
func (e *Element) tangents(s *Sample) [3]Vector {
	t := [3]Vector{{2: 1}, {2: 1}, {2: 1}}
	for k := range e.Dim {
		var x, y, z float64
		for a := 1; a < e.Nodes; a++ {
			n, p := s.slopes[a][k], &e.nodes[a]
			x, y, z = x+n*p[0], y+n*p[1], z+n*p[2]
		}
		t[k] = Vector{x, y, z}
	}
	return t
}

// Dot returns the scalar product.
func Dot(a, b Vector) float64 { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] }

// Cross returns the vector product.
func Cross(a, b Vector) Vector {
	return Vector{a[1]*b[2] - a[2]*b[1], a[2]*b[0] - a[0]*b[2], a[0]*b[1] - a[1]*b[0]}
}

// Norm returns the length.
func Norm(a Vector) float64 { return math.Sqrt(Dot(a, a)) }

func (e *Element) determinant(s *Sample) float64 {
	t := e.tangents(s)
	return Dot(t[0], Cross(t[1], t[2]))
}

// Measure returns the length, area or volume that a sample stands for, and 1 for a point.
func (e *Element) Measure(s *Sample) float64 {
	switch e.Dim {
	case 0:
		return 1
	case 1:
		return s.Weight * Norm(e.tangents(s)[0])
	case 2:
		return Norm(e.Normal(s))
	}
	return s.Weight * math.Abs(e.determinant(s))
}

// Normal returns, for a facet, the outward vector whose length is its Measure.
func (e *Element) Normal(s *Sample) Vector {
	t := e.tangents(s)
	n := Cross(t[0], t[1])
	return Vector{s.Weight * n[0], s.Weight * n[1], s.Weight * n[2]}
}

// inverse returns the gradients of a cell's reference coordinates, each times the determinant.
func (e *Element) inverse(s *Sample) (rows [3]Vector, determinant float64) {
	t := e.tangents(s)
	rows = [3]Vector{Cross(t[1], t[2]), Cross(t[2], t[0]), Cross(t[0], t[1])}
	return rows, Dot(t[0], rows[0])
}

// Gradients sets g to those of a cell's shape functions, and returns the sample's Measure.
func (e *Element) Gradients(s *Sample, g *[MaxNodes]Vector) float64 {
	rows, determinant := e.inverse(s)
	scale := 1 / determinant
	for a := range e.Nodes {
		u, v, w := scale*s.slopes[a][0], scale*s.slopes[a][1], scale*s.slopes[a][2]
		for i := range 3 {
			g[a][i] = u*rows[0][i] + v*rows[1][i] + w*rows[2][i]
		}
	}
	return s.Weight * math.Abs(determinant)
}

// What can be wrong with a cell. Each follows its name in a sentence.
var (
	errRepeats = errors.New("is degenerate: two of its corners are at one place")
	errFlat    = errors.New("is degenerate: it is flat")
	errTangled = errors.New("is tangled: it is concave or twisted, or its nodes are out of order")
)

// Reversed reports whether a cell is the mirror image of a usual one, unless it is unfit for use.
func (e *Element) Reversed() (bool, error) {
	size := 0.0
	for a, p := range e.nodes[:e.Nodes] {
		if slices.Contains(e.nodes[:a], p) {
			return false, errRepeats
		}
		size = max(size, Dot(p, p))
	}
	size = math.Sqrt(size)
	// No thickness counts that rounding the coordinates could have made.
	noise := (1e-13*size + 1e-15*Norm(e.origin)) * size
	if e.Dim == 3 {
		noise *= size
	}
	centre := e.determinant(&e.Centre)
	sign := math.Copysign(1, centre)
	for i := range e.corners {
		// A straight angle does no harm, and recombined meshes have them.
		if sign*e.determinant(&e.corners[i]) < -noise-1e-6*math.Abs(centre) {
			return false, errTangled
		}
	}
	if !(math.Abs(centre) > noise) {
		return false, errFlat
	}
	if e.Dim == 3 && !e.Simplex { // only here do the corners not settle it
		for i := range e.Coarse {
			if sign*e.determinant(&e.Coarse[i]) <= 0 {
				return false, errTangled
			}
		}
	}
	return centre < 0, nil
}

// Locate returns the shape functions of a cell at a position, if it holds that.
func (e *Element) Locate(position Vector) (s Sample, inside bool) {
	const slack = 1e-7
	for i := range position {
		position[i] -= e.origin[i]
		low, high := 0.0, 0.0
		for _, p := range e.nodes[:e.Nodes] {
			low, high = min(low, p[i]), max(high, p[i])
		}
		if margin := slack * (high - low); !(position[i] >= low-margin && position[i] <= high+margin) {
			return s, false
		}
	}
	at := e.middle
	for range 50 { // of Newton's steps
		s = e.sample(site{at: at})
		miss := e.offset(&s)
		for i := range miss {
			miss[i] = position[i] - miss[i]
		}
		rows, determinant := e.inverse(&s)
		moved := 0.0
		for k := range e.Dim {
			step := Dot(rows[k], miss) / determinant
			at[k], moved = at[k]+step, moved+math.Abs(step)
		}
		if moved < slack {
			s = e.sample(site{at: at})
			return s, slices.Min(s.N[:e.Nodes]) >= -slack
		}
	}
	return s, false
}
