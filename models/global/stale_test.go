package global_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
	"github.com/trine-hpc/trine/storage"
)

func TestCheckingFindsStaleShadows(t *testing.T) {
	t.Setenv("TRINE_CHECK", "1")
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		m := layout.Dist(layout.Whole, layout.Block).Shadow(0, 1)
		u, v := runtime.Must(runtime.NewArray[float64](team, m, 4, 6)), runtime.Must(runtime.NewArray[float64](team, m, 4, 6))
		for culprit := range team.Size() {
			u.Local().Fill(0)
			err := global.ForAll(v, func([]float64, *global.Run) {
				if team.Rank() == culprit {
					u.Local().Set(1, 2, 1)
				}
			}, global.Stencil(u))
			assert.ErrorContains(t, err, fmt.Sprintf("global.ForAll: rank %d: array 1 ", culprit))
			assert.ErrorContains(t, err, fmt.Sprintf("changed at [2, 1], globally [2, %d], while the loop was reading it, so its shadows were stale", 2*culprit+1))
		}

		// A change between a fill and a loop, or to the loop's own target, leaves nothing stale.
		require.NoError(t, global.FillShadows(u))
		u.Local().Fill(2)
		require.NoError(t, global.ForAll(u, func(out []float64, r *global.Run) { copy(out, global.Read(r, u, 0, 1)) }, global.Stencil(u)))
		assert.EqualValues(t, 2*4*5, runtime.Must(global.Sum(u)))

		staleReads(t, team)
	})
}

// at returns what At gives or throws.
func at(v storage.View[float64], index ...int) (value float64, err error) {
	defer func() { err, _ = recover().(error) }()
	return v.At(index...), nil
}

func staleReads(t *testing.T, team *runtime.Team) {
	m := layout.Dist(layout.Block, layout.Whole).Shadow(1, 1).Periodic(0)
	u := runtime.Must(global.Full(team, m, []int{6, 2}, 1.0))
	view := u.Local()
	reads := func(want float64, index ...int) {
		t.Helper()
		got, err := at(view, index...)
		assert.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for culprit := range team.Size() {
		require.NoError(t, errors.Join(global.Fill(u, 1), global.FillShadows(u)))
		below := runtime.Must(u.Section(layout.At((2*culprit+5)%6), layout.Span(1, 2, 1)))
		require.NoError(t, global.Fill(below, 7))
		reads(1, -1, 0)
		reads(1, 2, 1)
		if _, err := at(view, -1, 1); team.Rank() == culprit {
			assert.ErrorContains(t, err, "the shadow cell [-1, 1] of array 3 ")
			assert.ErrorContains(t, err, "stale: it holds 1, but its element is 7 since global.Fill; call FillShadows first")
		} else {
			assert.NoError(t, err)
		}
	}

	for k, write := range []func() error{
		func() error { return global.Set(u, 7, 5, 1) },
		func() error {
			return global.CopyAll([]*runtime.Array[float64]{u}, []*runtime.Array[float64]{runtime.Must(global.Full(team, m, u.Shape(), 7.0))})
		},
	} {
		require.NoError(t, errors.Join(global.Fill(u, 1), global.FillShadows(u), write()))
		if _, err := at(view, -1, 1); team.Rank() == 0 {
			assert.ErrorContains(t, err, "its element is 7 since global."+[]string{"Set", "CopyAll"}[k])
		}
	}

	p := extrinsic.Array[float64]("p", extrinsic.InOut, m)
	set := func(value float64) error {
		return extrinsic.Local("set", func(f *local.Frame) error { p.Local(f).Fill(value); return nil }, p).Call(team, p.Is(u))
	}
	require.NoError(t, set(3))
	_, err := at(view.Transpose(), 0, 2)
	assert.ErrorContains(t, err, "its element is 3 since the call of set;")
	require.NoError(t, extrinsic.Global("again", func(f *global.Frame) error { return global.Fill(p.Global(f), 4) }, p).Call(team, p.Is(u)))
	_, err = at(view, 2, 0)
	assert.ErrorContains(t, err, "it holds 3, but its element is 4 since the call of again;")

	// None of these is stale: a cell set by hand, a boundary value, the values of a start, or a deposit.
	view.Set(8, 2, 0)
	reads(8, 2, 0)
	view.Set(9, 0, -1)
	require.NoError(t, global.Fill(u, 5))
	reads(9, 0, -1)
	e := runtime.Must(global.StartShadows(u))
	require.NoError(t, errors.Join(global.Fill(u, 6), e.Wait()))
	reads(5, -1, 0)
	require.NoError(t, errors.Join(global.ClearShadows(u), global.Fill(u, 2)))
	reads(0, -1, 0)
}
