package extrinsic_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/perfmodel"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestExplainGivesSecondsWithAProfile(t *testing.T) {
	const path = "../perfmodel/testdata/version1.json"
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		var got extrinsic.Movement
		note := func(m extrinsic.Movement) { got = m }
		t.Setenv("TRINE_MACHINE", "absent.json")
		require.ErrorContains(t, extrinsic.Explain(team, note), `cannot read the profile "absent.json"`)
		if team.Rank() == 0 {
			t.Setenv("TRINE_MACHINE", path)
		}
		require.NoError(t, extrinsic.Explain(team, note))

		a, p := runtime.Must(runtime.NewArray[float64](team, rows, 60, 40)), extrinsic.Array[float64]("p", extrinsic.InOut, columns)
		require.NoError(t, extrinsic.Local("probe", nothing, p).Call(team, p.Is(a)))
		profile, needed := runtime.Must(perfmodel.ReadProfile(path)), runtime.Must(layout.New(columns, 2, 60, 40))
		there, back := runtime.Must(profile.PredictMove(a.Layout(), needed, 8)), runtime.Must(profile.PredictMove(needed, a.Layout(), 8))
		assert.Equal(t, there.Seconds+back.Seconds, got.Seconds)
		assert.Regexp(t, `^probe: p moves 37.5 KiB in about [0-9.]+ µs, `, got.String())
	})
}
