package extrinsic_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/models/serial"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
	"github.com/trine-hpc/trine/storage"
)

var (
	blocks = layout.Dist(layout.Block)
	dealt  = layout.Dist(layout.Cyclic(1))
)

func all[T runtime.Element](a *runtime.Array[T]) []T {
	return runtime.Must(global.ToSlice(a, global.AllRanks))
}

// randomArgument returns an array of labels: as declared, in another mapping, or a section.
func randomArgument[T runtime.Element](r *rand.Rand, team *runtime.Team, declared layout.Mapping, shape []int) *runtime.Array[T] {
	switch r.IntN(4) {
	case 0:
		return runtime.Must(global.FromFunc(team, declared, shape, oracle.Label[T]))
	case 1:
		larger, fixed := oracle.Around(r, shape)
		whole := runtime.Must(runtime.NewArray[T](team, oracle.Random(r, team.Size(), larger).Mapping, larger...))
		section := runtime.Must(whole.Section(oracle.RandomSection(r, larger, fixed, shape).Ranges...))
		return runtime.Must(section, global.Copy(section, runtime.Must(global.FromFunc(team, declared, shape, oracle.Label[T]))))
	}
	return runtime.Must(global.FromFunc(team, oracle.Random(r, team.Size(), shape).Mapping, shape, oracle.Label[T]))
}

// writer declares a procedure of a random model, which visits each element that it holds.
// With stop, it then fails on rank 0.
func writer[T runtime.Element](r *rand.Rand, team *runtime.Team, intent extrinsic.Intent, shape []int, stop error,
	visit func(v storage.View[T], at, index []int),
) (call func(*runtime.Array[T]) error, declared oracle.Case, isLocal bool) {
	model := r.IntN(3)
	if declared = oracle.Random(r, team.Size(), shape); model == 2 {
		declared.Mapping = layout.Serial
	}
	p := extrinsic.Array[T]("p", intent, declared.Mapping)
	part := func(v storage.View[T]) error {
		for at, index := range declared.Elements(team.Rank()) {
			visit(v, at, index)
		}
		if team.Rank() > 0 {
			return nil
		}
		return stop
	}
	procedure := []*extrinsic.Procedure{
		extrinsic.Global("g", func(f *global.Frame) error { return part(p.Global(f).Local()) }, p),
		extrinsic.Local("l", func(f *local.Frame) error { return part(p.Local(f).View) }, p),
		extrinsic.Serial("s", func(f *serial.Frame) error {
			for index := range oracle.Indices(shape) {
				visit(p.Serial(f), index, index)
			}
			return stop
		}, p),
	}[model]
	return func(a *runtime.Array[T]) error { return procedure.Call(team, p.Is(a)) }, declared, model == 1
}

func partlySet[T runtime.Element](t *testing.T, team *runtime.Team, r *rand.Rand) {
	written := func(index []int) T { return oracle.Label[T](append(slices.Clone(index), 1)) }
	for round := range 24 {
		shape, oneIn := oracle.Shape(r, 200), int32(1+r.IntN(3))
		chosen := func(index []int) bool { return oracle.Label[int32](index)%oneIn == 0 }
		var stop error
		if round%3 == 0 {
			stop = errors.ErrUnsupported
		}
		call, declared, _ := writer(r, team, []extrinsic.Intent{extrinsic.Out, extrinsic.Out, extrinsic.Out, extrinsic.InOut}[round%4], shape, stop,
			func(v storage.View[T], at, index []int) {
				if chosen(index) {
					v.Set(written(index), at...)
				}
			})
		a := randomArgument[T](r, team, declared.Mapping, shape)
		require.ErrorIs(t, call(a), stop)
		holds(t, a, func(index []int) T {
			if chosen(index) {
				return written(index)
			}
			return oracle.Label[T](index)
		})
	}
}

func TestOutputsHoldWhatWasWrittenAndKeepTheRestInAnyMapping(t *testing.T) {
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		r := rand.New(rand.NewPCG(3, uint64(team.Size())))
		for _, test := range []func(*testing.T, *runtime.Team, *rand.Rand){
			partlySet[float32], partlySet[float64], partlySet[complex64], partlySet[complex128],
			partlySet[int32], partlySet[int64], partlySet[uint8], partlySet[bool],
		} {
			test(t, team, r)
		}
	})
}

