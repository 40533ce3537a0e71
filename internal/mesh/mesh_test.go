package mesh

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/spatial/r3"
)

func open(t testing.TB, spec string) *Mesh {
	t.Helper()
	m, err := Open(spec)
	require.NoError(t, err)
	return m
}

// measure returns a flat-sided element's length, area or signed volume; 1 for a point.
func measure(m *Mesh, kind Kind, nodes []int32) float64 {
	edge := func(i, j int) r3.Vec { return r3.Sub(vec(m.Node(nodes[j])), vec(m.Node(nodes[i]))) }
	switch kind {
	case Line:
		return r3.Norm(edge(0, 1))
	case Triangle, Quadrilateral:
		return r3.Norm(r3.Cross(edge(0, 2), edge(1, len(nodes)-1))) / 2
	case Tetrahedron:
		return r3.Dot(r3.Cross(edge(0, 1), edge(0, 2)), edge(0, 3)) / 6
	case Hexahedron: // a parallelepiped
		return r3.Dot(r3.Cross(edge(0, 1), edge(0, 3)), edge(0, 4))
	}
	return 1
}

func total(m *Mesh, blocks []Block) (sum float64) {
	for _, b := range blocks {
		for e := range b.Len() {
			sum += measure(m, b.Kind, b.Element(e))
		}
	}
	return math.Round(sum*1e9) / 1e9
}

// measures returns the size of the cells, the boundary and each group.
func measures(m *Mesh) map[string]float64 {
	all := map[string]float64{"cells": total(m, m.Cells()), "boundary": total(m, m.Boundary())}
	for i, g := range m.Groups {
		all[g.String()] = total(m, m.BlocksOf(i))
	}
	return all
}

// checkPromises checks what the comments on Mesh and Block say.
func checkPromises(t *testing.T, m *Mesh) {
	t.Helper()
	require.Len(t, m.NodeTags, m.NumNodes())
	require.True(t, slices.IsSorted(m.NodeTags))
	require.Len(t, NodesIn(m.Cells(), m.NumNodes()), m.NumNodes())
	seen := map[[maxNodes + 1]int32]bool{}
	for i, b := range m.Blocks {
		require.Positive(t, b.Len())
		require.Len(t, b.Tags, b.Len())
		require.True(t, i == 0 || b.Kind.Dim() <= m.Blocks[i-1].Kind.Dim())
		require.True(t, slices.IsSorted(b.Groups))
		for _, g := range b.Groups {
			require.Equal(t, b.Kind.Dim(), m.Groups[g].Dim)
		}
		for e := range b.Len() {
			key := [maxNodes + 1]int32{int32(b.Kind)}
			copy(key[1:], slices.Sorted(slices.Values(b.Element(e))))
			require.False(t, seen[key], "element %d is repeated", b.Tags[e])
			seen[key] = true
		}
	}
}

func TestBuiltinMeshes(t *testing.T) {
	square := map[string]float64{
		"cells": 1, "boundary": 4, `surface 5 "domain"`: 1,
		`curve 1 "left"`: 1, `curve 2 "right"`: 1, `curve 3 "bottom"`: 1, `curve 4 "top"`: 1,
	}
	cube := map[string]float64{
		"cells": 1, "boundary": 6, `volume 7 "domain"`: 1, `surface 1 "left"`: 1, `surface 2 "right"`: 1,
		`surface 3 "front"`: 1, `surface 4 "back"`: 1, `surface 5 "bottom"`: 1, `surface 6 "top"`: 1,
	}
	for _, c := range []struct {
		spec                 string
		nodes, cells, inside int
		want                 map[string]float64
	}{
		{"square:1", 4, 1, 0, square},
		{"Square:3:QUAD", 16, 9, 4, square},
		{"square:3:tri", 16, 18, 4, square},
		{"cube:1:tet", 8, 6, 0, cube},
		{"cube:3", 64, 27, 8, cube},
		{"cube:3:tet", 64, 162, 8, cube},
	} {
		m := open(t, c.spec)
		checkPromises(t, m)
		assert.Equal(t, []int{c.nodes, c.cells, c.inside}, []int{m.NumNodes(), m.NumCells(), m.NumNodes() - len(NodesIn(m.Boundary(), m.NumNodes()))}, c.spec)
		assert.Equal(t, c.want, measures(m), c.spec)
		for side := range 2 * m.Dim {
			for _, node := range NodesIn(m.BlocksOf(side), m.NumNodes()) {
				assert.Equal(t, float64(side%2), m.Node(node)[side/2], c.spec)
			}
		}
		for _, b := range slices.Concat(m.Boundary(), m.Blocks[1:]) {
			for e := range b.Len() {
				at := func(i int) r3.Vec { return vec(m.Node(b.Element(e)[i])) }
				across := r3.Vec{Z: 1}
				if m.Dim == 3 {
					across = r3.Sub(at(2), at(0))
				}
				normal := r3.Cross(r3.Sub(at(1), at(0)), across)
				assert.Positive(t, r3.Dot(normal, r3.Sub(at(0), r3.Vec{X: 0.5, Y: 0.5, Z: 0.5})), "%s: a facet faces inward", c.spec)
			}
		}
	}
}

