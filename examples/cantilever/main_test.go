package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/fem"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestAgreesWithBeamTheory(t *testing.T) {
	assert.InEpsilon(t, 0.4e-3, theory(), 0.01, "FL³/3EI, and a little for shear")
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		const n = 8
		u := runtime.Must(bend(t.Context(), team, n))
		assert.InEpsilon(t, -theory(), runtime.Must(u.At(length, width/2, height/2))[fem.Z], 0.02)

		// My/I at the centre of a top cell, halfway along. Cells are numbered with x varying fastest.
		cell := 5*n + 10*n*(n/2)*(n-1)
		moment, y := force*length*(0.5-0.5/(10*n)), height*(0.5-0.5/n)
		stress := runtime.Must(global.Get(runtime.Must(u.Stress()), cell, 0))
		assert.InEpsilon(t, moment*y/(width*height*height*height/12), stress, 0.02)
	})
}
