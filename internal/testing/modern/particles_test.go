package modern

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/particles"
	trine "github.com/trine-hpc/trine/runtime"
)

type dot struct {
	X  [2]float64
	ID int
}

func listOf[P any](team *trine.Team, values ...P) *particles.List[P] {
	return trine.Must(particles.FromFunc(team, len(values), func(i int) P { return values[i] }))
}

func lists(t *testing.T, team *trine.Team) {
	for _, n := range []int{0, 2, 1001} {
		dots := trine.Must(particles.FromFunc(team, n, func(i int) dot { return dot{[2]float64{1, float64(i)}, i} }))
		var even, odd []dot
		for _, d := range dots.Local() {
			if d.X[1] += 0.5; d.ID%2 == 0 {
				even = append(even, d)
			} else {
				odd = append(odd, d)
			}
		}
		second := listOf(team, dot{}, dot{})
		require.NoError(t, Drift(team, dots, 0.5))
		require.NoError(t, Breed(team, dots, second))
		assert.Equal(t, slices.Concat(even, even), dots.Local())
		assert.Equal(t, odd, second.Local())
		assert.ErrorContains(t, Breed(team, dots, dots), "another argument too")
	}

	mote := MoteT{BirthStep: 3, Table: [2][3]float64{{1, 2, 3}, {4, 5, 6}}, Tags: [2]TagT{{false, 7}, {false, 8}}}
	motes := listOf(team, mote, mote, mote, mote)
	require.NoError(t, Age(team, motes))
	for _, m := range motes.Local() {
		assert.Equal(t, MoteT{BirthStep: -3, Table: [2][3]float64{{1, 2, 4}, {4, 5, 6}}, Tags: [2]TagT{{false, 7}, {true, 8}}}, m)
	}
	assert.Equal(t, 4, trine.Must(motes.Count()))
	assert.ErrorContains(t, Age(team, listOf(team, MoteT{BirthStep: 1 << 40})), "the field BirthStep of a particle: 1099511627776 does not fit")

	type spark struct {
		At [2][3]float32
		ID int32
	}
	parent, child := spark{[2][3]float32{{0, 0, 9}}, 2}, spark{At: [2][3]float32{1: {9}}}
	sparks, converted := listOf(team, parent), listOf(team, Spark{parent.At, 2})
	require.NoError(t, ScatterSparks(team, sparks))
	require.NoError(t, ScatterSparks(team, converted))
	if team.Rank() == 0 {
		assert.Equal(t, []spark{parent, child, child}, sparks.Local())
		assert.Equal(t, []Spark{{parent.At, 2}, {child.At, 0}, {child.At, 0}}, converted.Local())
	}
	assert.ErrorContains(t, ScatterSparks(team, listOf(team, spark{ID: 3})), "set n to 4, but had room for 3 particles")

	type swapped struct {
		ID int
		X  [2]float64
	}
	type single struct {
		X  [2]float32
		ID int
	}
	type longer struct {
		X        [2]float64
		ID, Mass int
	}
	assert.ErrorContains(t, Drift(team, listOf[swapped](team), 1), "modern.swapped does not match TYPE(dot_t): it has the field ID in place of the component x")
	assert.ErrorContains(t, Drift(team, listOf[single](team), 1), "its field X is [2]float32, but the component is REAL(8), which is [2]float64 in Go")
	assert.ErrorContains(t, Drift(team, listOf[longer](team), 1), "its field Mass is not a component")
	assert.ErrorContains(t, Drift(team, listOf[struct{ X [2]float64 }](team), 1), "no field for the component id")
}
