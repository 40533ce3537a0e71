package extrinsic_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/models/serial"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func nothing(*local.Frame) error { return nil }

func TestOneRanksErrorReachesAll(t *testing.T) {
	runtest.Run(t, []int{4}, func(t *testing.T, team *runtime.Team) {
		err := extrinsic.Local("kernel", func(f *local.Frame) error {
			if f.Rank() == 2 {
				return fmt.Errorf("reading the mesh: %w", io.EOF)
			}
			return nil
		}).Call(team)
		assert.EqualError(t, err, "calling kernel: rank 2: reading the mesh: EOF")
		assert.ErrorIs(t, err, io.EOF)
		var call *extrinsic.Error
		var rank *runtime.RankError
		require.True(t, errors.As(err, &call) && errors.As(err, &rank))
		assert.True(t, call.Procedure == "kernel" && rank.Rank == 2)

		err = extrinsic.Serial("load", func(*serial.Frame) error { runtime.Must(os.Open("/no/such/file")); return nil }).Call(team)
		assert.ErrorContains(t, err, "calling load: rank 0: open /no/such/file")
	})
}

func TestANilDereferenceIsStillAGoPanic(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		require.NoError(t, kernels.Load())
		var nowhere *[1]int
		err := extrinsic.Local("careless", func(*local.Frame) (err error) {
			defer func() { err = recover().(error) }()
			return fmt.Errorf("read %d", nowhere[0])
		}).Call(team)
		assert.ErrorContains(t, err, "nil pointer dereference")
	})
}

func TestFailuresThatEndTheJob(t *testing.T) {
	besideABarrier := func(odd func() error) *extrinsic.Procedure {
		return extrinsic.Local("kernel", func(f *local.Frame) error {
			if f.Rank() == 2 {
				return odd()
			}
			return f.Comm().Barrier()
		})
	}
	for name, c := range map[string]struct {
		procedure      *extrinsic.Procedure
		stderr, stdout string
	}{
		"panic": {besideABarrier(func() error { panic("broken") }), "trine: rank 2: panic in kernel: broken", ""},
		"error": {besideABarrier(func() error { return errors.New("broken") }), "trine: rank 2: kernel failed: broken", ""},
		"stop":  {extrinsic.NativeSerial(kernels.Fortran("give_up")), "trine: rank 0: give_up ended the process with status 0", "last words"},
	} {
		t.Run(name, func(t *testing.T) {
			relaunch.Job(t, 4, func() {
				runtime.Main(func(team *runtime.Team) error { return c.procedure.Call(team) })
			}, func(o relaunch.Outcome) {
				assert.NotZero(t, o.Status)
				assert.Contains(t, o.Stderr, c.stderr)
				assert.Contains(t, o.Stdout, c.stdout)
				assert.Equal(t, 1, strings.Count(o.Stderr, "trine: "), o.Stderr)
			}, "TRINE_GRACE=500ms")
		})
	}
}

func TestGlobalOperationsAreRefusedInsideABody(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		a := runtime.Must(runtime.NewArray[float64](team, line, 5))
		sum := func() error { _, err := global.Sum(a); return err }
		assert.EqualError(t, extrinsic.Local("l", func(*local.Frame) error { return sum() }).Call(team),
			`calling l: global.Sum: a GLOBAL operation cannot run inside LOCAL procedure "l"; do it before or after the call`)
		assert.ErrorContains(t, extrinsic.Serial("s", func(*serial.Frame) error { return extrinsic.Local("l", nothing).Call(team) }).Call(team),
			`inside SERIAL procedure "s"`)

		alone := runtime.Must(team.Split(team.Rank()))
		assert.ErrorContains(t, extrinsic.Local("other team", func(*local.Frame) error { return sum() }).Call(alone), `inside LOCAL procedure "other team"`)
		assert.NoError(t, errors.Join(alone.Close(), sum()))
	})
}

