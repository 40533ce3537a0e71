package global_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// shadowed returns a labelled array with some shadows, and who holds what of it.
func shadowed(r *rand.Rand, team *runtime.Team, shape []int) (*runtime.Array[int64], oracle.Case) {
	for {
		c := oracle.Random(r, team.Size(), shape)
		if dist.HasShadows(runtime.Must(layout.New(c.Mapping, team.Size(), shape...))) {
			return runtime.Must(global.FromFunc(team, c.Mapping, shape, oracle.Label[int64])), c
		}
	}
}

func stencilShape(r *rand.Rand) []int {
	for {
		if shape := oracle.Shape(r, 200); len(shape) > 0 && len(shape) < 5 {
			return shape
		}
	}
}

// neighbour returns the index at some offsets, or nil beyond an edge.
func neighbour(l *layout.Layout, index, offsets []int) []int {
	moved := slices.Clone(index)
	for k, n := range l.Shape() {
		if moved[k] += offsets[k]; l.Periodic(k) {
			moved[k] = (moved[k]%n + n) % n
		} else if moved[k] < 0 || moved[k] >= n {
			return nil
		}
	}
	return moved
}

func labelAt(l *layout.Layout, index, offsets []int) int64 {
	if index = neighbour(l, index, offsets); index == nil {
		return 0
	}
	return oracle.Label[int64](index)
}

func offsetsWithin(r *rand.Rand, l *layout.Layout) (offsets []int) {
	for k := range l.Axes() {
		s := l.Shadow(k)
		offsets = append(offsets, r.IntN(s.Low+s.High+1)-s.Low)
	}
	return offsets
}

func TestStencilsMatchASerialLoop(t *testing.T) {
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		r := rand.New(rand.NewPCG(4, uint64(team.Size())))
		chosen := func(index []int) bool { return oracle.Label[uint8](index) > 60 }
		for round := range 120 {
			shape := stencilShape(r)
			u, held := shadowed(r, team, shape)
			w, dst := u, u
			if round%3 == 0 {
				w, _ = shadowed(r, team, shape)
			}
			if round%4 > 0 {
				held = oracle.Random(r, team.Size(), shape)
				dst = runtime.Must(global.FromFunc(team, held.Mapping, shape, oracle.Label[int64]))
			}
			plain := runtime.Must(global.FromFunc(team, oracle.Random(r, team.Size(), shape).Mapping, shape, oracle.Label[int32]))
			options := []global.Option{global.Stencil(u, w), global.Using(plain)}
			masked, lo, hi := r.IntN(3) == 0, make([]int, len(shape)), slices.Clone(shape)
			if masked {
				options = append(options, global.Where(runtime.Must(global.FromFunc(team, oracle.Random(r, team.Size(), shape).Mapping, shape, chosen))))
			}
			if r.IntN(2) == 0 {
				var ranges []layout.Range
				for k, n := range shape {
					lo[k], hi[k] = r.IntN(n/3+1), n-r.IntN(n/3+1)
					ranges = append(ranges, layout.Span(lo[k], hi[k], 1))
				}
				options = append(options, global.Within(ranges...))
			}
			first, second, axis := offsetsWithin(r, u.Layout()), offsetsWithin(r, w.Layout()), r.IntN(len(shape))
			require.NoError(t, global.ForAll(dst, func(out []int64, run *global.Run) {
				for i := range out {
					out[i] *= 3
				}
				x, y, z := global.Read(run, u, first...), global.Read(run, w, second...), global.Read(run, plain)
				for i, index := range run.Indices(axis) {
					out[i] += x[i] - 5*y[i] + int64(z[i])*int64(index)
				}
			}, options...))
			for local, index := range held.Elements(team.Rank()) {
				want, inside := oracle.Label[int64](index), !masked || chosen(index)
				for k, i := range index {
					inside = inside && i >= lo[k] && i < hi[k]
				}
				if inside {
					want = 3*want + labelAt(u.Layout(), index, first) - 5*labelAt(w.Layout(), index, second) + int64(oracle.Label[int32](index))*int64(index[axis])
				}
				if got := dst.Local().At(local...); got != want {
					t.Fatalf("round %d: %v of %v from %v and %v is %d, want %d", round, index, dst, u, w, got, want)
				}
			}
		}
	})
}

