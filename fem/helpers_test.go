package fem_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/fem"
	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse"
)

type job struct {
	*testing.T
	team *runtime.Team
}

type function = func(x, y, z float64) float64

// A family is the built-in meshes of one kind, or quadrilaterals mixed with triangles.
type family string

var families = []family{"square:%d", "square:%d:tri", "mixed:%d", "cube:%d", "cube:%d:tet"}

func (f family) mesh(n int) *mesh.Mesh {
	if f != "mixed:%d" {
		return runtime.Must(mesh.Open(fmt.Sprintf(string(f), n)))
	}
	m := runtime.Must(mesh.Open(fmt.Sprint("square:", n)))
	all := m.Blocks[0]
	quads, triangles := mesh.Block{Kind: all.Kind, Groups: all.Groups}, mesh.Block{Kind: mesh.Triangle, Groups: all.Groups}
	for i, tag := range all.Tags {
		if q := all.Element(i); (i+i/n)%2 == 0 {
			quads.Nodes, quads.Tags = append(quads.Nodes, q...), append(quads.Tags, tag)
		} else {
			triangles.Nodes, triangles.Tags = append(triangles.Nodes, q[0], q[1], q[2], q[0], q[2], q[3]), append(triangles.Tags, tag, tag+1e6)
		}
	}
	m.Name, m.Blocks = fmt.Sprintf(string(f), n), append([]mesh.Block{quads, triangles}, m.Blocks[1:]...)
	return m
}

func move(m *mesh.Mesh, to func(p []float64)) *mesh.Mesh {
	for p := range slices.Chunk(m.Coords, 3) {
		to(p)
	}
	return m
}

// rough shifts each node of a unit mesh at random, along any side that it is on, and mirrors half the cells.
func (f family) rough(n int) *mesh.Mesh {
	m, random := f.mesh(n), rand.New(rand.NewPCG(1, uint64(n)))
	mirrors := map[mesh.Kind][]int{mesh.Triangle: {0, 2, 1}, mesh.Quadrilateral: {0, 3, 2, 1}, mesh.Tetrahedron: {0, 2, 1, 3}, mesh.Hexahedron: {4, 5, 6, 7, 0, 1, 2, 3}}
	for _, b := range m.Cells() {
		for nodes := range slices.Chunk(b.Nodes, b.Kind.Nodes()) {
			if old := slices.Clone(nodes); random.IntN(2) == 0 {
				for i, from := range mirrors[b.Kind] {
					nodes[i] = old[from]
				}
			}
		}
	}
	return move(m, func(p []float64) {
		for k, x := range p {
			if x > 0 && x < 1 {
				p[k] += (random.Float64() - 0.5) * 0.35 / float64(n)
			}
		}
	})
}

// warped bends a unit mesh smoothly, boundary and all.
func (f family) warped(n int) *mesh.Mesh {
	m := f.mesh(n)
	return move(m, func(p []float64) {
		for k, x := range slices.Clone(p[:m.Dim]) {
			p[(k+1)%m.Dim] += 0.1 * math.Sin(math.Pi*x) * (1 + p[(k+1)%m.Dim])
		}
	})
}

// group adds a group of new elements.
func group(m *mesh.Mesh, name string, kind mesh.Kind, nodes ...int32) *mesh.Mesh {
	m.Blocks = append(m.Blocks, mesh.Block{Kind: kind, Nodes: nodes, Tags: make([]int64, len(nodes)/kind.Nodes()), Groups: []int{len(m.Groups)}})
	m.Groups = append(m.Groups, mesh.Group{Dim: kind.Dim(), Number: 100 + len(m.Groups), Name: name})
	return m
}

// halves puts the cells on either side of x = 0.5 in the groups "near" and "far".
func halves(m *mesh.Mesh) *mesh.Mesh {
	var cells []mesh.Block
	for _, b := range m.Cells() {
		var parts [2]mesh.Block
		for i := range parts {
			parts[i] = mesh.Block{Kind: b.Kind, Groups: append(slices.Clone(b.Groups), len(m.Groups)+i)}
		}
		for i, tag := range b.Tags {
			part := &parts[0]
			if slices.ContainsFunc(b.Element(i), func(node int32) bool { return m.Node(node)[0] > 0.5 }) {
				part = &parts[1]
			}
			part.Nodes, part.Tags = append(part.Nodes, b.Element(i)...), append(part.Tags, tag)
		}
		cells = append(cells, parts[:]...)
	}
	m.Blocks = append(cells, m.Blocks[len(m.Cells()):]...)
	m.Groups = append(m.Groups, mesh.Group{Dim: m.Dim, Number: 1, Name: "near"}, mesh.Group{Dim: m.Dim, Number: 20, Name: "far"})
	return m
}

// tiles makes unit squares or cubes with these lowest corners, which share the nodes that coincide.
// The group "cell i" is each one.
func tiles(dim int, corners ...[3]float64) *mesh.Mesh {
	unit := family([]string{2: "square:%d", 3: "cube:%d"}[dim]).mesh(1)
	m, known := &mesh.Mesh{Name: "tiles", Dim: dim}, map[[3]float64]int32{}
	for i, corner := range corners {
		var nodes []int32
		for _, node := range unit.Blocks[0].Nodes {
			p := unit.Node(node)
			p = [3]float64{p[0] + corner[0], p[1] + corner[1], p[2] + corner[2]}
			if _, ok := known[p]; !ok {
				known[p], m.Coords, m.NodeTags = int32(len(known)), append(m.Coords, p[:]...), append(m.NodeTags, int64(len(known)+1))
			}
			nodes = append(nodes, known[p])
		}
		group(m, fmt.Sprint("cell ", i), unit.Blocks[0].Kind, nodes...).Blocks[i].Tags[0] = int64(10 + i)
	}
	return m
}

func (j job) open(name string) *fem.Mesh   { return runtime.Must(fem.ReadMesh(j.team, name)) }
func (j job) adopt(m *mesh.Mesh) *fem.Mesh { return runtime.Must(fem.Adopt(j.team, m)) }

func (j job) solve(s *fem.System, err error) *fem.Solution {
	j.Helper()
	require.NoError(j, err)
	u, err := s.Solve(j.Context(), sparse.Tolerance(1e-12))
	require.NoError(j, err)
	return u
}

func (j job) poisson(m *fem.Mesh, conditions ...fem.Condition) *fem.Solution {
	j.Helper()
	return j.solve(fem.Poisson(j.Context(), m, conditions...))
}

func (j job) elasticity(m *fem.Mesh, conditions ...fem.Condition) *fem.Solution {
	j.Helper()
	return j.solve(fem.Elasticity(j.Context(), m, conditions...))
}

// values returns the elements row by row.
func values(a *runtime.Array[float64]) []float64 {
	rows := runtime.Must(runtime.NewArray[float64](a.Team(), layout.Replicated.Ordered(layout.RowMajor), a.Shape()...))
	return runtime.Must(rows.Local().Data(), global.Copy(rows, a))
}

// matches compares each component at every node.
func (j job) matches(m *fem.Mesh, u *fem.Solution, delta float64, exact ...function) {
	j.Helper()
	var want []float64
	for i := range m.Nodes() {
		for _, f := range exact {
			want = append(want, f(m.Node(i)))
		}
	}
	require.InDeltaSlice(j, want, values(u.Values()), delta, "%v", m)
}

// uniform wants the same row for every cell.
func (j job) uniform(m *fem.Mesh, a *runtime.Array[float64], delta float64, row ...float64) {
	j.Helper()
	require.InDeltaSlice(j, slices.Repeat(row, m.Cells()), values(a), delta, "%v", m)
}
