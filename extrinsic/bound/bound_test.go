package bound_test

import (
	"embed"
	"errors"
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/extrinsic/bound"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

var (
	//go:embed testdata/code
	sources embed.FS
	//go:embed testdata/code.hpf
	codeText string
	//go:embed testdata/scalapack.hpf
	scalapackText string

	code      = &bound.Interface{File: "code.hpf", Text: codeText, Sources: sources, FortranFlags: []string{"-fcheck=all"}}
	scalapack = &bound.Interface{File: "scalapack.hpf", Text: scalapackText, Libraries: []string{"scalapack"}}

	line = layout.Dist(layout.Block)
	rows = layout.Dist(layout.Block, layout.Whole)
)

func vector[T runtime.Element](team *runtime.Team, m layout.Mapping, values ...T) *runtime.Array[T] {
	return runtime.Must(global.FromFunc(team, m, []int{len(values)}, func(i []int) T { return values[i[0]] }))
}

// whole returns all of an array, in row-major order.
func whole[T runtime.Element](a *runtime.Array[T]) []T {
	all := runtime.Must(runtime.NewArray[T](a.Team(), layout.Replicated.Ordered(layout.RowMajor), a.Shape()...))
	return runtime.Must(all.Local().Data(), global.Copy(all, a))
}

func TestEmptyRanksAreEnteredWithTheRightBounds(t *testing.T) {
	runtest.Run(t, []int{4}, func(t *testing.T, team *runtime.Team) {
		x := vector(team, layout.Dist(layout.Cyclic(1)), 1.0, 2, 3, 4, 5)
		want := [][]int32{{2, 1, 2}, {2, 3, 4}, {1, 5, 5}, {0, 6, 5}}[team.Rank()]
		fortran, c, entered := make([]int32, 3), make([]int32, 3), 0
		require.NoError(t, code.Routine("extf").Call(team, bound.Array(x), bound.Private(fortran)))
		require.NoError(t, code.Routine("extc").Call(team, bound.Array(x), bound.Private(c), bound.Variable(&entered)))
		assert.Equal(t, want, fortran)
		assert.Equal(t, want, c)
		assert.Equal(t, 4, entered)

		p := extrinsic.Array[float64]("p", extrinsic.In, line)
		require.NoError(t, extrinsic.Local("extgo", func(f *local.Frame) error {
			assert.EqualValues(t, want[0], p.Local(f).Extent(0))
			return nil
		}, p).Call(team, p.Is(x)))

		wide := runtime.Must(runtime.NewArray[float64](team, layout.Dist(layout.Whole, layout.Block), 1, 10))
		column := runtime.Must(wide.Section(layout.All, layout.Span(4, 5, 1)))
		assert.Equal(t, []int{1, 1}, column.Shape())
		assert.Equal(t, []int{1, []int{0, 1, 0, 0}[team.Rank()]}, column.Local().Shape())
	})
}

func TestSavedAndCommonStateLasts(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		tick, count := code.Routine("tick"), 0
		for range 8 {
			var turn sync.WaitGroup
			turn.Go(func() {
				for range 1000 {
					assert.NoError(t, tick.Call(team, bound.Variable(&count)))
				}
			})
			turn.Wait()
		}
		assert.Equal(t, 8000, count)
		seen := 0
		require.NoError(t, code.Routine("peek").Call(team, bound.Variable(&seen)))
		assert.Equal(t, 8000, seen)
	})
}

