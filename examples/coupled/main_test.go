package main

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// serial is both models in one plain loop, stored by rows.
func serial(n, steps int) (air, sea []float64) {
	at := func(i, j int) int { return min(max(i, 0), n-1)*2*n + (j+2*n)%(2*n) }
	for k := range 2 * n * n {
		air, sea = append(air, climate(k/(2*n), n)), append(sea, firstSea(k/(2*n), k%(2*n), n))
	}
	for range steps {
		a, s := slices.Clone(air), slices.Clone(sea)
		for i := range n {
			for j := range 2 * n {
				k := at(i, j)
				air[at(i, j+1)] = a[k] + airCoupling*(s[k]-a[k])
				sea[k] += diffusion*(s[at(i-1, j)]+s[at(i+1, j)]+s[at(i, j-1)]+s[at(i, j+1)]-4*s[k]) + seaCoupling*(a[k]-s[k])
			}
		}
	}
	return air, sea
}

func TestTheTeamsGetWhatOneLoopGets(t *testing.T) {
	runtest.Run(t, []int{1, 2, 3, 4, 6}, func(t *testing.T, team *runtime.Team) {
		for _, n := range []int{1, 7} { // the first leaves ranks empty
			const steps = 17
			air, sea, err := simulate(team, n, steps)
			require.NoError(t, err)
			wantAir, wantSea := serial(n, steps)
			for i, row := range air.Part().Indices(0).All() {
				for j, column := range air.Part().Indices(1).All() {
					assert.InDelta(t, wantAir[row*2*n+column], air.Local().At(i, j), 1e-12)
					assert.InDelta(t, wantSea[row*2*n+column], sea.Local().At(i, j), 1e-12)
				}
			}
			assert.Equal(t, fmt.Sprintf("air from %.4f to %.4f °C, sea from %.4f to %.4f °C",
				slices.Min(wantAir), slices.Max(wantAir), slices.Min(wantSea), slices.Max(wantSea)), summary(air, sea))
		}
	})
}

func TestHeatIsConserved(t *testing.T) {
	heat := func(air, sea []float64) (total float64) {
		for k := range air {
			total += air[k]/airCoupling + sea[k]/seaCoupling
		}
		return total
	}
	assert.InEpsilon(t, heat(serial(9, 0)), heat(serial(9, 50)), 1e-12)
}