func TestForAllGivesWholeRunsToSpareCores(t *testing.T) {
	t.Setenv("TRINE_THREADS", "3")
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		const m, n = 1000, 401
		a := runtime.Must(runtime.NewArray[int32](team, layout.Dist(layout.Whole, layout.Block).Shadow(1, 1), m, n))
		var lock sync.Mutex
		runs, workers := 0, map[*global.Run]bool{}
		require.NoError(t, global.ForAll(a, func(out []int32, r *global.Run) {
			for i := range out {
				out[i]++
			}
			lock.Lock()
			defer lock.Unlock()
			runs, workers[r] = runs+1, true
		}))
		assert.Len(t, workers, 3)
		assert.LessOrEqual(t, runs, a.Local().Extent(1)+2, "a run is a column, unless two workers share it")
		assert.Equal(t, []int32{1, 1}, []int32{runtime.Must(global.Min(a)), runtime.Must(global.Max(a))})
	})
}

func TestABodyThatGoesWrongEndsTheJobWithOneMessage(t *testing.T) {
	for want, body := range map[string]func(r *global.Run, u, other *runtime.Array[float64]){
		"the offsets [2] are not within the shadows [1]": func(r *global.Run, u, _ *runtime.Array[float64]) { global.Read(r, u, 2) },
		"name it in Using or Stencil":                    func(r *global.Run, _, other *runtime.Array[float64]) { global.Read(r, other) },
		"trine: rank 1: no root\n": func(r *global.Run, u, _ *runtime.Array[float64]) {
			if u.Team().Rank() == 1 {
				runtime.Must(0, errors.New("no root"))
			}
		},
	} {
		t.Run(want[:12], func(t *testing.T) {
			relaunch.Job(t, 2, func() {
				runtime.Main(func(team *runtime.Team) error {
					u := runtime.Must(runtime.NewArray[float64](team, layout.Dist(layout.Block).Shadow(1), 200_000))
					v := runtime.Must(runtime.NewArray[float64](team, layout.Dist(layout.Cyclic(1)), 200_000))
					return global.ForAll(v, func(_ []float64, r *global.Run) { body(r, u, v) }, global.Stencil(u))
				})
			}, func(o relaunch.Outcome) {
				assert.NotZero(t, o.Status)
				assert.Contains(t, o.Stderr, want)
			}, "TRINE_THREADS=2")
		})
	}
}

func TestForAllRefusesWhatItCannotDo(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		u := runtime.Must(runtime.NewArray[float64](team, layout.Dist(layout.Block).Shadow(1), 6))
		v := runtime.Must(runtime.NewArray[float64](team, layout.Dist(layout.Block), 6))
		for _, c := range []struct {
			want   string
			option global.Option
		}{
			{"give its mapping some", global.Stencil(v)},
			{"limit a ForAll by Within", global.Stencil(runtime.Must(u.Section(layout.All)))},
			{"an array in Using has 5", global.Using(runtime.Must(u.Section(layout.Span(0, 5, 1))))},
			{"0:7:1 reaches outside an extent", global.Within(layout.Span(0, 7, 1))},
			{"share elements", global.Writing(v)},
			{"or that divided by 2, rounded up or down", global.Finer(2, runtime.Must(u.Section(layout.Span(0, 5, 1))))},
			{"the ratio for an array in Coarser is 0", global.Coarser(0, u)},
			{"the variable or the operator in Reducing is nil", global.Reducing[int32](nil, global.Add)},
			{"First depends on the order", global.Reducing(new(int32), global.First)},
			{"it needs one for each axis", global.Within(layout.All, layout.All)},
			{"does not take the option Exact", global.Exact},
			{"an array in Using: the array is ", global.Using[bool](nil)},
		} {
			assert.ErrorContains(t, global.ForAll(v, func([]float64, *global.Run) { t.Error("the body ran") }, c.option), c.want)
		}
	})
}