func TestStringsLogicalsAndComplexResults(t *testing.T) {
	runtest.Run(t, []int{1, 3, 6}, func(t *testing.T, team *runtime.Team) {
		n := 0
		for first, want := range []int{75, 175} {
			require.NoError(t, code.Routine("words").Call(team, bound.String("N"[:first]), bound.Value(7), bound.String("Upper"), bound.Variable(&n)))
			assert.Equal(t, want, n)
		}

		flags := vector(team, line, true, true, false, true, true, false, true)
		inner := runtime.Must(flags.Section(layout.Span(1, 6, 1)))
		require.NoError(t, code.Routine("negate").Call(team, bound.Array(inner), bound.Variable(&n)))
		assert.Equal(t, 3, n)
		assert.Equal(t, []bool{true, false, true, false, false, true, true}, whole(flags))

		var single complex64
		var double complex128
		require.NoError(t, code.Routine("cdot").Call(team, bound.Array(vector[complex64](team, line, 1+2i, 3+4i, 5+6i)),
			bound.Array(vector[complex64](team, layout.Serial, 7+8i, 9+10i, 11+12i)), bound.Variable(&single)))
		require.NoError(t, code.Routine("zdot").Call(team, bound.Array(vector(team, line, 1+2i, 3+4i, 5+6i)),
			bound.Array(vector(team, line, 7+8i, 9+10i, 11+12i)), bound.Value(3), bound.Variable(&double)))
		assert.Equal(t, []complex128{-39 + 214i, -39 + 214i}, []complex128{complex128(single), double})
	})
}

func TestAHardCodedWorldWorksOrIsRefused(t *testing.T) {
	runtest.Run(t, []int{4}, func(t *testing.T, team *runtime.Team) {
		n := 0
		for range 2 {
			require.NoError(t, code.Routine("census").Call(team, bound.Variable(&n)))
			assert.Equal(t, 4, n)
		}
		part := runtime.Must(team.Split(team.Rank() / 3))
		if team.Rank() < 3 {
			err := code.Routine("census").Call(part, bound.Variable(&n))
			assert.ErrorContains(t, err, "3 of the job's 4 ranks, but it uses MPI_COMM_WORLD")
			assert.NoError(t, code.Routine("picky").Call(part, bound.Value(3)), "the file's other routines are not held to it")
		}
		require.NoError(t, part.Close())
		err := team.RunTasks(runtime.Task{Name: "shuffled", Ranks: []int{0, 2, 1, 3}, Body: func(task *runtime.Team) error {
			return code.Routine("census").Call(task, bound.Variable(&n))
		}})
		assert.ErrorContains(t, err, "not those of MPI_COMM_WORLD (in another order)")
	})
}

func TestAStatusFailsAllRanks(t *testing.T) {
	runtest.Run(t, []int{4}, func(t *testing.T, team *runtime.Team) {
		for _, from := range []int{0, 2} {
			err := code.Routine("picky").Call(team, bound.Value(from))
			var status *extrinsic.StatusError
			require.ErrorAs(t, err, &status)
			assert.Equal(t, extrinsic.StatusError{Rank: from, Value: -7}, *status)
			assert.ErrorContains(t, err, `calling picky: argument "info": the routine set it to -7 on rank`)
		}
		assert.NoError(t, code.Routine("picky").Call(team, bound.Value(4)))
	})
}

func TestScratchIsCleanAndPrivateArraysLast(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		x := runtime.Must(global.Full(team, layout.Dist(layout.Indirect(append(make([]int, 9000), 2)...)), []int{9001}, 1.5))
		keep, state := code.Routine("keep"), make([]float64, x.Local().Size())
		require.NoError(t, extrinsic.RequireInPlace(team, true))
		for range 4 {
			require.NoError(t, keep.Call(team, bound.Array(x), bound.Private(state)))
		}
		for _, sum := range state {
			require.Equal(t, 6.0, sum)
		}
		assert.ErrorContains(t, keep.Call(team, bound.Array(x), bound.Private(state[:min(len(state), 1)])), `rank 0: argument "state": the slice has 1 elements`)
	})
}

func TestMappingsFollowTheirArguments(t *testing.T) {
	runtest.Run(t, []int{4}, func(t *testing.T, team *runtime.Team) {
		x := runtime.Must(runtime.NewArray[int32](team, line, 5))
		var needs string
		require.NoError(t, extrinsic.Explain(team, func(m extrinsic.Movement) { needs = m.Reason }))
		dealt := code.Routine("dealt")
		for _, c := range []struct {
			block int
			want  string
		}{{1, "(CYCLIC)"}, {3, "(CYCLIC(3))"}, {2, "it is stored as the procedure needs"}} {
			require.NoError(t, dealt.Call(team, bound.Array(x), bound.Value(c.block)))
			assert.Contains(t, needs, c.want)
			assert.Equal(t, int32(100*c.block+5), whole(x)[4])
		}

		require.NoError(t, code.Routine("reversed").Call(team, bound.Array(x)))
		assert.Equal(t, []int32{201, 202, 203, 104, 105}, whole(x))

		listed, owners := code.Routine("listed"), vector[int32](team, layout.Replicated, 4, 1, 4, 2, 1)
		require.NoError(t, listed.Call(team, bound.Array(x), bound.Array(owners)))
		assert.Equal(t, []int32{301, 2, 303, 104, 5}, whole(x))
		owners.Local().Set(3, 0)
		require.NoError(t, listed.Call(team, bound.Array(x), bound.Array(owners)))
		assert.Equal(t, int32(201), whole(x)[0])
		assert.ErrorContains(t, listed.Call(team, bound.Array(x), bound.Array(vector[int32](team, line, 1, 1, 1, 1, 1))), "layout.Replicated")
	})
}

