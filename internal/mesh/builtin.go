package mesh

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/memory/shm"
)

// A Grid describes a structured mesh of a box that has a corner at the origin. Its groups are
// the sides, two for each axis, and then the domain. Nodes and cells are numbered with x varying fastest.
type Grid struct {
	name   string
	kind   Kind
	cells  [3]int     // along each axis; 0 for z in 2-D
	extent [3]float64 // likewise
}

var sideNames = [4][]string{
	2: {"left", "right", "bottom", "top"},
	3: {"left", "right", "front", "back", "bottom", "top"},
}

// The cells that fill one square or cube of a grid, all positively oriented. Bit a
// of a corner is its coordinate along axis a. The tetrahedra all hold the main
// diagonal, so the cuts of neighbouring cubes meet.
var tilings = [len(kinds)]struct {
	suffix string
	cells  [][]int
}{
	Triangle:      {":tri", [][]int{{0, 1, 3}, {0, 3, 2}}},
	Quadrilateral: {"", [][]int{{0, 1, 3, 2}}},
	Tetrahedron:   {":tet", [][]int{{0, 1, 3, 7}, {0, 3, 2, 7}, {0, 2, 6, 7}, {0, 6, 4, 7}, {0, 4, 5, 7}, {0, 5, 1, 7}}},
	Hexahedron:    {"", [][]int{{0, 1, 3, 2, 4, 5, 7, 6}}},
}

var builtinKinds = map[string]Kind{
	"square:": Quadrilateral, "square:quad": Quadrilateral, "square:tri": Triangle,
	"cube:": Hexahedron, "cube:hex": Hexahedron, "cube:tet": Tetrahedron,
}

// isBuiltin reports whether spec stands for a built-in mesh and not for a path.
func isBuiltin(spec string) bool {
	shape, _, ok := strings.Cut(strings.ToLower(spec), ":")
	return ok && (shape == "square" || shape == "cube")
}

// Builtin returns the grid of square:N, square:N:tri, cube:N or cube:N:tet.
func Builtin(spec string) (Grid, error) {
	shape, rest, _ := strings.Cut(strings.ToLower(spec), ":")
	size, suffix, _ := strings.Cut(rest, ":")
	kind, known := builtinKinds[shape+":"+suffix]
	n, err := strconv.Atoi(size)
	if !known || err != nil {
		return Grid{}, fmt.Errorf("%q is not a built-in mesh; write square:N, square:N:tri, cube:N or cube:N:tet, "+
			"with N cells along a side", human.Abridge(spec))
	}
	g := Grid{name: fmt.Sprintf("%s:%d%s", shape, n, tilings[kind].suffix), kind: kind}
	if n < 1 {
		return Grid{}, fmt.Errorf("%s: a side needs at least 1 cell", g.name)
	}
	for axis := range kind.Dim() {
		g.cells[axis], g.extent[axis] = n, 1
	}
	return g.withinLimit()
}

// Box returns a grid of quadrilaterals or hexahedra, with a size and a number of cells for each axis.
func Box(size []float64, cells []int) (Grid, error) {
	dim := len(size)
	if dim != len(cells) || dim < 2 || dim > 3 {
		return Grid{}, fmt.Errorf("there are %d sizes and %d numbers of cells; give 2 of each, or 3", dim, len(cells))
	}
	g := Grid{name: "box " + human.Shape(cells), kind: Quadrilateral}
	if dim == 3 {
		g.kind = Hexahedron
	}
	for axis, n := range cells {
		if n < 1 || !(size[axis] > 0) || math.IsInf(size[axis], 1) {
			return Grid{}, fmt.Errorf("axis %d has size %v and %d cells; both must be positive and finite", axis, size[axis], n)
		}
		g.cells[axis], g.extent[axis] = n, size[axis]
	}
	return g.withinLimit()
}

// counts returns the numbers of nodes and cells, which may be too large for an int.
func (g Grid) counts() (nodes, cells float64) {
	nodes, cells = 1, float64(len(tilings[g.kind].cells))
	for _, n := range g.cells[:g.kind.Dim()] {
		nodes *= float64(n) + 1
		cells *= float64(n)
	}
	return nodes, cells
}

