package runtime_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestVotesAgreeInSharedMemoryAndByMessages(t *testing.T) {
	for _, shared := range []string{"0", "1"} {
		t.Run("TRINE_SHARED="+shared, func(t *testing.T) {
			t.Setenv("TRINE_SHARED", shared)
			runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
				for round := range 100 {
					// A team's last vote must be read before its memory is used again.
					part := runtime.Must(team.Split(0))
					var mine error
					if round%4 == team.Rank() {
						mine = errors.New("no")
					}
					var failure *runtime.RankError
					require.Equal(t, round%4 < 3, errors.As(part.Agree(mine), &failure) && failure.Rank == round%4)
					require.NoError(t, part.Agree(nil))
					require.NoError(t, part.Close())
				}
			})
		})
	}
}

func TestARankThatWaitsInAVoteKeepsItsMessagesMoving(t *testing.T) {
	t.Setenv("OMPI_MCA_btl_vader_single_copy_mechanism", "none") // so that both ends must work
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		values := make([]float64, 1<<20)
		var sending *mpi.Request
		if team.Rank() == 0 {
			values[len(values)-1] = 7
			sending = runtime.Must(mpi.Isend(team.Comm(), values, 1, 5))
		} else {
			var status mpi.Status
			for found := false; !found; {
				var err error
				status, found, err = mpi.Iprobe[float64](team.Comm(), mpi.AnySource, mpi.AnyTag)
				require.NoError(t, err)
			}
			require.Equal(t, mpi.Status{Source: 0, Tag: 5, Count: len(values)}, status)
			runtime.Must(mpi.Recv(team.Comm(), values, 0, 5))
		}
		require.NoError(t, team.Agree(nil))
		require.NoError(t, mpi.WaitAll(sending))
		require.Equal(t, 7.0, values[len(values)-1])
	})
}
