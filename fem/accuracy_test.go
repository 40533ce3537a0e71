package fem_test

import (
	"fmt"
	"math"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/fem"
	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse"
)

func (j job) referenceTableIsReproduced() {
	for _, row := range []struct {
		n, iterations int
		l2, h1        float64
	}{{16, 37, 6.569e-4, 3.838e-2}, {32, 75, 1.643e-4, 1.919e-2}, {64, 152, 4.109e-5, 9.595e-3}} {
		s := runtime.Must(fem.Poisson(j.Context(), j.open(fmt.Sprint("square:", row.n)), fem.Manufactured))
		a, x := s.Matrix(), runtime.Must(s.NewVector())
		result := runtime.Must(sparse.CG(j.Context(), x, a, s.RHS(), sparse.Precondition(runtime.Must(sparse.Jacobi(a))), sparse.Tolerance(1e-10)))
		errs := runtime.Must(runtime.Must(s.Solution(x)).ErrorNorms())
		assert.InDelta(j, row.iterations, result.Iterations, 2)
		assert.InEpsilon(j, row.l2, errs.L2, 0.01)
		assert.InEpsilon(j, row.h1, errs.H1, 0.01)
		assert.Equal(j, (row.n-1)*(row.n-1), s.Unknowns())
		assert.InEpsilon(j, (row.n+1)*(row.n+1)/j.team.Size(), x.Part().Size(), 0.1, "this rank's share")
		assert.Contains(j, a.Layout().Mapping().String(), "INDIRECT")
	}
}

func (j job) tinyMeshesLeaveRanksIdle() {
	m := j.open("square:1")
	j.matches(m, j.poisson(m, fem.Fix("left", 2), fem.Fix("right", 3)), 0, func(x, _, _ float64) float64 { return 2 + x })
	j.uniform(m, runtime.Must(j.poisson(m, fem.Fix("left", 2), fem.Load("right", 5)).Flux()), 1e-10, -5, 0, 0)
}

func (j job) ordersAreTwoAndOne() {
	for _, f := range families {
		var errs [2][]fem.ErrorNorms
		for i := range errs {
			m := j.adopt(f.warped(8 << i))
			solutions := []*fem.Solution{
				j.poisson(m, fem.Manufactured, fem.Conductivity("domain", 7)),
				j.elasticity(m, fem.Manufactured, fem.Material("domain", 2e11, 0.3)),
			}
			if m.Dim() == 2 {
				solutions = append(solutions, j.elasticity(m, fem.Manufactured, fem.Material("domain", 2e11, 0.3), fem.PlaneStrain))
			}
			for _, u := range solutions {
				errs[i] = append(errs[i], runtime.Must(u.ErrorNorms()))
			}
		}
		for k, coarse := range errs[0] {
			assert.InDelta(j, 2, math.Log2(coarse.L2/errs[1][k].L2), 0.15, "%s, problem %d", f, k)
			assert.InDelta(j, 1, math.Log2(coarse.H1/errs[1][k].H1), 0.1, "%s, problem %d", f, k)
		}
	}
}

func linear(c, a, b, d float64) function {
	return func(x, y, z float64) float64 { return c + a*x + b*y + d*z }
}

func (j job) linearFieldsAreExact(m *fem.Mesh) {
	solid := float64(m.Dim() - 2)
	field := linear(1, 2, -3, 4)
	u := j.poisson(m, fem.Fix(fem.WholeBoundary, field), fem.Conductivity(fem.AllCells, 0.5))
	j.matches(m, u, 1e-9, field)
	j.uniform(m, runtime.Must(u.Flux()), 1e-8, -1, 1.5, -2*solid)
	assert.InDeltaSlice(j, []float64{field(0.31, 0.17, 0.4*solid)}, runtime.Must(u.At(0.31, 0.17, 0.4*solid)), 1e-9)

	// λ = 2 and μ = 1.
	fields := []function{linear(1, 1, 2, 3), linear(2, 4, 5, 6), linear(3, 7, 8, 10)}[:m.Dim()]
	conditions := []fem.Condition{fem.Fix(fem.WholeBoundary, fields...), fem.Material(fem.AllCells, 8.0/3, 1.0/3)}
	stress := []float64{34, 42, 52, 6, 14, 10}
	if m.Dim() == 2 {
		conditions, stress = append(conditions, fem.PlaneStrain), []float64{14, 22, 12, 6, 0, 0}
	}
	u = j.elasticity(m, conditions...)
	j.matches(m, u, 1e-9, fields...)
	j.uniform(m, runtime.Must(u.Stress()), 1e-7, stress...)
}

