package calibrate

import (
	"context"
	goruntime "runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/collective"
	coreteam "github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestEveryLinkIsMeasured(t *testing.T) {
	runtest.Run(t, []int{6}, func(t *testing.T, team *runtime.Team) {
		begin := func(ctx context.Context) *collective.Operation {
			return collective.Begin("perfmodel.Calibrate", (*coreteam.Team)(team)).Context(ctx)
		}
		// Ranks 1 and 3 count as a second host, so that neither host's are consecutive.
		p, err := run(begin(t.Context()), Quick, func() int { return []int{0, 1, 0, 1, 0, 0}[team.Rank()] })
		require.NoError(t, err)
		assert.Equal(t, []int{6, 2, 4, minRounds}, []int{p.Ranks, p.Hosts, p.RanksPerHost, p.Rounds})
		assert.Equal(t, goruntime.NumCPU() < 4, p.Oversubscribed)
		groups := map[string]int{}
		for _, c := range p.Curves() {
			groups[c.Group]++
			assert.GreaterOrEqual(t, len(c.Bytes), 2, "%s, %s", c.Group, c.Name)
		}
		assert.Equal(t, map[string]int{
			"Messages within a host": 5, "Messages between hosts": 5,
			"Collectives on 2 ranks": 4, "Collectives on 4 ranks": 4, "Collectives on 6 ranks": 4,
			"Moves on 1 rank of a host": 5, "Moves on 2 ranks of a host": 5, "Moves on 4 ranks of a host": 5,
			"PCG with 1 rank of a host busy": 6, "PCG with 2 ranks of a host busy": 6, "PCG with 4 ranks of a host busy": 6,
		}, groups)
		assert.Equal(t, []int{4, 2}, []int{p.WithinHost.Loads[1].Senders, p.BetweenHosts.Loads[1].Senders})
		assert.Equal(t, []float64{7, 27, 14}, []float64{p.Occupancies[2].Narrow.EntriesPerRow, p.Occupancies[2].Wide.EntriesPerRow, p.Occupancies[2].Ragged.EntriesPerRow})

		own := agree.Of(string(runtime.Must(p.Encode())))
		first := []agree.Hash{own}
		require.NoError(t, mpi.Bcast(team.Comm(), first, 0))
		assert.Equal(t, first[0], own)

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if team.Rank() == 3 {
			cancel()
		}
		_, err = Run(begin(ctx), Quick)
		assert.ErrorIs(t, err, context.Canceled)
	})
}