func TestLongOutputsKeepTheirEnds(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		y := extrinsic.Array[float64]("y", extrinsic.Out, blocks)
		interior := extrinsic.Local("interior", func(f *local.Frame) error {
			y.Local(f).Slice(0, 1, y.Local(f).Extent(0)-1, 1).Fill(2)
			return nil
		}, y)
		for _, n := range []int{3000, 3_300_000} { // in cache, and out of it
			a := runtime.Must(global.Full(team, dealt, []int{n}, 1.0))
			require.NoError(t, interior.Call(team, y.Is(a)))
			assert.Equal(t, float64(2*n-6), runtime.Must(global.Sum(a)))
			assert.Equal(t, 1.0, runtime.Must(global.Get(a, n/3)))
		}
	})
}

func TestAMovedOutputThatIsReadFirstIsAnError(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		y := extrinsic.Array[float32]("y", extrinsic.Out, blocks)
		a := runtime.Must(global.Full(team, dealt, []int{6}, float32(1)))
		err := extrinsic.Local("add", func(f *local.Frame) error {
			y.Local(f).Set(2-y.Local(f).At(1), 1)
			return nil
		}, y).Call(team, y.Is(a))
		assert.EqualError(t, err, `calling add: argument "y": it is an output, but the procedure read elements that it had not set; declare it INOUT`)
		assert.Equal(t, []float32{1, 1, 1, 1, 1, 1}, all(a))
	})
}

func TestWritingAnInputIsAnErrorInAnyMapping(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		const n = 3000
		x, y := extrinsic.Array[float64]("x", extrinsic.In, blocks.Shadow(1)), extrinsic.Array[float64]("y", extrinsic.InOut, dealt)
		inLocal := func(write func(v storage.View[float64]) error) *extrinsic.Procedure {
			return extrinsic.Local("spoil", func(f *local.Frame) error { return write(x.Local(f).View) }, x)
		}
		inGlobal := func(write func(a *runtime.Array[float64]) error) *extrinsic.Procedure {
			return extrinsic.Global("spoil", func(f *global.Frame) error { return write(x.Global(f)) }, x)
		}
		for _, m := range []layout.Mapping{blocks.Shadow(1), dealt} {
			a, other := runtime.Must(global.Full(team, m, []int{n}, 1.0)), runtime.Must(global.Full(team, dealt, []int{n}, 2.0))
			for i, procedure := range []*extrinsic.Procedure{
				inLocal(func(v storage.View[float64]) error { v.Set(5, 777); return nil }),
				inLocal(func(v storage.View[float64]) error { v.Slice(0, 3, 5, 1).Fill(5); return nil }),
				inLocal(func(v storage.View[float64]) error { return storage.Copy(v.Slice(0, 0, 2, 1), v.Slice(0, 2, 4, 1)) }),
				inGlobal(func(a *runtime.Array[float64]) error { return global.Set(a, 5, 777) }),
				inGlobal(func(a *runtime.Array[float64]) error { return global.Copy(a, other) }),
				inGlobal(func(a *runtime.Array[float64]) error { return runtime.Transfer(team, a, other) }),
				inGlobal(func(a *runtime.Array[float64]) error {
					return global.Fill(runtime.Must(a.Section(layout.Span(3, 5, 1))), 5)
				}),
				inGlobal(func(a *runtime.Array[float64]) error { return extrinsic.Local("inner", nothing, y).Call(team, y.Is(a)) }),
			} {
				assert.ErrorContains(t, procedure.Call(team, x.Is(a)), `argument "x": it is an input, but the procedure writes it; declare it INOUT`, i)
				assert.Equal(t, float64(n), runtime.Must(global.Sum(a)), i)
			}
			assert.NoError(t, inLocal(func(v storage.View[float64]) error {
				v.Set(9, -1)
				v.Slice(0, -1, 0, 1).Fill(9)
				return nil
			}).Call(team, x.Is(a)), "shadows are the body's to set")
			assert.NoError(t, global.Fill(a, 1), "the caller's own array stays writable")
			assert.ErrorContains(t, inLocal(func(v storage.View[float64]) error { clear(v.Data()[500:700]); return nil }).Call(team, x.Is(a)),
				`argument "x": it is an input`)
		}
	})
}