// rollers lets a unit mesh shrink sideways.
func rollers(dim int) []fem.Condition {
	conditions := []fem.Condition{fem.Fix("left", 0).Along(fem.X), fem.Fix("bottom", 0).Along(dim - 1)}
	if dim == 3 {
		conditions = append(conditions, fem.Fix("front", 0).Along(fem.Y))
	}
	return conditions
}

func (j job) patchTestsPass() {
	for _, f := range families {
		m := j.adopt(f.rough(4))
		j.linearFieldsAreExact(m)
		j.matches(m, j.poisson(m, fem.Fix("left", 1), fem.Load("right", 6), fem.Conductivity("domain", 2)), 1e-9, linear(1, 3, 0, 0))

		steel := append(rollers(m.Dim()), fem.Material("domain", 2e11, 0.25))
		for _, pull := range []fem.Condition{fem.Load("right", 2e8).Along(fem.X), fem.Pressure("right", -2e8)} {
			u := j.elasticity(m, append(steel, pull)...)
			j.matches(m, u, 1e-12, []function{linear(0, 1e-3, 0, 0), linear(0, 0, -0.25e-3, 0), linear(0, 0, 0, -0.25e-3)}[:m.Dim()]...)
			j.uniform(m, runtime.Must(u.Stress()), 1, 2e8, 0, 0, 0, 0, 0)
			j.uniform(m, runtime.Must(u.VonMises()), 1, 2e8)
		}
		u := j.elasticity(m, append(steel, fem.Pressure(fem.WholeBoundary, 1e6))...)
		j.uniform(m, runtime.Must(u.Stress()), 0.01, -1e6, -1e6, -1e6*float64(m.Dim()-2), 0, 0, 0)

		u = j.elasticity(m, fem.Material("domain", 2.5, 0.25), fem.Fix(fem.WholeBoundary, []function{linear(0, 0, 1, 0), linear(0, 0, 0, 0), linear(0, 0, 0, 0)}[:m.Dim()]...))
		j.uniform(m, runtime.Must(u.VonMises()), 1e-8, math.Sqrt(3))
	}
}

func (j job) twoMaterialsInSeries() {
	stretch := func(x, _, _ float64) float64 { return 4*min(x, 0.5) + max(x-0.5, 0) }
	for _, f := range families {
		m := j.adopt(halves(f.mesh(4)))
		u := j.poisson(m, fem.Conductivity("near", 1), fem.Conductivity("20", 4), fem.Fix([]string{2: "curve:1", 3: "surface:1"}[m.Dim()], 0), fem.Load("2", 4))
		j.matches(m, u, 1e-9, stretch)
		j.uniform(m, runtime.Must(u.Flux()), 1e-8, -4, 0, 0)

		// With equal ν/E the halves shrink alike.
		u = j.elasticity(m, append(rollers(m.Dim()), fem.Material("far", 4, 0.4), fem.Material(fem.AllCells, 1, 0.1), fem.Load("right", 4).Along(fem.X))...)
		j.matches(m, u, 1e-9, []function{stretch, linear(0, 0, -0.4, 0), linear(0, 0, 0, -0.4)}[:m.Dim()]...)
	}
}

func (j job) dirichletValuesDoNotSwampLoads() {
	m := j.adopt(halves(families[1].mesh(8)))
	unlike := []fem.Condition{fem.Conductivity("near", 1e9), fem.Conductivity("far", 1), fem.Fix("left", 300)}
	s := runtime.Must(fem.Poisson(j.Context(), m, append(unlike, fem.Load("right", 2))...))
	assert.Empty(j, s.Warnings())
	j.matches(m, runtime.Must(s.Solve(j.Context(), sparse.Precondition(nil))), 1e-6, func(x, _, _ float64) float64 { return 300 + 2*max(x-0.5, 0) })

	s = runtime.Must(fem.Poisson(j.Context(), m, append(unlike, fem.Fix("right", 20))...))
	assert.Empty(j, s.Warnings())
	j.matches(m, runtime.Must(s.Solve(j.Context())), 1e-6, func(x, _, _ float64) float64 { return 300 - 560*max(x-0.5, 0) })
}

