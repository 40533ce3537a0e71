package spmd_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/partition/spmd"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestAVectorMayBeLongerThanARanksMemory(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		const length = 1 << 35
		assert.NoError(t, spmd.Run(team, "F", func(r *spmd.Rank) {
			template, x := r.Block(), spmd.New[float64, []float64](r, "x", length)
			x.Align(template.Axis(0))
			own, first := x.Write(template.Axis(0)), 0
			for p := r.Parts(template, 0, length); p.Next(); {
				first, own[p.Hi-1] = p.Lo, float64(p.Hi)
			}
			shadowed := x.Read(template.Axis(0), spmd.Halo(1, 0, spmd.Box{spmd.All}))
			if r.Parts(template, 0, length).Next() && first > 0 {
				assert.Equal(t, float64(first), shadowed[first-1])
			}
		}))
	})
}
