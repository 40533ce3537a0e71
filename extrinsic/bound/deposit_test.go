package bound_test

import (
	"embed"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic/bound"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

var (
	//go:embed testdata/deposit
	depositSources embed.FS
	//go:embed testdata/deposit.hpf
	depositText string
)

func TestAccumulateAddsShadowsAndEachRanksCopy(t *testing.T) {
	runtest.Run(t, []int{1, 4}, func(t *testing.T, team *runtime.Team) {
		deposit := (&bound.Interface{File: "deposit.hpf", Text: depositText, Sources: depositSources}).Routine("deposit")
		for _, m := range []layout.Mapping{line.Shadow(1).Periodic(0), layout.Dist(layout.Cyclic(1)), layout.Replicated} {
			rho, bins := vector(team, m, 10.0, 10, 10, 10, 10), vector[int32](team, m, 100, 200)
			require.NoError(t, deposit.Call(team, bound.Array(rho), bound.Array(bins)))
			assert.Equal(t, []float64{15, 11, 12, 13, 14}, whole(rho))
			assert.Equal(t, []int32{102, 203}, whole(bins))
		}
	})
}
