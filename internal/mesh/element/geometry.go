package element

import (
	"errors"
	"math"
	"slices"
)

// An Element is a reference element placed in space. A cell of two dimensions must lie at z = 0.
type Element struct {
	*Reference
	origin  Vector
	offsets [MaxNodes]Vector // of the nodes from origin, so that a distant mesh loses no digits
}

// Place moves e to some nodes, of which coords has x, y and z in turn.
func (e *Element) Place(coords []float64, nodes []int32) {
	e.origin = Vector(coords[3*int(nodes[0]):])
	for a, node := range nodes {
		x := coords[3*int(node):][:3]
		e.offsets[a] = Vector{x[0] - e.origin[0], x[1] - e.origin[1], x[2] - e.origin[2]}
	}
}

// Position returns where a quadrature point lies.
func (e *Element) Position(s *QuadraturePoint) Vector {
	p := e.offset(s)
	return Vector{e.origin[0] + p[0], e.origin[1] + p[1], e.origin[2] + p[2]}
}

func (e *Element) offset(s *QuadraturePoint) Vector {
	var x, y, z float64
	for a := 1; a < e.NumNodes; a++ {
		n, p := s.N[a], &e.offsets[a]
		x, y, z = x+n*p[0], y+n*p[1], z+n*p[2]
	}
	return Vector{x, y, z}
}

// tangents returns the derivatives of position along the reference axes, and ẑ for any that are lacking.
func (e *Element) tangents(s *QuadraturePoint) [3]Vector {
	t := [3]Vector{{2: 1}, {2: 1}, {2: 1}}
	for k := range e.Dim {
		var x, y, z float64
		for a := 1; a < e.NumNodes; a++ {
			n, p := s.derivatives[a][k], &e.offsets[a]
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

// Sub returns a minus b.
func Sub(a, b Vector) Vector { return Vector{a[0] - b[0], a[1] - b[1], a[2] - b[2]} }

// Scale returns a times v.
func Scale(a float64, v Vector) Vector { return Vector{a * v[0], a * v[1], a * v[2]} }

// Norm returns the length.
func Norm(a Vector) float64 { return math.Sqrt(Dot(a, a)) }

func (e *Element) determinant(s *QuadraturePoint) float64 {
	t := e.tangents(s)
	return Dot(t[0], Cross(t[1], t[2]))
}

// Measure returns the length, area or volume that a quadrature point stands for, and 1 if the element is a point.
func (e *Element) Measure(s *QuadraturePoint) float64 {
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
func (e *Element) Normal(s *QuadraturePoint) Vector {
	t := e.tangents(s)
	return Scale(s.Weight, Cross(t[0], t[1]))
}

// adjugate returns the inverse of a cell's Jacobian times its determinant, and the determinant.
func (e *Element) adjugate(s *QuadraturePoint) (rows [3]Vector, determinant float64) {
	t := e.tangents(s)
	rows = [3]Vector{Cross(t[1], t[2]), Cross(t[2], t[0]), Cross(t[0], t[1])}
	return rows, Dot(t[0], rows[0])
}

// Gradients sets g to those of a cell's shape functions, and returns the point's Measure.
func (e *Element) Gradients(s *QuadraturePoint, g *[MaxNodes]Vector) float64 {
	rows, determinant := e.adjugate(s)
	scale := 1 / determinant
	for a := range e.NumNodes {
		u, v, w := scale*s.derivatives[a][0], scale*s.derivatives[a][1], scale*s.derivatives[a][2]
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

// Reversed reports whether a cell is negatively oriented. It fails for a degenerate or tangled cell.
func (e *Element) Reversed() (bool, error) {
	size := 0.0
	for a, p := range e.offsets[:e.NumNodes] {
		if slices.Contains(e.offsets[:a], p) {
			return false, errRepeats
		}
		size = max(size, Dot(p, p))
	}
	size = math.Sqrt(size)
	// A determinant below this could come from the rounding of the coordinates alone.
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
	if e.Dim == 3 && !e.Simplex { // only a hexahedron's determinant can change sign between its corners
		for i := range e.Coarse {
			if sign*e.determinant(&e.Coarse[i]) <= 0 {
				return false, errTangled
			}
		}
	}
	return centre < 0, nil
}

// Locate returns the shape functions of a cell at a position, if the cell contains it.
func (e *Element) Locate(position Vector) (s QuadraturePoint, inside bool) {
	const tolerance = 1e-7
	for i := range position {
		position[i] -= e.origin[i]
		low, high := 0.0, 0.0
		for _, p := range e.offsets[:e.NumNodes] {
			low, high = min(low, p[i]), max(high, p[i])
		}
		if margin := tolerance * (high - low); !(position[i] >= low-margin && position[i] <= high+margin) {
			return s, false
		}
	}
	at := e.centroid
	for range 50 { // Newton's method
		s = e.evaluate(rulePoint{at: at})
		residual := Sub(position, e.offset(&s))
		rows, determinant := e.adjugate(&s)
		moved := 0.0
		for k := range e.Dim {
			step := Dot(rows[k], residual) / determinant
			at[k] += step
			moved += math.Abs(step)
		}
		if moved < tolerance {
			s = e.evaluate(rulePoint{at: at})
			return s, slices.Min(s.N[:e.NumNodes]) >= -tolerance
		}
	}
	return s, false
}
