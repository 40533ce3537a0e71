package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestAgreesWithNumPyAndRestartsExactly(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		_, energy := simulate(team, 16, 6, "")
		assert.InDelta(t, 0.124971874649208, energy, 1e-14, "mpi4py-fft's")

		checkpoint := filepath.Join(runtest.Dir(), "vortex.ckpt")
		simulate(team, 16, 2, checkpoint)
		_, restarted := simulate(team, 16, 6, checkpoint)
		assert.Equal(t, energy, restarted)
	})
}