func (g Grid) withinLimit() (Grid, error) {
	if nodes, cells := g.counts(); max(nodes, cells) > maxItems {
		return Grid{}, fmt.Errorf("%s is too large, with too many nodes or cells; the limit is %d of each", g.name, maxItems)
	}
	return g, nil
}

// Size returns that of the mesh, without building it.
func (g Grid) Size() Size {
	nodes, cells := g.counts()
	return Size{Dim: g.kind.Dim(), Nodes: int(nodes), Cells: int(cells)}
}

// Build returns the mesh.
func (g Grid) Build() (*Mesh, error) {
	size := g.Size()
	if bytes := int(size.Bytes()); bytes > shm.HostLimit().Bytes {
		return nil, fmt.Errorf("%s needs %s in one process, but %v", g.name, human.Bytes(bytes), shm.HostLimit())
	}
	m := &Mesh{Name: g.name, Dim: size.Dim, Structured: true, NodeTags: tagsAfter(0, size.Nodes), Coords: make([]float64, 0, 3*size.Nodes)}
	for z := range g.cells[2] + 1 {
		for y := range g.cells[1] + 1 {
			for x := range g.cells[0] + 1 {
				m.Coords = append(m.Coords, g.coordinate(0, x), g.coordinate(1, y), g.coordinate(2, z))
			}
		}
	}

	sides := sideNames[m.Dim]
	end := [3]int{g.cells[0], g.cells[1], max(g.cells[2], 1)}
	m.Blocks = []Block{g.tile(g.kind, tilings[g.kind].cells, [3]int{}, end, len(sides))}
	for i, name := range sides {
		axis, far := i/2, i%2
		low, high := [3]int{}, end
		low[axis] = far * (end[axis] - 1)
		high[axis] = low[axis] + 1
		m.Blocks = append(m.Blocks, g.tile(kinds[g.kind].facet, facetsOnSide(g.kind, axis, far), low, high, i))
		m.Groups = append(m.Groups, Group{Dim: m.Dim - 1, Number: i + 1, Name: name})
	}
	m.Groups = append(m.Groups, Group{Dim: m.Dim, Number: len(sides) + 1, Name: "domain"})
	elements := 0
	for i, b := range m.Blocks {
		m.Blocks[i].Tags = tagsAfter(elements, b.Len())
		elements += b.Len()
	}
	return m, nil
}

func (g Grid) coordinate(axis, index int) float64 {
	return g.extent[axis] * (float64(index) / float64(max(g.cells[axis], 1)))
}

// tagsAfter returns the count tags that follow last.
func tagsAfter(last, count int) []int64 {
	tags := make([]int64, count)
	for i := range tags {
		tags[i] = int64(last + i + 1)
	}
	return tags
}

// facetsOnSide returns the facets of a tiling whose corners all have that coordinate.
func facetsOnSide(kind Kind, axis, coordinate int) (facets [][]int) {
	for _, cell := range tilings[kind].cells {
		for _, facet := range kind.Facets() {
			var corners []int
			for _, k := range facet {
				corners = append(corners, cell[k])
			}
			if !slices.ContainsFunc(corners, func(c int) bool { return bit(c, axis) != coordinate }) {
				facets = append(facets, corners)
			}
		}
	}
	return facets
}

func bit(corner, axis int) int { return (corner >> axis) & 1 }

// tile repeats some elements in each square or cube from low up to high.
func (g Grid) tile(kind Kind, elements [][]int, low, high [3]int, group int) Block {
	count := len(elements) * (high[0] - low[0]) * (high[1] - low[1]) * (high[2] - low[2])
	b := Block{Kind: kind, Nodes: make([]int32, 0, count*kind.Nodes()), Groups: []int{group}}
	corners, nx, ny := slices.Concat(elements...), g.cells[0]+1, g.cells[1]+1
	for z := low[2]; z < high[2]; z++ {
		for y := low[1]; y < high[1]; y++ {
			for x := low[0]; x < high[0]; x++ {
				for _, c := range corners {
					i, j, k := x+bit(c, 0), y+bit(c, 1), z+bit(c, 2)
					b.Nodes = append(b.Nodes, int32(i+nx*(j+ny*k)))
				}
			}
		}
	}
	return b
}
