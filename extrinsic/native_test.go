package extrinsic_test

import (
	"embed"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

//go:embed testdata
var sources embed.FS

var kernels = fortranbridge.Compile(sources, fortranbridge.FortranFlags("-fcheck=bounds"))

// decimal is what the Fortran writes: its own indices, as digits.
func decimal(index []int) (label float64) {
	for _, i := range index {
		label = 10*label + float64(i+1)
	}
	return label
}

func TestFortranAndGoAgreeOnIndices(t *testing.T) {
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		whole := extrinsic.Array[float64]("a", extrinsic.Out, layout.Serial)
		label := map[int]*extrinsic.Procedure{
			2: extrinsic.NativeSerial(kernels.Fortran("label2"), whole, whole.GlobalExtent(0), whole.GlobalExtent(1)),
			3: extrinsic.NativeSerial(kernels.Fortran("label3"), whole, whole.GlobalExtent(0), whole.GlobalExtent(1), whole.GlobalExtent(2)),
		}
		tiles := layout.Dist(layout.Cyclic(1), layout.Block)
		part := extrinsic.Array[float64]("a", extrinsic.InOut, tiles)
		add := extrinsic.NativeLocal(kernels.Fortran("add_labels"),
			part, part.StoredExtent(0), part.GlobalIndices(0), part.LocalExtent(0), part.LBound(1), part.UBound(1))

		for _, order := range []layout.Order{layout.ColumnMajor, layout.RowMajor} {
			for _, shape := range [][]int{{2, 3}, {1, 7}, {7, 1}, {0, 3}, {2, 3, 4}} {
				mappings := []layout.Mapping{layout.Serial, layout.Replicated, rows, tiles}
				if len(shape) == 3 {
					mappings = append(mappings[:2], layout.Dist(layout.Block, layout.Whole, layout.Cyclic(1)))
				}
				for _, m := range mappings {
					a := runtime.Must(runtime.NewArray[float64](team, m.Ordered(order), shape...))
					require.NoError(t, label[len(shape)].Call(team, whole.Is(a)))
					holds(t, a, decimal)
					if len(shape) == 2 {
						require.NoError(t, add.Call(team, part.Is(a)))
						holds(t, a, func(index []int) float64 { return 2 * decimal(index) })
					}
				}
			}
		}
		a := runtime.Must(runtime.NewArray[float64](team, layout.Replicated.Ordered(layout.RowMajor), 2, 3))
		require.NoError(t, label[2].Call(team, whole.Is(a)))
		assert.Equal(t, []float64{11, 12, 13, 21, 22, 23}, a.Local().Data())
	})
}

func TestFortranWithShadowsAndItsOwnMPI(t *testing.T) {
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		u, v := extrinsic.Array[int32]("u", extrinsic.In, line.Shadow(1)), extrinsic.Array[int32]("v", extrinsic.Out, line)
		total, mine := extrinsic.Scalar[int]("total", extrinsic.Out), extrinsic.Scalar[int32]("mine", extrinsic.Out).Reduce(mpi.Max)
		neighbours := extrinsic.NativeLocal(kernels.Fortran("neighbours"),
			u, v, u.LBound(0), u.UBound(0), total, mine, extrinsic.Comm(), extrinsic.Rank(), extrinsic.TeamSize())
		for _, m := range []layout.Mapping{line.Shadow(1), layout.Dist(layout.Cyclic(2))} {
			a := runtime.Must(global.FromFunc(team, m, []int{5}, func(i []int) int32 { return 1 << i[0] }))
			b := runtime.Must(runtime.NewArray[int32](team, m, 5))
			sum, last := 0, int32(0)
			require.NoError(t, neighbours.Call(team, u.Is(a), v.Is(b), total.Into(&sum), mine.Into(&last)))
			holds(t, b, func(i []int) int32 { return []int32{2, 5, 10, 20, 8}[i[0]] })
			assert.Equal(t, []int{45, 101*team.Size() - 1}, []int{sum, int(last)})
		}
	})
}

func TestScalarsAndResultsOfFortranAndC(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		var (
			flags  = extrinsic.Array[bool]("flags", extrinsic.InOut, layout.Serial)
			word   = extrinsic.String("word")
			flip   = extrinsic.Scalar[bool]("flip", extrinsic.InOut)
			count  = extrinsic.Scalar[int]("count", extrinsic.InOut)
			z      = extrinsic.Scalar[complex64]("z", extrinsic.In)
			square = extrinsic.Result[complex128]("square")
			mixed  = extrinsic.NativeSerial(kernels.Fortran("mixed"), flags, flags.GlobalExtent(0), word, flip, count, z, square)
		)
		a := runtime.Must(global.FromFunc(team, line, []int{5}, func(i []int) bool { return i[0]%3 == 0 }))
		on, n, result := true, 7, 0i
		call := func() error {
			return mixed.Call(team, flags.Is(a), word.Is("Upper"), flip.Into(&on), count.Into(&n), z.Is(1+2i), square.Into(&result))
		}
		require.NoError(t, call())
		holds(t, a, func(i []int) bool { return i[0]%3 != 0 })
		assert.False(t, on)
		assert.Equal(t, 12, n)
		assert.Equal(t, -3+4i, result)
		n = 1 << 31
		assert.EqualError(t, call(), `calling mixed: argument "count": 2147483648 does not fit in a 32-bit INTEGER`)

		var (
			matrix = extrinsic.Array[float32]("a", extrinsic.In, rows.Ordered(layout.RowMajor))
			sums   = extrinsic.Array[float32]("sums", extrinsic.Out, line)
			weight = extrinsic.Scalar[float64]("weight", extrinsic.In)
			seen   = extrinsic.Scalar[int]("seen", extrinsic.Out).Reduce(mpi.Sum)
			twice  = extrinsic.Result[float64]("twice")
			weigh  = extrinsic.NativeLocal(kernels.C("weigh_rows"), matrix, matrix.LocalExtent(0), matrix.GlobalExtent(1), weight, sums, seen, twice)
		)
		m := runtime.Must(global.FromFunc(team, columns, []int{4, 2}, func(i []int) float32 { return float32(decimal(i)) }))
		s, doubled := runtime.Must(runtime.NewArray[float32](team, layout.Replicated, 4)), 0.0
		require.NoError(t, weigh.Call(team, matrix.Is(m), sums.Is(s), weight.Is(0.5), seen.Into(&n), twice.Into(&doubled)))
		assert.Equal(t, []float32{11.5, 21.5, 31.5, 41.5}, s.Local().Data())
		assert.Equal(t, []float64{4, 1}, []float64{float64(n), doubled})
	})
}
