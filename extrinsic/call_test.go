package extrinsic_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/models/serial"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
	"github.com/trine-hpc/trine/storage"
)

var (
	line    = layout.Dist(layout.Block)
	rows    = layout.Dist(layout.Block, layout.Whole)
	columns = layout.Dist(layout.Whole, layout.Block)
)

// holds checks every element of this rank's part of a.
func holds[T runtime.Element](t *testing.T, a *runtime.Array[T], want func(index []int) T) {
	t.Helper()
	v, index := a.Local(), make([]int, a.Layout().Axes())
	for at := range oracle.Indices(v.Shape()) {
		for k, i := range at {
			index[k] = a.Part().Indices(k).Global(i)
		}
		if v.Size() > 0 && v.At(at...) != want(index) {
			t.Fatalf("%v has %v at %v, want %v", a, v.At(at...), index, want(index))
		}
	}
}

func TestEveryIntentInEveryModelWithAndWithoutACopy(t *testing.T) {
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		shm.MinBytes = 64
		r := rand.New(rand.NewPCG(2, uint64(team.Size())))
		before := oracle.Label[int64]
		after := func(index []int) int64 { return -before(index) }
		for round := range 360 {
			shape, intent, model := oracle.Shape(r, 400), extrinsic.Intent(1+round%4), round/4%3
			declared := oracle.Random(r, team.Size(), shape)
			if model == 2 {
				declared.Mapping = layout.Serial.Ordered(layout.Order(r.IntN(2)))
			}
			given := declared.Mapping
			if r.IntN(4) > 0 {
				given = oracle.Random(r, team.Size(), shape).Mapping
			}
			p := extrinsic.Array[int64]("p", intent, declared.Mapping)
			entered := 0
			visit := func(v storage.View[int64], at, index []int) {
				require.True(t, intent == extrinsic.Out || v.At(at...) == before(index), "%v to %v", given, declared.Mapping)
				if intent != extrinsic.In {
					v.Set(after(index), at...)
				}
			}
			visitPart := func(v storage.View[int64]) error {
				entered++
				for at, index := range declared.Elements(team.Rank()) {
					visit(v, at, index)
				}
				return nil
			}
			procedure := []*extrinsic.Procedure{
				extrinsic.Global("g", func(f *global.Frame) error { return visitPart(p.Global(f).Local()) }, p),
				extrinsic.Local("l", func(f *local.Frame) error {
					require.Equal(t, shape, p.Local(f).GlobalShape())
					return visitPart(p.Local(f).View)
				}, p),
				extrinsic.Serial("s", func(f *serial.Frame) error {
					entered++
					for index := range oracle.Indices(shape) {
						visit(p.Serial(f), index, index)
					}
					return nil
				}, p),
			}[model]

			a := runtime.Must(global.FromFunc(team, given, shape, before))
			require.NoError(t, procedure.Call(team, p.Is(a)))
			require.Equal(t, model < 2 || team.Rank() == 0, entered == 1)
			if intent == extrinsic.Out || intent == extrinsic.InOut {
				holds(t, a, after)
			} else {
				holds(t, a, before)
			}
		}
	})
}

func TestDataMovesOnlyAsFarAsItMust(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		a := runtime.Must(runtime.NewArray[float64](team, rows, 64, 64))
		for _, c := range []struct {
			intent  extrinsic.Intent
			mapping layout.Mapping
			want    string
		}{
			{extrinsic.InOut, rows, "0 B moved between ranks 0 B within"},
			{extrinsic.InOut, layout.Dist(layout.Cyclic(32), layout.Cyclic(8)).Onto(2, 1), "0 B moved between ranks 0 B within"},
			{extrinsic.InCopy, rows, "0 B moved between ranks 32.0 KiB within"},
			{extrinsic.In, rows.Ordered(layout.RowMajor), "0 B moved between ranks 32.0 KiB within"},
			{extrinsic.In, columns.Ordered(layout.RowMajor), "16.0 KiB moved between ranks 16.0 KiB within"},
			{extrinsic.Out, columns, "16.0 KiB moved between ranks 16.0 KiB within"},
			{extrinsic.InOut, columns, "32.0 KiB moved between ranks 32.0 KiB within"},
		} {
			var log strings.Builder
			require.NoError(t, extrinsic.Log(team, &log))
			p := extrinsic.Array[float64]("p", c.intent, c.mapping)
			require.NoError(t, extrinsic.Local("probe", func(f *local.Frame) error {
				assert.Equal(t, strings.HasSuffix(c.want, " 0 B within"), &p.Local(f).Data()[0] == &a.Local().Data()[0])
				return nil
			}, p).Call(team, p.Is(a)))
			if team.Rank() == 0 {
				assert.Contains(t, strings.Join(strings.Fields(log.String()), " "), "probe LOCAL "+c.want)
			}
		}
	})
}

func TestACallInPlaceAllocatesNothing(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		a := runtime.Must(runtime.NewArray[float64](team, rows, 8, 8))
		p, x := extrinsic.Array[float64]("p", extrinsic.InOut, rows), extrinsic.Scalar[float64]("x", extrinsic.In)
		set := extrinsic.Local("set", func(f *local.Frame) error { p.Local(f).Set(x.Get(f), 0, 0); return nil }, p, x)
		var err error
		assert.Zero(t, testing.AllocsPerRun(100, func() { err = set.Call(team, p.Is(a), x.Is(3)) }))
		assert.NoError(t, err)
		assert.Equal(t, 6.0, runtime.Must(global.Sum(a)))
	})
}

