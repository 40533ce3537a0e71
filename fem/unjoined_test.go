package fem_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/fem"
	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// beside returns the cells of two meshes, which share no node.
func beside(a, b *mesh.Mesh) *mesh.Mesh {
	m := &mesh.Mesh{Name: "pair", Dim: a.Dim, Coords: slices.Concat(a.Coords, b.Coords), NodeTags: slices.Concat(a.NodeTags, b.NodeTags)}
	for i, block := range slices.Concat(a.Cells(), b.Cells()) {
		for k := 0; i >= len(a.Cells()) && k < len(block.Nodes); k++ {
			block.Nodes[k] += int32(a.NumNodes())
		}
		m.Blocks = append(m.Blocks, mesh.Block{Kind: block.Kind, Nodes: block.Nodes, Tags: block.Tags})
	}
	return m
}

// placed returns a unit mesh, scaled and with its lowest corner at x along the first axis and y along the others.
func (f family) placed(n int, scale, x, y float64) *mesh.Mesh {
	m := f.mesh(n)
	return move(m, func(p []float64) {
		for k, shift := range []float64{x, y, y}[:m.Dim] {
			p[k] = scale*p[k] + shift
		}
	})
}

// bent turns a mesh into a sector of a ring far from the origin, so that sides of constant x are arcs.
func bent(m *mesh.Mesh) *mesh.Mesh {
	return move(m, func(p []float64) {
		sin, cos := math.Sincos(p[1])
		p[0], p[1] = 500+(1+p[0])*cos, (1+p[0])*sin
	})
}

func (j job) unitLoad(m *fem.Mesh, more ...fem.Condition) (*fem.System, error) {
	return fem.Poisson(j.Context(), m, append(more, fem.Fix(fem.WholeBoundary, 0), fem.Load(fem.AllCells, 1))...)
}

func (j job) touchingPartsAreRefused() {
	for _, f := range families {
		for name, m := range map[string]*mesh.Mesh{
			"matching":           beside(f.mesh(2), f.placed(2, 1, 1, 0)),
			"apart by rounding":  beside(f.mesh(2), f.placed(3, 1, 1+1e-9, 0)),
			"small on large":     beside(f.mesh(1), f.placed(1, 0.01, 1, 0.3)),
			"overlapping":        beside(f.mesh(2), f.placed(2, 1, 0.7, 0.13)),
			"coincident":         beside(f.mesh(2), f.mesh(3)),
			"enclosed":           beside(f.mesh(2), f.placed(2, 0.1, 0.2, 0.3)),
			"curved":             bent(beside(f.mesh(4), f.placed(3, 1, 1, 0))),
			"curved, nodes only": bent(beside(f.mesh(2), f.placed(4, 1, 1, 0))),
		} {
			pair := j.adopt(m)
			_, err := j.unitLoad(pair)
			assert.ErrorContains(j, err, "pair: its 2 pieces touch or overlap near", "%s, %s", f, name)
			_, err = j.unitLoad(pair, fem.KeepApart)
			assert.NoError(j, err, "%s, %s", f, name)
		}
		for name, m := range map[string]*mesh.Mesh{
			"a narrow gap": beside(f.mesh(2), f.placed(3, 1, 1.0001, 0)),
			"a curved gap": bent(beside(f.mesh(3), f.placed(3, 1, 1.0001, 0))),
			"a corner":     beside(f.mesh(2), f.placed(2, 1, 1, 1)),
			"a thin shell": bent(move(f.mesh(3), func(p []float64) { p[0] *= 1e-4 })),
		} {
			if name == "a thin shell" && f != families[0] && f != families[3] {
				continue // only quadrilaterals and hexahedra are sure to stay untangled
			}
			_, err := j.unitLoad(j.adopt(m))
			assert.NoError(j, err, "%s, %s", f, name)
		}
	}
}

func (j job) seamsAreRefused() {
	// The upper right cell has a node of its own in the middle of the top.
	cracked := families[0].mesh(2)
	cracked.Coords, cracked.NodeTags = append(cracked.Coords, 0.5, 1, 0), append(cracked.NodeTags, 10)
	cracked.Blocks[0].Element(3)[3] = 9
	_, err := j.unitLoad(j.adopt(cracked))
	assert.ErrorContains(j, err, "the mesh has a seam near (0.5, 0.")

	// Two triangles lie against one side of a square, with a hanging node.
	hanging := tiles(2, [3]float64{})
	hanging.Coords, hanging.NodeTags = append(hanging.Coords, 1, 0.5, 0, 2, 0.5, 0), append(hanging.NodeTags, 5, 6)
	_, err = j.unitLoad(j.adopt(group(hanging, "fine", mesh.Triangle, 1, 5, 4, 4, 5, 2)))
	assert.ErrorContains(j, err, "the mesh has a seam near (1, 0.")
}

// Tetrahedra cover four hexahedra, so the node in the middle of their tops is inside.
func (j job) mixedFacesAreNoBoundary() {
	type at = [3]float64
	m := tiles(3, at{}, at{1}, at{0, 1}, at{1, 1})
	apex := int32(m.NumNodes())
	m.Coords, m.NodeTags = append(m.Coords, 1, 1, 2), append(m.NodeTags, int64(apex+1))
	var roof []int32
	for _, b := range m.Blocks {
		top := b.Nodes[4:]
		roof = append(roof, top[0], top[1], top[2], apex, top[0], top[2], top[3], apex)
	}
	s, err := j.unitLoad(j.adopt(group(m, "roof", mesh.Tetrahedron, roof...)))
	require.NoError(j, err)
	assert.Equal(j, 1, s.Unknowns())
}

func (j job) gmshFilesAreJoinedOrRefused() {
	peak := func(name string, more ...fem.Condition) float64 {
		return slices.Max(values(j.solve(j.unitLoad(j.open(name), more...)).Values()))
	}
	// Series give 0.11387 for the centre of a 2x1 rectangle, and 0.07367 for that of a square.
	assert.InDelta(j, 0.11387, peak("testdata/joined.msh"), 0.002)
	assert.InDelta(j, 0.07367, peak("testdata/touching.msh", fem.KeepApart), 0.005)
	_, err := j.unitLoad(j.open("testdata/revolved.msh"))
	assert.NoError(j, err, "a profile that lies loose within the solid")
	for _, c := range [][2]string{
		{"touching", `its 2 pieces touch or overlap near \(1, .*one from \(0, 0\) to \(1, 1\), .*one from \(1, 0\) to \(2, 1\), .*BooleanFragments`},
		{"periodic", `has a \$Periodic section`},
		{"fin", `has \d+ surface elements away from its solid cells`},
	} {
		name, want := c[0], c[1]
		m := j.open("testdata/" + name + ".msh")
		_, err := j.unitLoad(m)
		require.Error(j, err, name)
		assert.Regexp(j, want+".*--keep-apart", err.Error())
		_, err = j.unitLoad(m, fem.KeepApart)
		assert.NoError(j, err, name)
	}
}

func TestWhatIsNotJoined(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		j := job{t, team}
		if team.Size() == 1 { // one rank does the geometry
			j.touchingPartsAreRefused()
		}
		j.seamsAreRefused()
		j.mixedFacesAreNoBoundary()
		j.gmshFilesAreJoinedOrRefused()
	})
}
