package mesh

import (
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/memory/shm"
)

// Square returns the unit square as n×n quadrilaterals, or with each cut in two triangles.
// Its groups are 1 left (x=0), 2 right, 3 bottom (y=0), 4 top and 5 domain.
func Square(n int, kind Kind) (*Mesh, error) {
	return box("square", n, kind, "left", "right", "bottom", "top")
}

// Cube returns the unit cube as n×n×n hexahedra, or with each cut in six tetrahedra.
// Its groups are 1 left (x=0), 2 right, 3 front (y=0), 4 back, 5 bottom (z=0), 6 top and 7 domain.
func Cube(n int, kind Kind) (*Mesh, error) {
	return box("cube", n, kind, "left", "right", "front", "back", "bottom", "top")
}

// The cells that fill one square or cube of the grid, all positively oriented. Bit a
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

// gridSize returns that of a square or cube with n cells along a side, if that is within the limits.
func gridSize(n int, kind Kind) (s Size, ok bool) {
	dim := float64(kind.Dim())
	nodes, cells := math.Pow(float64(n)+1, dim), math.Pow(float64(n), dim)*float64(len(tilings[kind].cells))
	if n < 1 || max(nodes, cells) > maxItems {
		return s, false
	}
	return Size{kind.Dim(), int(nodes), int(cells)}, true
}

func box(shape string, n int, kind Kind, sides ...string) (*Mesh, error) {
	dim, tiling := len(sides)/2, tilings[kind]
	m := &Mesh{Name: fmt.Sprintf("%s:%d%s", shape, n, tiling.suffix), Dim: dim, Regular: true}
	switch size, ok := gridSize(n, kind); {
	case kind.Dim() != dim:
		return nil, fmt.Errorf("a %s cannot be filled with %s", shape, kind.Plural())
	case n < 1:
		return nil, fmt.Errorf("%s: a side needs at least 1 cell", m.Name)
	case !ok:
		return nil, fmt.Errorf("%s is too large; the limit is %d nodes and as many elements", m.Name, maxItems)
	case int(size.Bytes()) > shm.HostLimit().Bytes:
		return nil, fmt.Errorf("%s needs %s in one process, but %v", m.Name, human.Bytes(int(size.Bytes())), shm.HostLimit())
	}

	g := grid{n: n, end: [3]int{n, n, 1}}
	layers := 1
	if dim == 3 {
		g.end[2], layers = n, n+1
	}
	m.NodeTags = g.tags((n + 1) * (n + 1) * layers)
	m.Coords = make([]float64, 0, 3*len(m.NodeTags))
	for z := range layers {
		for y := range n + 1 {
			for x := range n + 1 {
				m.Coords = append(m.Coords, float64(x)/float64(n), float64(y)/float64(n), float64(z)/float64(n))
			}
		}
	}

	g.tagged = 0
	m.Blocks = []Block{g.fill(kind, tiling.cells, [3]int{}, g.end, len(sides))}
	for i, name := range sides {
		axis, far := i/2, i%2
		low, high := [3]int{}, g.end
		low[axis] = far * (n - 1)
		high[axis] = low[axis] + 1
		m.Blocks = append(m.Blocks, g.fill(kinds[kind].facet, facetsOnSide(kind, axis, far), low, high, i))
		m.Groups = append(m.Groups, Group{Dim: dim - 1, Number: i + 1, Name: name})
	}
	m.Groups = append(m.Groups, Group{Dim: dim, Number: len(sides) + 1, Name: "domain"})
	return m, nil
}

// facetsOnSide returns the facets of a tiling whose corners all have that coordinate.
func facetsOnSide(kind Kind, axis, coordinate int) (facets [][]int) {
	for _, cell := range tilings[kind].cells {
		for _, facet := range kind.facets() {
			var corners []int
			for _, k := range facet {
				corners = append(corners, cell[k])
			}
			if !slices.ContainsFunc(corners, func(c int) bool { return c>>axis&1 != coordinate }) {
				facets = append(facets, corners)
			}
		}
	}
	return facets
}

type grid struct {
	n      int
	end    [3]int
	tagged int64
}

// tags returns the next tags.
func (g *grid) tags(count int) []int64 {
	tags := make([]int64, count)
	for i := range tags {
		g.tagged++
		tags[i] = g.tagged
	}
	return tags
}

// fill repeats some elements in each square or cube from low up to high.
func (g *grid) fill(kind Kind, elements [][]int, low, high [3]int, group int) Block {
	count := len(elements) * (high[0] - low[0]) * (high[1] - low[1]) * (high[2] - low[2])
	b := Block{Kind: kind, Nodes: make([]int32, 0, count*kind.Nodes()), Tags: g.tags(count), Groups: []int{group}}
	corners, side := slices.Concat(elements...), g.n+1
	for z := low[2]; z < high[2]; z++ {
		for y := low[1]; y < high[1]; y++ {
			for x := low[0]; x < high[0]; x++ {
				for _, c := range corners {
					b.Nodes = append(b.Nodes, int32(x+c&1+side*(y+c>>1&1+side*(z+c>>2))))
				}
			}
		}
	}
	return b
}
