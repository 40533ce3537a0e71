package mesh

// A Kind is the shape of a first-order element.
type Kind uint8

// Nodes are in Gmsh's order, which for these kinds is also VTK's: counterclockwise
// round a face, and in a hexahedron the bottom face and then the nodes above those.
const (
	Point Kind = iota
	Line
	Triangle
	Quadrilateral
	Tetrahedron
	Hexahedron
)

const maxNodes = 8 // of an element

var kinds = [...]struct {
	one, many  string
	dim, nodes int
	facet      Kind
	facets     [][]int
}{
	Point:         {"point", "points", 0, 1, Point, nil},
	Line:          {"line", "lines", 1, 2, Point, [][]int{{0}, {1}}},
	Triangle:      {"triangle", "triangles", 2, 3, Line, [][]int{{0, 1}, {1, 2}, {2, 0}}},
	Quadrilateral: {"quadrilateral", "quadrilaterals", 2, 4, Line, [][]int{{0, 1}, {1, 2}, {2, 3}, {3, 0}}},
	Tetrahedron:   {"tetrahedron", "tetrahedra", 3, 4, Triangle, [][]int{{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}}},
	Hexahedron: {"hexahedron", "hexahedra", 3, 8, Quadrilateral,
		[][]int{{0, 3, 2, 1}, {0, 1, 5, 4}, {0, 4, 7, 3}, {1, 2, 6, 5}, {2, 3, 7, 6}, {4, 5, 6, 7}}},
}

// Dim returns the element's own dimension, from 0 to 3.
func (k Kind) Dim() int { return kinds[k].dim }

// Nodes returns the number of nodes in an element.
func (k Kind) Nodes() int { return kinds[k].nodes }

func (k Kind) String() string { return kinds[k].one }

// Plural returns a name such as "tetrahedra".
func (k Kind) Plural() string { return kinds[k].many }

// Facets returns the corners of each facet, in an order that faces out of a positively oriented element.
func (k Kind) Facets() [][]int { return kinds[k].facets }
