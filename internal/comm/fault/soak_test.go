package fault_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	goruntime "runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/models/serial"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

type holdings struct{ heap, resident, files, mappings, goroutines, communicator int }

func measure(team *runtime.Team) holdings {
	for range 3 { // finalizers hold their blocks for a cycle
		debug.FreeOSMemory()
		time.Sleep(10 * time.Millisecond)
	}
	var memory goruntime.MemStats
	goruntime.ReadMemStats(&memory)
	var size, pages int
	runtime.Must(fmt.Sscan(string(runtime.Must(os.ReadFile("/proc/self/statm"))), &size, &pages))
	// Both MPIs number communicators in the low bits, and reuse the numbers. Many are taken, to get past any gaps.
	highest := 0
	for range 32 {
		c := runtime.Must(team.Comm().Dup())
		defer func() { _ = c.Free() }() // a failure would show as a leak
		highest = max(highest, int(c.Fortran()&0xffff))
	}
	return holdings{int(memory.HeapAlloc), pages * os.Getpagesize(), len(runtime.Must(os.ReadDir("/proc/self/fd"))),
		bytes.Count(runtime.Must(os.ReadFile("/proc/self/maps")), []byte("\n")), goruntime.NumGoroutine(), highest}
}

func TestAHundredThousandCallsHoldNothing(t *testing.T) {
	const callsInRound, rounds, warmUp = 5, 20_000, 2_000
	var (
		dealt = extrinsic.Array[float64]("x", extrinsic.InOut, layout.Dist(layout.Cyclic(3)))
		whole = extrinsic.Array[float64]("x", extrinsic.InOut, layout.Serial)
		each  = extrinsic.Array[float64]("x", extrinsic.In, layout.Replicated)
		block = extrinsic.Array[float64]("x", extrinsic.InOut, line)

		inFortran = extrinsic.NativeLocal(kernels.Fortran("f_add"), dealt, dealt.LocalExtent(0))
		onOneRank = extrinsic.NativeSerial(kernels.Fortran("f_add"), whole, whole.GlobalExtent(0))
		inGo      = extrinsic.Local("look", func(f *local.Frame) error { return f.Comm().Barrier() }, each)
		fill      = extrinsic.Global("fill", func(f *global.Frame) error { return global.Fill(block.Global(f), 1) }, block)
		failing   = extrinsic.Serial("fail", func(*serial.Frame) error { return errors.New("broken") }, whole)
	)
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		round := func(team *runtime.Team, n int) error {
			a := runtime.Must(runtime.NewArray[float64](team, line, n))
			require.Error(t, failing.Call(team, whole.Is(a)))
			require.NoError(t, errors.Join(fill.Call(team, block.Is(a)), inFortran.Call(team, dealt.Is(a)),
				onOneRank.Call(team, whole.Is(a)), inGo.Call(team, each.Is(a))))
			require.Equal(t, float64(3*n), runtime.Must(global.Sum(a)))
			if n == 9999 {
				return arrayio.Write(runtest.Dir()+"/a.npy", a)
			}
			return nil
		}
		// On a busy machine each meeting of two ranks costs a time slice, so most rounds are on a team of one.
		usual := team
		if os.Getenv("TRINE_TEST_LARGE") == "" {
			usual = runtime.Must(team.Split(team.Rank()))
			defer func() { assert.NoError(t, usual.Close()) }()
		}
		var early holdings
		for i := range rounds {
			if i == warmUp {
				early = measure(team)
			}
			switch {
			case i%500 == 0:
				require.NoError(t, team.RunTasks(runtime.Task{Name: "some", Ranks: []int{1, 0}, Body: func(task *runtime.Team) error { return round(task, 9999) }}))
			case i%50 == 0:
				require.NoError(t, round(team, 9000+i/50)) // in shared memory
			case i%50 == 1:
				require.NoError(t, round(usual, 9000))
			default:
				require.NoError(t, round(usual, 1+i%1500)) // more layouts than any cache keeps
			}
		}
		late := measure(team)
		t.Logf("after %d calls %+v, after %d %+v", callsInRound*warmUp, early, callsInRound*rounds, late)
		assert.Less(t, late.heap, early.heap+2<<20)
		assert.Less(t, late.resident, early.resident+8<<20)
		assert.LessOrEqual(t, late.files, early.files)
		assert.Less(t, late.mappings, early.mappings+60) // a new thread brings a few
		assert.LessOrEqual(t, late.goroutines, early.goroutines+2)
		assert.LessOrEqual(t, late.communicator, early.communicator)
	})
}
