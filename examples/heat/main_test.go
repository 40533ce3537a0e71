package main

import (
	"math"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// The first temperature is an eigenvector of the stencil, so each step only scales it.
func TestThePlateCoolsAsTheClosedFormSays(t *testing.T) {
	runtest.Run(t, []int{1, 3, 4, 6, 12}, func(t *testing.T, team *runtime.Team) {
		for _, n := range []int{2, 17} { // the first leaves ranks empty
			angle := math.Pi / float64(n+1)
			factor := 1 - 4*rate*(1-math.Cos(angle))

			u, steps, err := cool(team, n, "")
			require.NoError(t, err)
			assert.Equal(t, int(math.Ceil(math.Log(0.5)/math.Log(factor))), steps)
			for i, row := range u.Part().Indices(0).All() {
				for j, column := range u.Part().Indices(1).All() {
					want := math.Pow(factor, float64(steps)) * math.Sin(angle*float64(row+1)) * math.Sin(angle*float64(column+1))
					assert.InDelta(t, want, u.Local().At(i, j), 1e-13)
				}
			}
		}
	})
}

// A warning lasts, so every run after it makes one step.
func TestAWarningOnOneRankStopsAllAtACheckpoint(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		want, steps, err := cool(team, 9, "")
		require.NoError(t, err)
		require.False(t, runtime.Must(team.TimeIsUp()))
		require.NoError(t, team.Agree(nil))
		if team.Rank() == 2 {
			require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGUSR1))
		}
		for !runtime.Must(team.TimeIsUp()) {
		}
		path := runtest.Dir() + "/heat.ckpt"
		for run := 1; run < steps; run++ {
			_, reached, err := cool(team, 9, path)
			require.ErrorIs(t, err, runtime.ErrTimeUp)
			require.Equal(t, run, reached)
		}
		got, _, err := cool(team, 9, path)
		require.NoError(t, err)
		for i := range got.Part().Indices(0).All() {
			for j := range got.Part().Indices(1).All() {
				assert.Equal(t, want.Local().At(i, j), got.Local().At(i, j))
			}
		}
	})
}
