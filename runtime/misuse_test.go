package runtime_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestAViewDoesNotOutliveItsArraysMemory(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		a := runtime.Must(global.Full(team, layout.Dist(layout.Block), []int{9}, 1.0))
		old := a.Local()
		require.NoError(t, a.Redistribute(layout.Dist(layout.BlockOf(3))))
		old.Fill(2) // nothing has moved
		assert.Equal(t, 18.0, runtime.Must(global.Sum(a)))

		require.NoError(t, a.Redistribute(layout.Dist(layout.Cyclic(1))))
		const remapped = "the view is from before its array was remapped; call Local again"
		assert.PanicsWithError(t, remapped, func() { old.Fill(3) })
		assert.PanicsWithError(t, remapped, func() { old.Slice(0, 1, 2, 1).At(0) })

		fresh := a.Local()
		runtime.Must(a.Section(layout.All)).Free()
		assert.Equal(t, 2.0, fresh.At(0))
		a.Free()
		assert.PanicsWithError(t, "the view is of an array that has been freed; free the array after the last use of its views", func() { fresh.At(0) })
	})
}

func TestReplicatedArraysStartOutAlike(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		_, err := runtime.Wrap(team, []int32{1, int32(team.Rank() / 2)}, layout.Replicated, 2)
		assert.ErrorContains(t, err, "ranks 0 and 2 have different values")
		_, err = global.FromFunc(team, layout.Replicated, []int{2}, func([]int) int32 { return int32(team.Rank()) })
		assert.ErrorContains(t, err, "ranks 0 and 1 have different values")
		assert.Equal(t, int32(3), runtime.Must(global.Sum(runtime.Must(runtime.Wrap(team, []int32{1, 2}, layout.Replicated, 2)))))
	})
}

func TestDepositsThatARemappingDropsAreNotForgotten(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		m := layout.Dist(layout.Block).Shadow(1)
		a := runtime.Must(runtime.NewArray[float64](team, m, 9))
		require.NoError(t, a.Redistribute(m.Shadow(2)))
		if team.Rank() == 1 {
			a.Local().Set(1, -1)
		}
		require.NoError(t, global.AddShadows(a))
		assert.Equal(t, 1.0, runtime.Must(global.Get(a, 2)))
		if team.Rank() == 1 {
			a.Local().Set(1, -1)
		}
		require.NoError(t, a.Redistribute(m))
		assert.ErrorContains(t, global.AddShadows(a), "were lost when it was remapped")
		require.NoError(t, global.ClearShadows(a))
		assert.NoError(t, global.AddShadows(a))
	})
}
