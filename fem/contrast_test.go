package fem_test

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/fem"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse"
)

// layers has one value between two planes of constant x, and another outside them.
func layers(from, to, inside, outside float64) function {
	return func(x, _, _ float64) float64 {
		if x > from && x < to {
			return inside
		}
		return outside
	}
}

// Two stiff plates at different values have a soft layer between them.
func (j job) inclusionsKeepTheirFlux() {
	m := j.open("square:12")
	across := func(x, _, _ float64) float64 { return 300 + 2*min(max(x-0.25, 0), 0.5) }
	for _, ratio := range []float64{1e6, 1e16, 1e30} {
		modulus := layers(0.25, 0.75, 1, ratio)
		s := runtime.Must(fem.Poisson(j.Context(), m, fem.Conductivity(fem.AllCells, modulus), fem.Fix("left", 300), fem.Fix("right", 301)))
		for _, option := range []sparse.Option{{}, sparse.Precondition(nil)} {
			u := runtime.Must(s.Solve(j.Context(), option))
			j.matches(m, u, 1e-5, across)
			j.uniform(m, runtime.Must(u.Flux()), 1e-5, -2, 0, 0)
		}
		zero := linear(0, 0, 0, 0)
		s = runtime.Must(fem.Elasticity(j.Context(), m, fem.Material(fem.AllCells, modulus, zero), fem.Fix("left", 300, 0), fem.Fix("right", 301, 0)))
		u := runtime.Must(s.Solve(j.Context()))
		j.matches(m, u, 1e-5, across, zero)
		j.uniform(m, runtime.Must(u.VonMises()), 1e-5, 2)
	}
}

func (j job) floatingInclusionsAreSolvedOrRefused() {
	m := j.open("square:12")
	across := func(x, _, _ float64) float64 { return 2*min(x, 0.25) + 2*max(x-0.75, 0) }
	zero := linear(0, 0, 0, 0)
	for _, ratio := range []float64{1e8, 9e13} {
		modulus := layers(0.25, 0.75, ratio, 1)
		for _, s := range []*fem.System{
			runtime.Must(fem.Poisson(j.Context(), m, fem.Conductivity(fem.AllCells, modulus), fem.Fix("left", 0), fem.Load("right", 2))),
			runtime.Must(fem.Elasticity(j.Context(), m, fem.Material(fem.AllCells, modulus, zero), fem.Fix("left", 0, 0), fem.Load("right", 2, 0))),
		} {
			u, err := s.Solve(j.Context())
			if ratio > 1e8 {
				assert.ErrorContains(j, err, "too ill-conditioned")
				continue
			}
			require.NoError(j, err)
			j.matches(m, u, 1e-5, []function{across, zero}[:s.Matrix().Shape()[0]/m.Nodes()]...)
		}
	}
}

func (j job) extremeFloatingInclusionsAreRefused() {
	m, zero := j.open("square:12"), linear(0, 0, 0, 0)
	_, err := fem.Poisson(j.Context(), m, fem.Conductivity(fem.AllCells, layers(0.25, 0.75, 1e30, 1)), fem.Fix("left", 0), fem.Load("right", 2))
	assert.ErrorContains(j, err, "is 1e+30 times stiffer than the material that supports it")
	_, err = fem.Elasticity(j.Context(), m, fem.Material(fem.AllCells, layers(0.5, 1, 1e30, 1), zero), fem.Fix("left", 0, 0), fem.Fix("right", 1).Along(fem.X))
	assert.ErrorContains(j, err, "is 1e+30 times stiffer", "it can translate along y")
}

// A stiff part that is turned keeps its place, but its strain is lost in the rounding of the turn.
func (j job) stressThatIsRoundingIsRefused() {
	m, turn := j.open("square:8"), []function{linear(0, 0, -0.1, 0), linear(0, 0.1, 0, 0)}
	solve := func(ratio float64) *fem.Solution {
		return runtime.Must(runtime.Must(fem.Elasticity(j.Context(), m, fem.Material(fem.AllCells, layers(0, 0.5, ratio, 1), linear(0, 0, 0, 0)),
			fem.Fix("left", turn...), fem.Load("right", 2, 0))).Solve(j.Context()))
	}
	j.uniform(m, runtime.Must(solve(1e8).VonMises()), 1e-4, 2)
	u := solve(1e16)
	j.matches(m, u, 1e-6, func(x, y, _ float64) float64 { return 2*max(x-0.5, 0) - 0.1*y }, turn[1])
	_, err := u.VonMises()
	assert.ErrorContains(j, err, "rounding hides the flux or stress")
}

func (j job) unitsDoNotMatter() {
	m := j.open("square:4")
	for _, unit := range []float64{1e-200, 1e200} {
		u := j.elasticity(m, fem.Material(fem.AllCells, unit, 0), fem.Fix("left", 0, 0), fem.Load("right", unit, 0))
		j.matches(m, u, 1e-9, linear(0, 1, 0, 0), linear(0, 0, 0, 0))
		j.uniform(m, runtime.Must(u.VonMises()), 1e-9*unit, unit)
	}
}
