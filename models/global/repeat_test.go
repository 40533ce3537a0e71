//go:build !race

package global_test

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// The race detector makes pools forget.
func TestRepeatedOperationsAllocateNothingAndCutNoCorners(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		m, shape := layout.Dist(layout.Whole, layout.Block).Shadow(1, 1), []int{8, 8}
		u, v := runtime.Must(global.Full(team, m, shape, 1.5)), runtime.Must(global.Full(team, m, shape, 0.0))
		mask := runtime.Must(global.FromFunc(team, layout.Dist(layout.Whole, layout.Block), shape, func(i []int) bool { return i[0] != i[1] }))
		line := runtime.Must(runtime.NewArray[float64](team, layout.Dist(layout.Block), 8))
		var sum float64
		body := func(out []float64, r *global.Run) {
			copy(out, global.Read(r, u, -1, 1))
			global.Contribute(r, &sum, out[0])
		}
		only := func(_ float64, err error) error { return err }
		operations := map[string]func() error{
			"Fill": func() error { return global.Fill(v, 2.5, global.Where(mask)) },
			"Copy": func() error { return global.Copy(v, u) },
			"Map":  func() error { return global.Map(v, u, math.Sqrt) },
			"Zip":  func() error { return global.Zip(v, v, u, math.Hypot) },
			"Sum":  func() error { return only(global.Sum(u, global.Where(mask))) },
			"Max":  func() error { return only(global.Max(u)) },
			"Dot":  func() error { return only(global.Dot(u, v)) },
			"Norm": func() error { return only(global.Norm(u, 2)) },
			"Get":  func() error { return only(global.Get(u, 3, 7)) },
			"Along": func() error {
				return errors.Join(global.ReduceAlong(line, u, 0, global.Add), global.ReduceAlong(line, u, 1, global.Add))
			},
			"shifts": func() error { return errors.Join(global.CShift(v, u, 1, -3), global.EOShift(v, u, 0, 2, 0.5)) },
			"halo":   func() error { return global.FillShadows(u) },
			"ForAll": func() error {
				return global.ForAll(v, body, global.Stencil(u), global.Within(layout.Span(1, 8, 2), layout.All), global.Reducing(&sum, global.Add))
			},
		}
		for _, name := range slices.Sorted(maps.Keys(operations)) {
			var err error
			count := testing.AllocsPerRun(50, func() { err = cmp.Or(err, operations[name]()) })
			require.NoError(t, err)
			assert.Zero(t, count, name)
		}

		// Zeros beyond the edges are written once, until the program could have changed them.
		held := u.Local()
		held.Set(9, -1, 0)
		require.NoError(t, global.FillShadows(u))
		assert.Zero(t, held.At(-1, 0))
		held.Set(9, 8, 1)
		require.NoError(t, global.ForAll(v, func(out []float64, r *global.Run) { copy(out, global.Read(r, u, 1, 0)) }, global.Stencil(u)))
		assert.Equal(t, 1.5*56, runtime.Must(global.Sum(v)))

		// The vectorised functions must round as this Go's own do.
		x := runtime.Must(global.Random(team, layout.Dist(layout.Block), []int{999}, 1, func(r *rand.Rand) float64 { return 20 * r.NormFloat64() }))
		y := runtime.Must(global.Full(team, layout.Dist(layout.Block), []int{999}, 0.0))
		for _, f := range []func(float64) float64{math.Exp, math.Log, math.Sin, math.Cos, math.Sqrt, math.Abs} {
			require.NoError(t, global.Map(y, x, f))
			assert.True(t, slices.EqualFunc(runtime.Must(global.ToSlice(x, global.AllRanks)), runtime.Must(global.ToSlice(y, global.AllRanks)),
				func(x, y float64) bool { return f(x) == y || math.IsNaN(f(x)) && math.IsNaN(y) }))
		}
	})
}
