package runtime_test

import (
	"math/rand/v2"
	goruntime "runtime"
	"syscall"
	"testing"
	"unsafe"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

var dealt = layout.Dist(layout.Cyclic(1))

func labels(team *runtime.Team, m layout.Mapping, shape ...int) *runtime.Array[int64] {
	return runtime.Must(global.FromFunc(team, m, shape, oracle.Label[int64]))
}

// requireWith checks that each element of a lies where it should, with the label of
// the index that value gives.
func requireWith(t *testing.T, a *runtime.Array[int64], target *layout.Layout, place, value func([]int) []int) {
	t.Helper()
	local := make([]int, a.Layout().Axes())
	for index := range oracle.Indices(a.Shape()) {
		require.ElementsMatch(t, target.Owners(place(index)...), a.Layout().Owners(index...), "%v of %v", index, a)
		held := a.Part().Size() > 0
		for k := 0; held && k < len(index); k++ {
			local[k], held = a.Part().Indices(k).Local(index[k])
		}
		require.True(t, !held || a.Local().At(local...) == oracle.Label[int64](value(index)), "%v of %v", index, a)
	}
}

func itself(index []int) []int { return index }

func TestSectionsAndAlignedArraysFollowARedistribution(t *testing.T) {
	runtest.Run(t, []int{1, 3, 4}, func(t *testing.T, team *runtime.Team) {
		r := rand.New(rand.NewPCG(7, uint64(team.Size())))
		for range 12 {
			shape := oracle.Shape(r, 40)
			larger, fixed := oracle.Around(r, shape)
			root := labels(team, oracle.Random(r, team.Size(), larger).Mapping, larger...)
			picked := oracle.RandomSection(r, larger, fixed, shape)
			section := runtime.Must(root.Section(picked.Ranges...))
			first, second := labels(team, layout.Serial.Ordered(layout.RowMajor), shape...), labels(team, layout.Replicated, shape...)
			require.NoError(t, first.Realign(section))
			require.NoError(t, second.Realign(first))
			for range 2 {
				m := oracle.Random(r, team.Size(), larger).Mapping
				require.NoError(t, root.Redistribute(m))
				want := runtime.Must(layout.New(m, team.Size(), larger...))
				requireWith(t, root, want, itself, itself)
				requireWith(t, section, want, picked.Outer, picked.Outer)
				requireWith(t, first, want, picked.Outer, itself)
				requireWith(t, second, want, picked.Outer, itself)
			}
			assert.Equal(t, layout.RowMajor, first.Layout().Order())
		}
	})
}

func TestRealignMovesOnlyTheNamedArray(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		template := runtime.Must(runtime.NewTemplate(team, line, 30))
		a, b, other := labels(team, line, 10), labels(team, line, 5), labels(team, line, 10)
		require.NoError(t, a.Realign(template, layout.Follow(0, 3, 1)))
		require.NoError(t, b.Realign(a, layout.Follow(0, -2, 9)))
		require.NoError(t, a.Realign(other))
		require.NoError(t, template.Redistribute(layout.Dist(layout.Cyclic(4))))
		requireWith(t, a, other.Layout(), itself, itself)
		requireWith(t, b, template.Layout(), func(i []int) []int { return []int{3*(9-2*i[0]) + 1} }, itself)
		assert.Equal(t, 4, template.Layout().BlockSize(0))

		require.NoError(t, other.Realign(template, layout.Follow(0, 1, 0))) // which leaves a behind
		require.NoError(t, b.Redistribute(line))                            // which ends its alignment
		require.NoError(t, template.Redistribute(dealt))
		assert.Equal(t, []string{"CYCLIC", "BLOCK", "BLOCK"}, []string{other.Layout().Format(0).Name(), a.Layout().Format(0).Name(), b.Layout().Format(0).Name()})

		memory := &a.Local().Data()[0]
		require.NoError(t, a.Redistribute(layout.Dist(layout.BlockOf(4))))
		assert.Same(t, memory, &a.Local().Data()[0], "nothing moves between equal layouts")
	})
}

func TestAlignmentKeepsNothingAlive(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		const n = 10_000 // enough for shared memory
		root := labels(team, line, n)
		aligned := func(m layout.Mapping) *runtime.Array[int64] {
			a := labels(team, m, n)
			require.NoError(t, a.Realign(root))
			return a
		}
		dropped, freed, kept := weak.Make(aligned(line)), aligned(line), aligned(line)
		view, first := freed.Local(), freed.Local().At(0)
		if team.Rank() == 1 {
			goruntime.GC()
			assert.Nil(t, dropped.Value())
			freed.Free()
		}
		aligned(line.Shadow(1)).Free() // which could not follow
		require.NoError(t, root.Redistribute(dealt))
		assert.True(t, kept.Layout().SameOwners(root.Layout()))
		assert.True(t, team.Rank() == 1 || view.At(0) == first, "a view keeps its values")
		_, err := freed.Section(layout.All)
		assert.ErrorContains(t, err, "has been freed")
	})
}

