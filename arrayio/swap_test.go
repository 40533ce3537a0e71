package arrayio_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

type vector = runtime.Array[float64]

func TestCheckpointsOfSwappedArrays(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		path := inDir("state")
		zeros := func() *vector { return runtime.Must(runtime.NewArray[float64](team, line, 4)) }
		advance := func(to, from *vector) {
			require.NoError(t, global.Map(to, from, func(x float64) float64 { return x + 1 }))
		}
		saves := func(want float64, items ...arrayio.Item) {
			t.Helper()
			saved := zeros()
			require.NoError(t, arrayio.Save(team, path, items...))
			require.NoError(t, arrayio.Restore(team, path, arrayio.Array("u", saved)))
			require.Equal(t, 4*want, runtime.Must(global.Sum(saved)))
		}

		u, v := zeros(), zeros()
		variable, kept, other := arrayio.Variable("u", &u), arrayio.Array("u", u), arrayio.Array("v", v)
		for step := 1; step <= 5; step++ {
			advance(v, u)
			u, v = v, u
			saves(float64(step), variable, arrayio.Array("v", v))
			saves(float64(step), arrayio.Array("u", u))
			if step%2 == 0 {
				saves(float64(step), kept, other)
			} else if step > 1 {
				require.ErrorContains(t, arrayio.Save(team, path, kept), "make it with arrayio.Variable")
				require.ErrorContains(t, arrayio.Restore(team, path, kept), "has been swapped")
			}
		}
		u, v = v, u
		require.NoError(t, arrayio.Restore(team, path, variable))
		require.Equal(t, 4*5.0, runtime.Must(global.Sum(u)))
		require.ErrorContains(t, arrayio.Save(team, path, arrayio.Variable[float64]("u", nil)), "the pointer is nil")

		in, out := extrinsic.Array[float64]("in", extrinsic.In, line), extrinsic.Array[float64]("out", extrinsic.InOut, line)
		step := extrinsic.Local("step", func(*local.Frame) error { return nil }, in, out)
		kept = arrayio.Array("u", u)
		for range 3 {
			require.NoError(t, step.Call(team, in.Is(u), out.Is(v)))
			u, v = v, u
		}
		require.ErrorContains(t, arrayio.Save(team, path, kept), "has been swapped")

		// None of these leaves its state in another array.
		w := zeros()
		swapThrice := func(u *vector) (newest *vector) {
			a, b := u, v
			for range 3 {
				advance(b, a)
				a, b = b, a
			}
			return a
		}
		for _, addThree := range []func(u *vector){
			func(u *vector) { advance(v, u); advance(u, v); advance(u, u); advance(v, u) },
			func(u *vector) { require.NoError(t, global.Copy(u, swapThrice(u))) },
			func(u *vector) { newest := swapThrice(u); copy(u.Local().Data(), newest.Local().Data()) },
			func(u *vector) {
				advance(v, u)
				advance(v, v)
				chain := []*vector{v, u, w}
				for k := range 2 {
					advance(chain[k+1], chain[k])
				}
			},
		} {
			u := zeros()
			kept := arrayio.Array("u", u)
			for step := 1; step <= 3; step++ {
				addThree(u)
				saves(float64(3*step), kept)
			}
		}
	})
}