func TestAStridedViewReachesAModuleWithoutACopy(t *testing.T) {
	runtest.Run(t, []int{1}, func(t *testing.T, team *runtime.Team) {
		a := runtime.Must(runtime.NewArray[float64](team, rows.Shadow(1, 1), 3, 5))
		view := runtime.Must(a.Section(layout.Span(2, -1, -2), layout.Span(0, 5, 2)))
		require.NoError(t, extrinsic.RequireInPlace(team, true))
		var address int64
		require.NoError(t, code.Routine("label").Call(team, bound.Array(view), bound.Variable(&address)))
		assert.EqualValues(t, uintptr(unsafe.Pointer(&a.Local().Data()[a.Local().Offset(2, 0)])), address)
		assert.Equal(t, []float64{21, 0, 22, 0, 23, 0, 0, 0, 0, 0, 11, 0, 12, 0, 13}, whole(a))
	})
}

func TestOptionalArgumentsAlignmentAndCallbacks(t *testing.T) {
	runtest.Run(t, []int{1, 4, 6}, func(t *testing.T, team *runtime.Team) {
		shift, x := code.Routine("shift"), vector(team, layout.Dist(layout.Cyclic(2)), 1.0, 2, 3)
		by, count := 10.0, 0
		require.NoError(t, shift.Call(team, bound.Array(x), bound.Variable[float64](nil), bound.Array[bool](nil), bound.Variable[int](nil)))
		require.NoError(t, shift.Call(team, bound.Array(x), bound.Variable(&by), bound.Array(vector(team, line, true, false, true)), bound.Variable(&count)))
		assert.Equal(t, []float64{12, 3, 14}, whole(x))
		assert.Equal(t, 3, count)

		measure, word, kept := code.Routine("measure"), "four", make([]int32, 2)
		require.NoError(t, measure.Call(team, bound.OptionalString(nil), bound.OptionalPrivate[int32](nil), bound.Variable(&count)))
		assert.Equal(t, -1, count)
		require.NoError(t, measure.Call(team, bound.OptionalString(&word), bound.OptionalPrivate(kept), bound.Variable(&count)))
		assert.Equal(t, []int32{4, 4}, kept)

		a := runtime.Must(global.FromFunc(team, rows, []int{5, 3}, func(i []int) float64 { return float64(i[0] * (1 + i[1])) }))
		total := 0.0
		require.NoError(t, code.Routine("weigh").Call(team, bound.Array(a), bound.Array(x), bound.Variable(&total)))
		assert.Equal(t, 10.0*(12+2*3+3*14), total)

		var refusal error
		require.NoError(t, code.Routine("twice").Call(team, bound.Array(x), bound.Func(func(c bound.Invocation) {
			_, refusal = global.Sum(x)
			*bound.At[float64](c, 2) = bound.Elements[float64](c, 1, c.Int(0))[c.Int(0)-1]
		})))
		assert.Equal(t, []float64{28, 3, 14}, whole(x))
		if team.Rank() == 0 {
			assert.ErrorContains(t, refusal, `inside SERIAL procedure "twice"`)
		}
	})
}