func (j job) functionsVary() {
	for _, f := range families[:3] {
		m := j.adopt(f.mesh(16))
		u := j.poisson(m, fem.Conductivity("domain", linear(1, 1, 0, 0)), fem.Fix("left", 0), fem.Load("right", 1))
		j.matches(m, u, 1e-3, func(x, _, _ float64) float64 { return math.Log(1 + x) })

		exact := func(x, y, _ float64) float64 { return x * x * y }
		u = j.poisson(m, fem.Load("domain", linear(0, 0, -2, 0)), fem.Fix("left", 0), fem.Fix("bottom", 0), fem.Load("right", linear(0, 0, 2, 0)), fem.Load("top", exact))
		j.matches(m, u, 1e-2, exact)
	}
	// A bar that hangs by its own weight, given in two parts.
	m := j.open("cube:3")
	u := j.elasticity(m, fem.Material("domain", 2, 0), fem.Fix("left", 0, 0, 0), fem.Load("domain", 3, 0, 0), fem.Load(fem.AllCells, 1).Along(fem.X))
	j.matches(m, u, 1e-9, func(x, _, _ float64) float64 { return 2*x - x*x }, linear(0, 0, 0, 0), linear(0, 0, 0, 0))
}

// These are the nodal equivalents of a uniform load on the right.
func (j job) pointLoadsBalance() {
	m := j.adopt(group(group(families[0].mesh(2), "side", mesh.Point, 2, 5, 8), "middle", mesh.Point, 5))
	j.matches(m, j.poisson(m, fem.Fix("left", 0), fem.Load("side", 0.25), fem.Load("middle", 0.25)), 1e-9, linear(0, 1, 0, 0))

	m = j.adopt(group(families[3].mesh(1), "edges", mesh.Line, 1, 3, 5, 7))
	u := j.elasticity(m, append(rollers(3), fem.Material("domain", 1, 0.3), fem.Load("edges", 0.5, 0, 0))...)
	j.uniform(m, runtime.Must(u.Stress()), 1e-9, 1, 0, 0, 0, 0, 0)
}

func betweenCircles(inner, outer float64) function {
	return func(x, y, _ float64) float64 { return math.Log(outer/math.Hypot(x, y)) / math.Log(outer/inner) }
}

// A quarter of a thick pipe, with radii 1 and 2.
func (j job) pressureMatchesLame() {
	m := j.adopt(move(families[0].mesh(24), func(p []float64) {
		sin, cos := math.Sincos(p[1] * math.Pi / 2)
		p[0], p[1] = (1+p[0])*cos, (1+p[0])*sin
	}))
	const nu = 0.3
	u := j.elasticity(m, fem.PlaneStrain, fem.Material("domain", 1, nu), fem.Pressure("left", 3), fem.Fix("bottom", 0).Along(fem.Y), fem.Fix("top", 0).Along(fem.X))
	strain := func(x, y float64) float64 { return (1 + nu) * (1 - 2*nu + 4/(x*x+y*y)) }
	j.matches(m, u, 0.01, func(x, y, _ float64) float64 { return x * strain(x, y) }, func(x, y, _ float64) float64 { return y * strain(x, y) })
	j.matches(m, j.poisson(m, fem.Fix("left", 1), fem.Fix("right", 0)), 1e-4, betweenCircles(1, 2))
}

func (j job) tiltedPlanesServe() {
	m := j.adopt(move(families[1].rough(4), func(p []float64) { p[0], p[2] = 0.6*p[0], 5+0.8*p[0] }))
	u := j.poisson(m, fem.Fix("left", 0), fem.Load("right", func(_, _, z float64) float64 { return z - 4.8 }))
	j.matches(m, u, 1e-9, linear(0, 1/0.6, 0, 0))
	j.uniform(m, runtime.Must(u.Flux()), 1e-8, -0.6, 0, -0.8)
	_, err := fem.Elasticity(j.Context(), m)
	assert.ErrorContains(j, err, "constant z")
}

func (j job) boxesAreScaledGrids() {
	for _, dim := range []int{2, 3} {
		m := runtime.Must(fem.Box(j.team, []float64{2, 3, 5}[:dim], []int{3, 1, 2}[:dim]))
		sides := [][2]string{{"left", "right"}, {"front", "back"}, {"bottom", "top"}}
		sides[dim-1] = sides[2]
		for axis, side := range sides[:dim] {
			u := j.poisson(m, fem.Fix(side[0], 0), fem.Load(side[1], 1))
			j.matches(m, u, 1e-9, func(x, y, z float64) float64 { return []float64{x, y, z}[axis] })
			assert.InDelta(j, []float64{2, 3, 5}[axis], runtime.Must(u.At(2, 3, 5))[0], 1e-9)
			_, err := u.At(2.001, 1, 1)
			require.ErrorContains(j, err, "is outside box 3x1")
		}
	}
	_, err := fem.Box(j.team, []float64{1, 1}, []int{1, 0})
	assert.ErrorContains(j, err, "axis 1 has size 1 and 0 cells")
	_, err = fem.Box(j.team, []float64{1, 1}, []int{1 << 40, 1 << 40})
	assert.ErrorContains(j, err, "too many")
}
