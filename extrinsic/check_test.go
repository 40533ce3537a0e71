package extrinsic_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func inFortran(name string, params ...extrinsic.Param) *extrinsic.Procedure {
	return extrinsic.NativeLocal(kernels.Fortran(name), params...)
}

func TestDeclarationsAreCheckedAgainstTheRoutine(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		var (
			a, longer = runtime.Must(global.Full(team, line, []int{9}, 1.0)), runtime.Must(global.Full(team, line, []int{12}, 1.0))
			in, out   = extrinsic.Array[float64]("x", extrinsic.In, line), extrinsic.Array[float64]("y", extrinsic.Out, line)
			both      = extrinsic.Array[float64]("a", extrinsic.InOut, line)
			shadowed  = extrinsic.Array[float64]("s", extrinsic.InOut, line.Shadow(1))
			result    = extrinsic.Result[float64]("r")
		)
		for want, err := range map[string]error{
			"calling twice: argument 1, a, is float64 here but REAL(4) at mistaken.f90:3; use float32": inFortran("twice", both).Call(team, both.Is(a)),

			"halve has 1 argument here but 2":                     inFortran("halve", both).Call(team, both.Is(a)),
			"x, is In here but is written at mistaken.f90:8":      inFortran("halve", in.LocalExtent(0), in).Call(team, in.Is(a)),
			"y, is Out here but is read before it is set":         inFortran("halve", out.LocalExtent(0), out).Call(team, out.Is(a)),
			`"a": it is stored with shape (3), but the routine`:   inFortran("halve", both.GlobalExtent(0), both).Call(team, both.Is(a)),
			"would take shadow cells for its own":                 inFortran("halve", shadowed.LocalExtent(0), shadowed).Call(team, shadowed.Is(a)),
			"this rank's part of axis 0 starts at index 5":        inFortran("faces", out.LBound(0), out.UBound(0), out, in).Call(team, out.Is(a), in.Is(longer)),
			"the result is float64 here but INTEGER(4)":           inFortran("billion", result).Call(team, result.Into(new(float64))),
			"it would run on 1 of the job's 3 ranks, but it uses": extrinsic.NativeSerial(kernels.Fortran("waits")).Call(team),
		} {
			assert.ErrorContains(t, err, want)
		}
		assert.Equal(t, 9.0, runtime.Must(global.Sum(a)), "a refused call ran")

		spoiled := extrinsic.Array[float64]("c", extrinsic.InCopy, line)
		require.NoError(t, inFortran("halve", spoiled.LocalExtent(0), spoiled).Call(team, spoiled.Is(a)))
		assert.Equal(t, 9.0, runtime.Must(global.Sum(a)))

		// One declaration serves any number of axes, and an int adds up in 64 bits.
		anyShape, n := extrinsic.Array[float64]("a", extrinsic.InOut, layout.Serial), extrinsic.Scalar[int]("n", extrinsic.In)
		halve := extrinsic.NativeSerial(kernels.Fortran("halve"), n, anyShape)
		for _, shape := range [][]int{{6}, {2, 3}, {6}} {
			b := runtime.Must(global.Full(team, layout.Replicated, shape, 1.0))
			require.NoError(t, halve.Call(team, n.Is(6), anyShape.Is(b)))
			assert.ErrorContains(t, halve.Call(team, n.Is(7), anyShape.Is(b)), "pass at least 7 elements")
			assert.Equal(t, 3.0, runtime.Must(global.Sum(b)))
		}
		total, sum := extrinsic.Result[int]("total").Reduce(mpi.Sum), 0
		require.NoError(t, inFortran("billion", total).Call(team, total.Into(&sum)))
		assert.Equal(t, 3_000_000_000, sum)

		require.NoError(t, inFortran("waits").Call(team))
		part := runtime.Must(team.Split(team.Rank() / 2))
		if team.Rank() < 2 {
			assert.ErrorContains(t, inFortran("waits").Call(part), "mistaken.f90:21; call it as a LOCAL procedure on the whole job, "+
				"or make it use a communicator argument and pass extrinsic.Comm() for that")
			assert.NoError(t, inFortran("keep", extrinsic.Comm()).Call(part))
			assert.NoError(t, inFortran("wait_on_kept").Call(part))
		}
		assert.NoError(t, part.Close())
	})
}
