package fault_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/models/serial"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestWhatCannotFitIsRefusedWithTheSizes(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		_, err := runtime.NewArray[float64](team, layout.Replicated, shm.HostLimit().Bytes/8/2)
		assert.ErrorContains(t, err, "on each of the ranks that share a host")

		shm.HostLimit = func() shm.Limit { return shm.Limit{Bytes: 20 << 20, Cgroup: true} }
		var (
			mib         = func(n int) *runtime.Array[float64] { return runtime.Must(runtime.NewArray[float64](team, line, n<<17)) }
			whole, more = extrinsic.Array[float64]("u", extrinsic.In, layout.Serial), extrinsic.Array[float64]("v", extrinsic.In, layout.Serial)
			each        = extrinsic.Array[float64]("u", extrinsic.In, layout.Replicated)
			nothing     = func(*serial.Frame) error { return nil }
			gather      = extrinsic.Serial("gather", nothing, whole)
			spread      = extrinsic.Local("spread", func(*local.Frame) error { return nil }, each)
		)
		const allowed = ", but the job's cgroup allows 20.0 MiB on its host; "
		assert.NoError(t, gather.Call(team, whole.Is(mib(10))))
		err = gather.Call(team, whole.Is(mib(12)))
		t.Log(err)
		assert.Regexp(t, `^calling gather: .*argument "u": .* needs 12.0 MiB on one rank beside 12.0 MiB in use`+allowed+`work on it distributed`, err)
		assert.ErrorContains(t, extrinsic.Serial("two", nothing, whole, more).Call(team, whole.Is(mib(7)), more.Is(mib(7))), "beside 14.0 MiB in use")

		assert.NoError(t, spread.Call(team, each.Is(mib(5))))
		err = spread.Call(team, each.Is(mib(6)))
		t.Log(err)
		assert.ErrorContains(t, err, "needs 18.0 MiB (6.0 MiB on each of the ranks that share a host) beside 6.0 MiB in use"+allowed+"distribute it")

		_, err = global.ToSlice(mib(7), global.AllRanks)
		assert.ErrorContains(t, err, "needs 21.0 MiB")
		assert.ErrorContains(t, mib(7).Redistribute(layout.Replicated), "needs 21.0 MiB")
	})
}