func TestDescriptorsShareTheirGrid(t *testing.T) {
	runtest.Run(t, []int{1, 4, 6}, func(t *testing.T, team *runtime.Team) {
		entry := func(i []int) float64 { return float64(10*i[0] + i[1]) }
		a := runtime.Must(global.FromFunc(team, rows, []int{7, 4}, entry))
		y := runtime.Must(runtime.NewArray[float64](team, line, 7))
		for range 2 {
			require.NoError(t, scalapack.Routine("pdgemv").Call(team, bound.Array(a), bound.Array(vector(team, line, 1.0, 0, 0, 1)), bound.Array(y)))
			assert.Equal(t, []float64{6, 46, 86, 126, 166, 206, 246}, whole(y))
		}

		norm := func(m layout.Mapping) (value float64, err error) {
			err = scalapack.Routine("pdlange").Call(team, bound.String("1"),
				bound.Array(runtime.Must(global.FromFunc(team, m, []int{7, 4}, entry))), bound.Variable(&value))
			return value, err
		}
		for _, m := range []layout.Mapping{rows, layout.Dist(layout.Whole, layout.Cyclic(1)), layout.Dist(layout.Cyclic(2), layout.Block)} {
			assert.Equal(t, 231.0, runtime.Must(norm(m)), "%v", m)
		}
		if team.Size() > 1 {
			_, err := norm(layout.Replicated)
			assert.ErrorContains(t, err, "ScaLAPACK takes one copy")
			_, err = norm(layout.Dist(layout.Indirect(0, 1, 1, 0, 1, 0, 0), layout.Whole))
			assert.ErrorContains(t, err, "BLOCK or CYCLIC")
		}
	})
}

func TestARepeatedCallInPlaceAllocatesNothing(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		x, seen, extf := vector(team, line, 1.0, 2, 3), make([]int32, 3), code.Routine("extf")
		var err error
		assert.Zero(t, testing.AllocsPerRun(100, func() { err = errors.Join(err, extf.Call(team, bound.Array(x), bound.Private(seen))) }))
		assert.NoError(t, err)
	})
}

func TestMistakesAreExplained(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		z, n, result := vector(team, line, 1i, 2i), 0, 0i
		zdot := func(x *runtime.Array[complex128], n int) error {
			return code.Routine("zdot").Call(team, bound.Array(x), bound.Array(z), bound.Value(n), bound.Variable(&result))
		}
		wrong := &bound.Interface{File: "wrong.hpf", Sources: sources, Text: `INTERFACE
			EXTRINSIC(F77_SERIAL) SUBROUTINE peek(n)
			  REAL(8), INTENT(OUT) :: n
			END SUBROUTINE
			EXTRINSIC(F77_LOCAL) SUBROUTINE extf(x, n, lo, hi, me, seen)
			  REAL(8), INTENT(IN) :: x(:)
			  INTEGER, INTENT(IN) :: n, lo, hi, me
			  INTEGER, INTENT(OUT) :: seen(2)
			  !TRINE$ SUPPLY n = 0, lo = 0, hi = 0, me = 0
			  !TRINE$ SCRATCH seen
			END SUBROUTINE
			END INTERFACE`}
		for _, c := range []struct {
			err  error
			want string
		}{
			{zdot(z, 3), `argument "x": it has shape 2, but code.hpf:`},
			{zdot(z, 1<<31), "2147483648 does not fit in a 32-bit INTEGER"},
			{zdot(nil, 2), "it is nil, but is not OPTIONAL"},
			{zdot(runtime.Must(runtime.NewArray[complex128](team, rows, 2, 1)), 2), "declares 1 axis"},
			{code.Routine("peek").Call(team), "it has 0 arguments"},
			{code.Routine("peek").Call(team, bound.Variable(&result)), "declares a variable of type int"},
			{code.Routine("poke").Call(team, bound.Variable(&n)), "peek"},
			{code.Routine("twice").Call(team, bound.Array(vector(team, line, 1.0)), bound.Value(1.0)), `argument "f"`},
			{code.Routine("picky").Call(team, bound.Value(5+team.Rank())), "rank 1 is at the call picky(from = 6)"},
			{wrong.Routine("extf").Call(team, bound.Array(vector(team, line, 1.0))), "seen"},
			{wrong.Routine("peek").Call(team, bound.Variable(new(float64))), "wrong.hpf:3"},
		} {
			assert.ErrorContains(t, c.err, c.want)
		}
	})
}
