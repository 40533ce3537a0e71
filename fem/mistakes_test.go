package fem_test

import (
	"context"
	"io/fs"
	"math"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/fem"
	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/runtime"
)

func (j job) invalidMeshesAreRefused() {
	shifted := func(f family, node int, to ...float64) *mesh.Mesh {
		m := f.mesh(2)
		copy(m.Coords[3*node:], to)
		return m
	}
	for _, c := range []struct {
		want string
		mesh *mesh.Mesh
	}{
		{`square:2: quadrilateral 4, near \(.*\), is tangled`, shifted(families[0], 8, 0.6, 0.6)},
		{`square:2:tri: triangle 7, near .* is degenerate: it is flat`, shifted(families[1], 8, 0.75, 0.5)},
		{`triangle \d and triangle \d overlap next to node 5`, shifted(families[1], 8, 0.75, 0.4)},
		{`hexahedron 8, near .* is tangled`, shifted(families[3], 26, 0.6, 0.6, 0.6)},
		{`hexahedron 8, near .* two of its corners`, shifted(families[3], 26, 1, 1, 0.5)},
		{`tetrahedron \d+ and tetrahedron \d+ overlap`, shifted(families[4], 26, 0.9, 0.8, 0.4)},
		{`is a curved surface`, shifted(families[1], 4, 0.5, 0.5, 0.1)},
	} {
		_, err := fem.Adopt(j.team, c.mesh)
		require.Error(j, err, c.want)
		assert.Regexp(j, c.want, err.Error())
		assert.NotContains(j, err.Error(), "rank")
	}
	_, err := fem.ReadMesh(j.team, "absent.msh")
	assert.ErrorIs(j, err, fs.ErrNotExist)
}

type conditions = []fem.Condition

func (j job) mistakesAreNamed() {
	whole := group(group(group(halves(families[0].mesh(2)), "corner", mesh.Point, 0), "inside", mesh.Line, 1, 4), "stray", mesh.Point, 1)
	whole.Groups[len(whole.Groups)-1].Detached = 1
	m, fixed := j.adopt(whole), fem.Fix("left", 0)
	nan := func(_, y, _ float64) float64 { return math.Sqrt(0.7 - y) }
	for _, c := range []struct {
		want  string
		given conditions
	}{
		{`no group "lft"; it has curve 1 "left", curve 2 "right"`, conditions{fem.Fix("lft", 0)}},
		{`could be curve 1 "left" or surface 1 "near"; say which, as in curve:1`, conditions{fem.Fix("1", 0)}},
		{`no group "volume:1"`, conditions{fem.Fix("volume:1", 0)}},
		{`has 1 element off the cells' nodes`, conditions{fem.Fix("stray", 0)}},
		{`the load of "top": it has 2 values`, conditions{fixed, fem.Load("top", 1, 2)}},
		{`it has an axis`, conditions{fixed.Along(fem.X)}},
		{`its function is nil`, conditions{fem.Fix("left", function(nil))}},
		{`it is +Inf`, conditions{fem.Fix("left", math.Inf(1))}},
		{`is NaN at node 7, at (0, 1)`, conditions{fem.Fix("left", nan)}},
		{`the load of "right" is NaN or infinite near (1, 0.75)`, conditions{fixed, fem.Load("right", nan)}},
		{`contradicts that of "left"`, conditions{fixed, fem.Fix("curve:1", 1)}},
		{`"corner" contradicts that of "left", which overlaps it, at node 1`, conditions{fixed, fem.Fix("corner", 1)}},
		{`that is a curve, but it must be a surface`, conditions{fixed, fem.Conductivity("top", 1)}},
		{`it is 0, but must be positive`, conditions{fixed, fem.Conductivity("domain", 0)}},
		{`the conductivity of "domain" at (`, conditions{fixed, fem.Conductivity("domain", linear(0.8, -1, 0, 0))}},
		{`quadrilateral 2, in surface 5 "domain" and surface 20 "far", has no material`, conditions{fixed, fem.Conductivity("1", 2)}},
		{`the conductivity of "far" contradicts`, conditions{fixed, fem.Conductivity("domain", 2), fem.Conductivity("far", 3)}},
		{`that is for elasticity`, conditions{fixed, fem.Material("domain", 1, 0.3)}},
		{`takes no other loads or Dirichlet values`, conditions{fixed, fem.Manufactured}},
		{`needs one constant material`, conditions{fem.Manufactured, fem.Conductivity("near", 2), fem.Conductivity("far", 3)}},
	} {
		_, err := fem.Poisson(j.Context(), m, c.given...)
		assert.ErrorContains(j, err, c.want)
	}
	steel := fem.Material("domain", 2e11, 0.3)
	for _, c := range []struct {
		want  string
		given conditions
	}{
		{`has no material`, conditions{fem.Fix("left", 0, 0)}},
		{`it has 1 value, but the mesh is 2-D; give 2`, conditions{steel, fixed}},
		{`its axis must be one of x, y,`, conditions{steel, fixed.Along(fem.Z)}},
		{`Poisson's ratio is 0.5`, conditions{fem.Material("domain", 1, 0.5)}},
		{`Young's modulus is -1`, conditions{fem.Material("domain", -1, 0)}},
		{`is not on the boundary`, conditions{steel, fem.Pressure("inside", 1)}},
	} {
		_, err := fem.Elasticity(j.Context(), m, c.given...)
		assert.ErrorContains(j, err, c.want)
	}

	s := runtime.Must(fem.Poisson(j.Context(), m, fixed))
	u := runtime.Must(s.Solve(j.Context()))
	_, err := u.ErrorNorms()
	assert.ErrorContains(j, err, "the exact solution is not known")
	_, err = u.Stress()
	assert.ErrorContains(j, err, "Poisson's equation has a Flux")
	_, err = s.Solution(runtime.Must(u.Flux()))
	assert.ErrorContains(j, err, "a vector of 9 elements")
	_, err = fem.Poisson(j.Context(), nil)
	assert.ErrorContains(j, err, "there is no mesh")
}

