package graph500

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/graph"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestTheGeneratorHasTheExpectedShape(t *testing.T) {
	const scale = 16
	tuples, touched, loops := generate(scale, 0, 1), map[uint32]bool{}, 0
	require.Len(t, tuples, 16<<scale)
	for _, e := range tuples {
		if touched[e[0]], touched[e[1]] = true, true; e[0] == e[1] {
			loops++
		}
	}
	assert.InDelta(t, 0.286, 1-float64(len(touched))/(1<<scale), 0.005)
	assert.InDelta(t, 500, loops, 3*22)
	assert.Equal(t, generate(5, 0, 1), slices.Concat(generate(5, 0, 3), generate(5, 1, 3), generate(5, 2, 3)))
}

func TestLabelsArePermuted(t *testing.T) {
	for bits := 1; bits <= 12; bits++ {
		p, seen := newPermutation(bits, 1), make([]bool, 1<<bits)
		for n := range uint32(1 << bits) {
			seen[p.of(n)] = true
		}
		assert.NotContains(t, seen, false)
	}
}

func TestStatistics(t *testing.T) {
	assert.Equal(t, Summary{1, 1.5, 3, 4.5, 5, 3, 1.8257418583505538}, summarise([]float64{5, 1, 4, 2}))
	rates := harmonic([]float64{1, 0.25})
	assert.InDeltaSlice(t, []float64{1, 4, 1.6, 1.35764502}, []float64{rates.Min, rates.Max, rates.Mean, rates.StdDev}, 1e-8)
}

func TestOnRanks(t *testing.T) {
	runtest.Run(t, oracle.Ranks, func(t *testing.T, job *runtime.Team) {
		corruptTrees(t, job)
		for _, scale := range []int{1, 9} {
			r := runtime.Must(Run(t.Context(), job, scale, 4, graph.Tune(func(t *graph.Techniques) { t.GroupSize = 2 })))
			assert.Equal(t, min(4, 1<<scale), r.Roots)
			assert.Greater(t, r.Tuples.Max, 15.9*float64(int(1)<<scale))
			assert.Positive(t, r.TEPS.Mean)
		}
		_, err := Run(t.Context(), job, 32, 1)
		assert.ErrorContains(t, err, "from 1 to 31")
	})
}

func corruptTrees(t *testing.T, job *runtime.Team) {
	// A square 0-1-3-2 with a tail 3-4, a loop and a duplicate; 5-6 lie apart.
	var tuples []tuple
	if job.Rank() == 0 {
		tuples = []tuple{{0, 1}, {2, 0}, {1, 3}, {3, 2}, {4, 3}, {4, 4}, {1, 0}, {5, 6}}
	}
	for _, c := range []struct {
		rule            int
		parents, depths []int64
	}{
		{0, []int64{0, 0, 0, 1, 3, -1, -1}, []int64{0, 1, 1, 2, 3, -1, -1}},
		{0, []int64{0, 0, 0, 2, 3, -1, -1}, []int64{0, 1, 1, 2, 3, -1, -1}},
		{1, []int64{0, 0, 0, 4, 3, -1, -1}, []int64{0, 1, 1, 2, 3, -1, -1}}, // a cycle
		{1, []int64{1, 0, 0, 1, 3, -1, -1}, []int64{0, 1, 1, 2, 3, -1, -1}}, // no root
		{1, []int64{0, 0, 0, 1, 3, 5, 5}, []int64{0, 1, 1, 2, 3, 0, 1}},     // a second root
		{1, []int64{0, 0, 0, 1, 7, -1, -1}, []int64{0, 1, 1, 2, 3, -1, -1}},
		{1, []int64{0, 0, 0, 1, 5, -1, -1}, []int64{0, 1, 1, 2, 3, -1, -1}}, // an unreached parent
		{2, []int64{0, 0, 0, 1, 3, -1, -1}, []int64{0, 1, 1, 2, 2, -1, -1}},
		{2, []int64{0, 0, 0, 1, 3, -1, -1}, []int64{1, 2, 2, 3, 4, -1, -1}},
		{3, []int64{0, 0, 3, 1, 3, -1, -1}, []int64{0, 1, 3, 2, 3, -1, -1}}, // the long way round
		{4, []int64{0, 0, 0, 1, -1, -1, -1}, []int64{0, 1, 1, 2, -1, -1, -1}},
		{5, []int64{0, 0, 0, 1, 3, 0, 5}, []int64{0, 1, 1, 2, 3, 1, 2}},
	} {
		var parents, depths []int64
		for v := job.Rank(); v < len(c.parents); v += job.Size() {
			parents, depths = append(parents, c.parents[v]), append(depths, c.depths[v])
		}
		runtime.Check(begin("a test", job, 0).Run(func() {
			n, err := newValidator((*team.Team)(job), 7, tuples, graph.Techniques{}).validate(0, parents, depths)
			if c.rule > 0 {
				assert.ErrorContains(t, err, fmt.Sprintf("rule %d is broken", c.rule), "%v", c)
			} else if assert.NoError(t, err) {
				assert.Equal(t, 7, n)
			}
		}))
	}
}