func TestDeadArraysServeAgain(t *testing.T) {
	t.Setenv("GOGC", "100")
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		const n, partBytes = 1 << 22, 16 << 20
		shm.Enabled = true
		a := runtime.Must(global.Full(team, line, []int{n}, 1.0))
		file := shm.Locate(unsafe.Pointer(&a.Local().Data()[0])).FD
		requirePeak := func(parts int) {
			var stat syscall.Stat_t
			require.NoError(t, syscall.Fstat(file, &stat))
			require.LessOrEqual(t, int(stat.Blocks)*512, parts*partBytes)
		}
		for step := range 6 {
			require.NoError(t, a.Redistribute([]layout.Mapping{dealt, line}[step%2]))
			requirePeak(3)
		}
		for range 6 {
			next := runtime.Must(runtime.NewArray[float64](team, line, n))
			requirePeak(3)
			require.NoError(t, global.Zip(next, next, a, func(zero, x float64) float64 { return zero + x }))
			a = next
		}
		require.EqualValues(t, n, runtime.Must(global.Sum(a)))

		// Slices that outlive a remapping or Free have their memory to themselves.
		moved := a.Local().Data()
		require.NoError(t, a.Redistribute(dealt))
		freed := a.Local().Data()
		a.Free()
		for range 3 {
			next := runtime.Must(runtime.NewArray[float64](team, line, n))
			moved[0], freed[0] = 2, 2
			require.Zero(t, runtime.Must(global.Max(next)))
		}
		assert.Equal(t, 1.0, moved[1])
	})
}

func TestRemappingDoesNotDependOnTheCollector(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		for _, collect := range []bool{false, true} {
			template := runtime.Must(runtime.NewTemplate(team, layout.Dist(layout.GenBlock(12, 0)), 12))
			require.NoError(t, labels(team, layout.Serial.Shadow(1), 2).Realign(template, layout.Follow(0, 1, 8)))
			if collect {
				goruntime.GC()
			}
			var before, after goruntime.MemStats
			goruntime.ReadMemStats(&before)
			assert.ErrorContains(t, template.Redistribute(dealt), "Free it first")
			require.NoError(t, template.RedistributeRelabelled(line))
			goruntime.ReadMemStats(&after)
			assert.Equal(t, 0, template.Layout().Owner(8), "the dropped array counts")
			assert.Equal(t, before.NumForcedGC, after.NumForcedGC)
		}
	})
}

func TestAChainResolvesAlikeAfterOneRankCollectsItsRoot(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		b, c, d := labels(team, line, 8), labels(team, line, 8), labels(team, line, 8)
		kept := map[int]*runtime.Array[int64]{team.Rank(): labels(team, line, 8)}
		require.NoError(t, b.Realign(kept[team.Rank()]))
		dropped := weak.Make(kept[team.Rank()])
		delete(kept, 1)
		goruntime.GC()
		require.Equal(t, team.Rank() == 1, dropped.Value() == nil)
		require.NoError(t, c.Realign(b))
		require.NoError(t, d.Realign(c))
		require.NoError(t, c.Redistribute(dealt))
		assert.NoError(t, global.Copy(b, d), "d follows the root, not c, and is intact on all ranks")
		requireWith(t, d, b.Layout(), itself, itself)
		goruntime.KeepAlive(kept)
	})
}

func TestARefusedRemappingMovesNothing(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		a, rimmed := labels(team, line, 6), labels(team, line.Shadow(1), 6)
		before := a.Layout()
		require.NoError(t, rimmed.Realign(a))
		assert.ErrorContains(t, a.Redistribute(dealt), "is aligned with it and cannot follow")
		assert.ErrorContains(t, a.Redistribute(rows), "the array has 1 axis")
		assert.ErrorIs(t, a.Redistribute(layout.Dist(layout.BlockOf(3+team.Rank()))), runtime.ErrMismatch)
		assert.ErrorContains(t, runtime.Must(a.Section(layout.All)).Redistribute(line), "remap that instead")
		assert.ErrorContains(t, a.Realign(rimmed, layout.Follow(0, 1, 1)), "whose extent is 6")
		assert.ErrorContains(t, a.Realign(nil), "the target: the array is nil")
		assert.ErrorContains(t, (*runtime.Template)(nil).Redistribute(line), "is nil")

		x := extrinsic.Array[int64]("x", extrinsic.InOut, layout.Serial)
		remap := extrinsic.Global("remap", func(f *global.Frame) error {
			assert.ErrorContains(t, x.Global(f).Redistribute(line), "is lent to a running procedure")
			return a.Redistribute(layout.Serial)
		}, x)
		assert.ErrorContains(t, remap.Call(team, x.Is(rimmed)), "is lent to a running procedure")
		assert.Same(t, before, a.Layout())
		requireWith(t, rimmed, before, itself, itself)

		var resident *runtime.Array[int64]
		require.NoError(t, team.RunTasks(runtime.Task{Name: "all", Ranks: []int{1, 0}, Body: func(task *runtime.Team) error {
			assert.ErrorContains(t, global.Fill(a, 0), "reach its arrays with Array.Resident")
			resident = runtime.Must(a.Resident(task))
			assert.ErrorContains(t, resident.Redistribute(line), "is lent to")
			return nil
		}}))
		copied := labels(team, line, 6)
		require.NoError(t, runtime.Transfer(team, copied, a))
		require.NoError(t, a.Redistribute(layout.Serial))
		assert.ErrorContains(t, runtime.Transfer(team, copied, resident), "has been remapped since")
		require.NoError(t, global.Fill(copied, 0))
		require.NoError(t, runtime.Transfer(team, copied, a))
		requireWith(t, copied, before, itself, itself)
	})
}