func TestMistakesAreExplained(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		var (
			a, b    = runtime.Must(runtime.NewArray[float64](team, line, 9)), runtime.Must(runtime.NewArray[float64](team, line, 9))
			in, in2 = extrinsic.Array[float64]("x", extrinsic.In, line), extrinsic.Array[float64]("x2", extrinsic.In, line)
			out     = extrinsic.Array[float64]("y", extrinsic.Out, layout.Dist(layout.Cyclic(1)))
			matrix  = extrinsic.Array[float64]("m", extrinsic.In, rows)
			k, r    = extrinsic.Scalar[int]("k", extrinsic.In), extrinsic.Scalar[int]("r", extrinsic.Out)
			r2      = extrinsic.Scalar[int]("r2", extrinsic.Out)
			copies  = extrinsic.Array[float64]("copies", extrinsic.Out, layout.Replicated)
			total   = extrinsic.Scalar[int32]("total", extrinsic.Out).Reduce(mpi.Sum)
			axpy    = extrinsic.Local("axpy", nothing, in, out)
			routine = kernels.Fortran("label2")
			n       int
		)
		require.NoError(t, extrinsic.Local("dot", nothing, in, in2).Call(team, in.Is(a), in2.Is(a)))
		for _, c := range []struct {
			err  error
			want string
		}{
			{axpy.Call(team, in.Is(a), out.Is(a)), `calling axpy: argument "y": it shares elements with "x", and the procedure writes one of them`},
			{axpy.Call(team, in.Is(a)), `argument "y": it is missing`},
			{axpy.Call(team, in.Is(a), in.Is(b)), "given twice"},
			{axpy.Call(team, in2.Is(a)), "not declared with this parameter"},
			{axpy.Call(team, in.Is(nil), out.Is(b)), "the array is nil"},
			{axpy.Call(team, extrinsic.Arg{}), "the zero Arg"},
			{axpy.Call(nil), "there is no team"},
			{extrinsic.Local("p", nothing, matrix).Call(team, matrix.Is(a)), `argument "m": layout: (BLOCK,*) for shape 9 on 3 ranks`},
			{extrinsic.Local("p", nothing, k).Call(team, k.Is(team.Rank()/2)), "rank 0 is at the call p(k = 0) but rank 2 is at the call p(k = 1)"},
			{extrinsic.Local("p", nothing, r).Call(team, r.Is(1)), "pass a variable with Into"},
			{extrinsic.Local("p", func(f *local.Frame) error { r.Set(f, f.Rank()); return nil }, r).Call(team, r.Into(&n)),
				"rank 1 is at the return from p(r = 1); a scalar output must be the same on all ranks, or be declared with a reduction"},
			{extrinsic.Local("p", nothing, r, r2).Call(team, r.Into(&n), r2.Into(&n)), `it is the same variable as "r"`},
			{extrinsic.Global("outer", func(f *global.Frame) error { return axpy.Call(team, in.Is(in2.Global(f)), out.Is(a)) }, in2).Call(team, in2.Is(a)), "shares elements"},
			{extrinsic.Local("p", func(f *local.Frame) error { copies.Local(f).Set(float64(f.Rank()/2), 8); return nil }, copies).Call(team, copies.Is(b)),
				"left different values in the copies of ranks 0 and 2"},
			{extrinsic.Local("p", func(f *local.Frame) error { total.Set(f, 1e9); return nil }, total).Call(team, total.Into(new(int32))),
				"3000000000 does not fit in a 32-bit INTEGER"},
			{extrinsic.Local("p", nothing, in, in).Call(team), "two parameters have this name"},
			{extrinsic.Local("p", nil).Call(team), "its body is nil"},
			{extrinsic.Local("p", nothing, nil).Call(team), "parameter 0, counting from 0, is nil"},
			{extrinsic.Local("p", nothing, k.Reduce(mpi.Sum)).Call(team), "only an Out scalar"},
			{extrinsic.Local("p", nothing, extrinsic.Rank()).Call(team), "native code only"},
			{extrinsic.NativeSerial(routine, in).Call(team), "declare it layout.Serial"},
			{extrinsic.NativeSerial(routine, extrinsic.Comm()).Call(team), "no communicator"},
			{extrinsic.NativeLocal(routine, in.GlobalExtent(0)).Call(team), `"x" is not among the parameters`},
			{extrinsic.NativeLocal(routine, in, in.GlobalExtent(1)).Call(team, in.Is(a)), `argument "x.GlobalExtent(1)": the array has 1 axis`},
			{extrinsic.NativeLocal(routine, out, out.LBound(0)).Call(team, out.Is(a)), "have gaps; use GlobalIndices"},
			{extrinsic.NativeSerial(kernels.Fortran("label")).Call(team), "label2"},
		} {
			assert.ErrorContains(t, c.err, c.want)
		}
	})
}
