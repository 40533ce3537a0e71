package runtime_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	inside "github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// sentBytes returns how many bytes change rank during work, in the whole team.
func sentBytes(team *runtime.Team, work func()) int {
	total := func() int {
		traffic := (*inside.Team)(team).Mover().Traffic()
		return traffic.Shared + traffic.Messages
	}
	bytes := []int{-total()}
	work()
	bytes[0] += total()
	return runtime.Must(bytes, mpi.Allreduce(team.Comm(), bytes, mpi.Sum))[0]
}

func TestRelabelledAndFoldedArraysKeepTheirValues(t *testing.T) {
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		r := rand.New(rand.NewPCG(11, uint64(team.Size())))
		for range 10 {
			shape := oracle.Shape(r, 40)
			a, follower := labels(team, oracle.Folded(r, team.Size(), shape).Mapping, shape...), labels(team, layout.Serial, shape...)
			require.NoError(t, follower.Realign(a))
			require.NoError(t, a.RedistributeRelabelled(oracle.Folded(r, team.Size(), shape).Mapping))
			requireWith(t, a, a.Layout(), itself, itself)
			requireWith(t, follower, a.Layout(), itself, itself)
		}
		if team.Size() == 6 {
			a := labels(team, layout.Dist(layout.Block).On(0, 1, 2, 3), 48)
			assert.Equal(t, 16*8, sentBytes(team, func() { require.NoError(t, a.RedistributeRelabelled(layout.Dist(layout.Block))) }))
			requireWith(t, a, a.Layout(), itself, itself)
		}
		if team.Size() == 2 {
			templateFollowsItsHeavierArray(t, team)
		}
	})
}

// The second half of the template passes from rank 0 to rank 1, unless they swap.
func templateFollowsItsHeavierArray(t *testing.T, team *runtime.Team) {
	template := runtime.Must(runtime.NewTemplate(team, layout.Dist(layout.GenBlock(12, 0)), 12))
	light, heavy := runtime.Must(global.Full(team, layout.Serial, []int{6}, uint8(1))), labels(team, layout.Serial, 2)
	require.NoError(t, light.Realign(template))
	require.NoError(t, heavy.Realign(template, layout.Follow(0, 1, 8)))
	assert.Equal(t, 6, sentBytes(team, func() { require.NoError(t, template.RedistributeRelabelled(layout.Dist(layout.Block))) }))
	assert.Equal(t, []int{1, 0}, template.Layout().Mapping().Ranks())
	assert.Equal(t, []int{1, 0}, []int{light.Layout().Owner(5), heavy.Layout().Owner(1)})

	remap := []func(layout.Mapping) error{heavy.Redistribute, heavy.RedistributeRelabelled}[team.Rank()]
	assert.ErrorIs(t, remap(dealt), runtime.ErrMismatch)
}