func TestBadSpecs(t *testing.T) {
	for spec, want := range map[string]string{
		"square:":                  "not a built-in mesh",
		"square:2:hex":             "not a built-in mesh",
		"square:4:tet":             "not a built-in mesh",
		"cube:2.5":                 "not a built-in mesh",
		"cube:0":                   "at least 1 cell",
		"cube:512":                 "too large",
		"cube:9223372036854775807": "too large",
		"circle:4":                 "no such file or directory; a mesh is a Gmsh file, square:N or cube:N",
		"testdata":                 "cannot read testdata",
	} {
		_, err := Open(spec)
		assert.ErrorContains(t, err, want, spec)
	}
}

func TestGraphJoinsTheNodesOfEachCell(t *testing.T) {
	for _, spec := range []string{"testdata/plate41.msh", "cube:2", "cube:2:tet"} {
		m := open(t, spec)
		g := m.Graph()
		require.Equal(t, m.NumNodes(), g.Len())
		for i := range int32(g.Len()) {
			var want []int32
			for _, b := range m.Cells() {
				for e := range b.Len() {
					if slices.Contains(b.Element(e), i) {
						want = append(want, b.Element(e)...)
					}
				}
			}
			slices.Sort(want)
			assert.Equal(t, slices.DeleteFunc(slices.Compact(want), func(j int32) bool { return j == i }), g.Neighbours(int(i)))
		}
	}
}

// islands returns copies of a mesh that share no node. Node i is in copy i%count.
func islands(m *Mesh, count int) *Mesh {
	all := &Mesh{Dim: m.Dim, Coords: make([]float64, count*len(m.Coords)), Blocks: []Block{{Kind: m.Blocks[0].Kind}}}
	for k := range count {
		for _, node := range m.Blocks[0].Nodes {
			all.Blocks[0].Nodes = append(all.Blocks[0].Nodes, node*int32(count)+int32(k))
		}
	}
	return all
}

func TestComponents(t *testing.T) {
	label, count := islands(open(t, "cube:2:tet"), 3).Components()
	assert.Equal(t, 3, count)
	assert.Equal(t, slices.Repeat([]int32{0, 1, 2}, 27), label)
}

func TestPlane(t *testing.T) {
	moved := func(f func(x, y float64) [3]float64) *Mesh {
		m := open(t, "square:4:tri")
		for p := range slices.Chunk(m.Coords, 3) {
			*(*[3]float64)(p) = f(p[0], p[1])
		}
		return m
	}
	u, v, ok := moved(func(x, y float64) [3]float64 { return [3]float64{y, 7, x} }).Plane()
	assert.True(t, ok)
	assert.Equal(t, [][3]float64{{1, 0, 0}, {0, 0, 1}}, [][3]float64{u, v})

	u, v, ok = moved(func(x, y float64) [3]float64 { return [3]float64{x, y, 100 + x + 2*y} }).Plane()
	assert.True(t, ok)
	assert.InDelta(t, 1, math.Abs(r3.Dot(r3.Cross(vec(u), vec(v)), r3.Unit(r3.Vec{X: 1, Y: 2, Z: -1}))), 1e-12)

	for _, m := range []*Mesh{moved(func(x, y float64) [3]float64 { return [3]float64{x, y, 1e-3 * x * y} }), open(t, "cube:1")} {
		_, _, ok = m.Plane()
		assert.False(t, ok)
	}
}

func TestFindGroups(t *testing.T) {
	m := open(t, "testdata/plate22.msh")
	for key, want := range map[string][]int{"left edge": {2}, "1": {0, 2, 5}, "3": {4}, "stray": {1}} {
		got, err := m.FindGroups(key)
		assert.NoError(t, err)
		assert.Equal(t, want, got, key)
	}
	_, err := m.FindGroups("")
	assert.ErrorContains(t, err, `has no group ""; it has point 1 "corner", point 2 "stray", curve 1 "left edge", curve 2 "ends", curve 3, surface`)
	_, err = open(t, "testdata/plate22-all.msh").FindGroups("ends")
	assert.ErrorContains(t, err, "if -save_all is used with format 2.2")
	_, err = open(t, "testdata/ungrouped.msh").FindGroups("1")
	assert.ErrorContains(t, err, "it has no physical groups")
}