func (j job) touchingGroupsGiveWarnings() {
	m := j.open("square:2")
	s := runtime.Must(fem.Poisson(j.Context(), m, fem.Fix("left", 2), fem.Fix("top", 1), fem.Fix(fem.WholeBoundary, 0), fem.Load("right", 1)))
	assert.Equal(j, []string{
		`the Dirichlet value of "top" replaces that of "left" at 1 node where they touch, such as node 7, at (0, 1)`,
		`the load of "right" has no effect, since all the degrees of freedom that it acts on are constrained`,
	}, s.Warnings())
	assert.InDeltaSlice(j, []float64{2, 0, 0, 2, 7.0 / 8, 0, 1, 1, 1}, values(j.solve(s, nil).Values()), 1e-12)

	// Two tetrahedra stand on a hexahedron.
	roofed := tiles(3, [3]float64{})
	roofed.Coords, roofed.NodeTags = append(roofed.Coords, 0.5, 0.5, 2), append(roofed.NodeTags, 9)
	m = j.adopt(group(roofed, "roof", mesh.Tetrahedron, 4, 5, 6, 8, 4, 6, 7, 8))
	s = runtime.Must(fem.Elasticity(j.Context(), m, fem.Material(fem.AllCells, 1, 0.3), fem.Fix("cell 0", 1, 2, 3)))
	require.Len(j, s.Warnings(), 1)
	assert.Contains(j, s.Warnings()[0], "2 faces of tetrahedra lie against hexahedra")
	j.matches(m, j.solve(s, nil), 1e-9, linear(1, 0, 0, 0), linear(2, 0, 0, 0), linear(3, 0, 0, 0))
}

func (j job) underConstrainedProblemsAreRefused() {
	type at = [3]float64
	apart, hinged := tiles(2, at{}, at{2}), tiles(2, at{}, at{1, 1})
	_, err := fem.Poisson(j.Context(), j.open("square:2"), fem.Load("left", 1), fem.Load("right", -1))
	assert.ErrorIs(j, err, fem.ErrNotHeld)
	_, err = fem.Poisson(j.Context(), j.adopt(apart), fem.Fix("cell 0", 0))
	assert.ErrorContains(j, err, "no Dirichlet condition on the part of the mesh that has quadrilateral 11")
	m := j.adopt(hinged)
	j.matches(m, j.poisson(m, fem.Fix("cell 0", 3)), 1e-9, linear(3, 0, 0, 0))

	// An arch of three hinges stands, unless they are in line.
	arch := func(foot int32) *mesh.Mesh { return group(tiles(2, at{}, at{1, 1}), "feet", mesh.Point, 0, foot) }
	for _, c := range []struct {
		want  string
		mesh  *mesh.Mesh
		given conditions
	}{
		{"the mesh can translate along y, which is a rigid-body mode", families[0].mesh(2), conditions{fem.Fix("left", 0).Along(fem.X)}},
		{"the mesh can rotate, which is a rigid-body mode", families[1].mesh(2), conditions{fem.Fix("left", 0).Along(fem.Y), fem.Fix("bottom", 0).Along(fem.X)}},
		{"rotate about the direction (0.71, 0.71, 0)", group(families[4].mesh(2), "line", mesh.Point, 0, 4, 8), conditions{fem.Fix("line", 0, 0, 0)}},
		{"no Dirichlet condition on the part", apart, conditions{fem.Fix("cell 1", 0, 0)}},
		{"that has quadrilateral 11 can rotate", hinged, conditions{fem.Fix("cell 0", 0, 0)}},
		{"that has hexahedron 10 can rotate about the direction (0, 0, 1)", tiles(3, at{}, at{1, 1}), conditions{fem.Fix("cell 1", 0, 0, 0)}},
		{"makes a mechanism", arch(5), conditions{fem.Fix("feet", 0, 0)}},
		{"", arch(4), conditions{fem.Fix("feet", 0, 0), fem.Load(fem.AllCells, 0, -1)}},
		{"", tiles(2, at{}, at{1, 1}, at{2}), conditions{fem.Fix("cell 0", 0, 0), fem.Fix("cell 2", 1, 0)}},
	} {
		s, err := fem.Elasticity(j.Context(), j.adopt(c.mesh), append(slices.Clone(c.given), fem.Material(fem.AllCells, 2e11, 0.3))...)
		if c.want == "" {
			j.solve(s, err)
			continue
		}
		assert.ErrorIs(j, err, fem.ErrUnderConstrained)
		assert.ErrorContains(j, err, c.want)
	}
}

func (j job) oneRankStopsAll() {
	m := j.open("square:4")
	ctx, cancel := context.WithCancel(j.Context())
	defer cancel()
	if j.team.Rank() == j.team.Size()-1 {
		cancel()
	}
	_, err := fem.Poisson(ctx, m, fem.Manufactured)
	assert.ErrorIs(j, err, context.Canceled)
	_, err = runtime.Must(fem.Poisson(j.Context(), m, fem.Manufactured)).Solve(ctx)
	assert.ErrorIs(j, err, context.Canceled)
	if j.team.Size() > 1 {
		_, err = fem.Poisson(j.Context(), m, fem.Fix("left", j.team.Rank()))
		assert.ErrorIs(j, err, runtime.ErrMismatch)
	}
}