func TestScalarsTravelBothWays(t *testing.T) {
	runtest.Run(t, []int{1, 4}, func(t *testing.T, team *runtime.Team) {
		word, count := extrinsic.String("word"), extrinsic.Scalar[int]("count", extrinsic.InOut)
		top := extrinsic.Scalar[float32]("top", extrinsic.Out).Reduce(mpi.Max)
		n, highest := 1<<40, float32(99)
		require.NoError(t, extrinsic.Local("tally", func(f *local.Frame) error {
			count.Set(f, count.Get(f)+len(word.Get(f)))
			top.Set(f, top.Get(f)+float32(f.Rank()-f.Size()))
			return nil
		}, word, count, top).Call(team, top.Into(&highest), count.Into(&n), word.Is("four")))
		assert.Equal(t, 1<<40+4, n)
		assert.Equal(t, float32(-1), highest)

		require.NoError(t, extrinsic.Serial("double", func(f *serial.Frame) error {
			count.Set(f, 2*count.Get(f))
			return nil
		}, count).Call(team, count.Into(&n)))
		assert.Equal(t, 2<<40+8, n)
	})
}

func TestGlobalProceduresNest(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		x := extrinsic.Array[float64]("x", extrinsic.InOut, layout.Dist(layout.Cyclic(2)))
		whole := extrinsic.Array[float64]("whole", extrinsic.InOut, layout.Serial)
		norm := extrinsic.Scalar[float64]("norm", extrinsic.Out)
		negateFirst := extrinsic.Serial("negateFirst", func(f *serial.Frame) error {
			whole.Serial(f).Data()[0] *= -1
			return nil
		}, whole)
		var escaped *runtime.Array[float64]
		quitter := -1
		normalise := extrinsic.Global("normalise", func(f *global.Frame) error {
			if f.Team().Rank() == quitter {
				return errors.New("gave up")
			}
			escaped = x.Global(f)
			norm.Set(f, runtime.Must(global.Norm(escaped, 1)))
			return errors.Join(
				global.Map(escaped, escaped, func(v float64) float64 { return v / norm.Get(f) }),
				negateFirst.Call(f.Team(), whole.Is(escaped)))
		}, x, norm)

		a, size := runtime.Must(global.Full(team, line, []int{8}, 3.0)), 0.0
		require.NoError(t, normalise.Call(team, x.Is(a), norm.Into(&size)))
		assert.Equal(t, []float64{24, 0.75}, []float64{size, runtime.Must(global.Sum(a))})
		_, err := global.Sum(escaped)
		assert.ErrorContains(t, err, "freed")

		quitter = 1
		assert.EqualError(t, normalise.Call(team, x.Is(a), norm.Into(&size)), "calling normalise: rank 1: gave up")
		assert.NoError(t, team.Agree(nil), "the ranks are in step again")
	})
}

func TestArgumentsInPlaceStayApart(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		const n = 100_000
		a := runtime.Must(global.Full(team, line.Shadow(1), []int{n}, 1.0))
		ring := extrinsic.Array[float64]("ring", extrinsic.In, line.Shadow(1).Periodic(0))
		rod := extrinsic.Array[float64]("rod", extrinsic.In, line.Shadow(1))

		other, got := 1-team.Rank(), []int{0}
		pending := runtime.Must(mpi.Isend(team.Comm(), []int{111}, other, 0))
		require.NoError(t, extrinsic.Local("both", func(f *local.Frame) error {
			assert.Equal(t, []float64{1, float64(f.Rank())}, []float64{ring.Local(f).At(-1), rod.Local(f).At(-1)})
			_, err := mpi.Sendrecv(f.Comm(), []int{222}, other, got, other, 0)
			return err
		}, ring, rod).Call(team, ring.Is(a), rod.Is(a)))
		assert.Equal(t, 222, got[0], "the caller's messages are not the procedure's")
		runtime.Must(mpi.Recv(team.Comm(), got, other, 0))
		require.NoError(t, mpi.WaitAll(pending))

		require.NoError(t, extrinsic.Global("tidy", func(f *global.Frame) error { rod.Global(f).Free(); return nil }, rod).Call(team, rod.Is(a)))
		assert.EqualValues(t, n, runtime.Must(global.Sum(a)))
	})
}

func Example() {
	// Each rank smooths its block of u, with a shadow cell from each neighbour.
	var (
		u      = extrinsic.Array[float64]("u", extrinsic.In, layout.Dist(layout.Block).Shadow(1))
		v      = extrinsic.Array[float64]("v", extrinsic.Out, layout.Dist(layout.Block))
		smooth = extrinsic.Local("smooth", func(f *local.Frame) error {
			in, out := u.Local(f), v.Local(f)
			for i := range out.Extent(0) {
				out.Set((in.At(i-1)+in.At(i+1))/2, i)
			}
			return nil
		}, u, v)
	)
	runtime.Main(func(t *runtime.Team) error {
		cyclic := layout.Dist(layout.Cyclic(1))
		a := runtime.Must(global.Full(t, cyclic, []int{5}, 2.0))
		b := runtime.Must(runtime.NewArray[float64](t, cyclic, 5))
		if err := smooth.Call(t, u.Is(a), v.Is(b)); err != nil {
			return fmt.Errorf("smoothing: %w", err)
		}
		return global.Print(b)
	})
	// Output: [1 2 2 2 1]
}