func TestDepositsAreAddedInAnyMapping(t *testing.T) {
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		r := rand.New(rand.NewPCG(4, uint64(team.Size())))
		for round := range 120 {
			shape := oracle.Shape(r, 200)
			var stop error
			if round%6 == 0 {
				stop = errors.ErrUnsupported
			}
			call, declared, isLocal := writer(r, team, extrinsic.Accumulate, shape, stop, func(v storage.View[int64], at, _ []int) {
				v.Set(v.At(at...)+7, at...)
			})
			a, deposits := randomArgument[int64](r, team, declared.Mapping, shape), int64(7)
			if isLocal {
				deposits *= int64(runtime.Must(layout.New(declared.Mapping, team.Size(), shape...)).Replicas())
			}
			if stop != nil {
				deposits = 0
			}
			require.ErrorIs(t, call(a), stop)
			holds(t, a, func(index []int) int64 { return oracle.Label[int64](index) + deposits })
		}
	})
}

func TestDepositsInShadowsArriveOrAreRefused(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		ring := blocks.Shadow(1).Periodic(0)
		deposit := func(intent extrinsic.Intent, rho *runtime.Array[float64]) error {
			p := extrinsic.Array[float64]("rho", intent, ring)
			return extrinsic.Local("deposit", func(f *local.Frame) error {
				a := p.Local(f)
				if intent != extrinsic.Accumulate {
					a.Fill(0)
				}
				for i, cell := range a.Indices(0).All() {
					a.Set(a.At(i+1)+float64(cell), i+1)
				}
				return nil
			}, p).Call(team, p.Is(rho))
		}
		for i, m := range []layout.Mapping{ring, ring.Shadow(2), layout.Serial.Shadow(1).Periodic(0), layout.Replicated.Shadow(1)} {
			rho := runtime.Must(global.Full(team, m, []int{8}, 100.0))
			require.NoError(t, global.FillShadows(rho))
			require.NoError(t, deposit(extrinsic.Accumulate, rho))
			assert.Equal(t, []float64{107, 100, 101, 102, 103, 104, 105, 106}, all(rho))

			require.NoError(t, deposit(extrinsic.Out, rho))
			if err := global.AddShadows(rho); i == 0 || err == nil {
				assert.NoError(t, err)
				assert.Equal(t, []float64{7, 0, 1, 2, 3, 4, 5, 6}, all(rho))
			} else {
				assert.ErrorContains(t, err, "the intent Accumulate")
			}
			require.NoError(t, global.ClearShadows(rho))
			require.NoError(t, deposit(extrinsic.InOut, rho))
			assert.ErrorContains(t, global.AddShadows(rho), "the intent Accumulate")
		}
		flags, count := extrinsic.Array[bool]("flags", extrinsic.Accumulate, ring), extrinsic.Scalar[int]("count", extrinsic.Accumulate)
		assert.ErrorContains(t, extrinsic.Local("f", nothing, flags).Call(team), "count in an int32 array")
		assert.ErrorContains(t, extrinsic.Local("f", nothing, count).Call(team), "Reduce(mpi.Sum)")
	})
}

func TestCopiesAreComparedAtAnySize(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		const n = 1 << 18
		r := extrinsic.Array[float64]("r", extrinsic.InOut, layout.Replicated)
		set := func(v storage.View[float64]) error { v.Set(float64(team.Rank()/2), n-1); return nil }
		for _, procedure := range []*extrinsic.Procedure{
			extrinsic.Local("set", func(f *local.Frame) error { return set(r.Local(f).View) }, r),
			extrinsic.Global("set", func(f *global.Frame) error { return set(r.Global(f).Local()) }, r),
		} {
			for _, m := range []layout.Mapping{layout.Replicated, blocks} {
				assert.ErrorContains(t, procedure.Call(team, r.Is(runtime.Must(runtime.NewArray[float64](team, m, n)))), "the copies of ranks 0 and 2")
			}
		}
	})
}
