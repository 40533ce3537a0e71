package runtime_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// A rank that closes a team late reads its peers' votes, which they have freed by then.
// If their shared files had shrunk, it would die of a bus error.
func TestALateRankClosesATeamWhileItsPeersAllocate(t *testing.T) {
	t.Setenv("TRINE_SHARED", "1")
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		block := layout.Dist(layout.Block)
		big := runtime.Must(runtime.NewArray[float64](team, block, 1<<22))
		part := runtime.Must(team.Split(0)) // its votes lie beyond the array
		require.NoError(t, part.Agree(nil))
		big.Free()
		if team.Rank() == 1 {
			time.Sleep(300 * time.Millisecond)
		}
		require.NoError(t, part.Close())
		small := runtime.Must(runtime.NewArray[float64](team, block, 1<<16))
		require.Equal(t, make([]float64, 1<<15), small.Local().Data())
	})
}
