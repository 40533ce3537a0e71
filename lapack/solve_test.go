package lapack_test

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/oracle"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

var rows = layout.Dist(layout.Block, layout.Whole)

// noise is exact in every type, and has no imaginary part in the real ones.
func noise[T lapack.Float](index ...int) (x T) {
	bits := oracle.Label[int64](index)
	re, im := float64(int16(bits>>48))/32768, float64(int16(bits>>32))/32768
	switch p := any(&x).(type) {
	case *float32:
		*p = float32(re)
	case *float64:
		*p = re
	case *complex64:
		*p = complex64(complex(re, im))
	case *complex128:
		*p = complex(re, im)
	}
	return x
}

func wide[T lapack.Float](x T) complex128 {
	switch x := any(x).(type) {
	case float32:
		return complex(float64(x), 0)
	case float64:
		return complex(x, 0)
	case complex64:
		return complex128(x)
	}
	return any(x).(complex128)
}

func checkSolve[T lapack.Float](t *testing.T, team *runtime.Team, r *rand.Rand, eps float64) {
	for _, n := range []int{0, 1, 3, 64, 65, 197} {
		shape := [][]int{{n}, {n}, {n, 0}, {n, 1}, {n, 3}, {n, 70}}[r.IntN(6)]
		a := runtime.Must(global.FromFunc(team, oracle.Random(r, team.Size(), []int{n, n}).Mapping, []int{n, n},
			func(i []int) T { return noise[T](i...) }))
		b := runtime.Must(global.FromFunc(team, oracle.Random(r, team.Size(), shape).Mapping, shape,
			func(i []int) T { return noise[T](-1, i[0], i[len(i)-1]*(len(i)-1)) }))
		oldA, oldB := slices.Clone(a.Local().Data()), slices.Clone(b.Local().Data())

		x, err := lapack.Solve(a, b)
		require.NoError(t, err, "%v, %v", a, b)
		require.Equal(t, b.Layout().ID(), x.Layout().ID())
		require.True(t, slices.Equal(oldA, a.Local().Data()) && slices.Equal(oldB, b.Local().Data()), "the inputs changed")

		whole := runtime.Must(runtime.NewArray[T](team, layout.Serial, shape...))
		require.NoError(t, global.Copy(whole, x))
		for k, column := range slices.Collect(slices.Chunk(whole.Local().Data(), max(n, 1))) {
			if k%23 < 2 {
				residual := scaledResidual(column, k, eps)
				require.True(t, residual < 16, "%v, %v: column %d has a scaled residual of %v", a, b, k, residual)
			}
		}
	}
}

// scaledResidual is HPL's, from the formulas for a and b.
func scaledResidual[T lapack.Float](x []T, k int, eps float64) float64 {
	var normR, normA, normX, normB float64
	for i := range x {
		b := wide(noise[T](-1, i, k))
		r, row := b, 0.0
		for j := range x {
			a := wide(noise[T](i, j))
			r, row = r-a*wide(x[j]), row+cmplx.Abs(a)
		}
		normR, normA, normX, normB = max(normR, cmplx.Abs(r)), max(normA, row), max(normX, cmplx.Abs(wide(x[i]))), max(normB, cmplx.Abs(b))
	}
	return normR / ((normA*normX + normB) * float64(len(x)) * eps)
}

func TestSolveFromAnyLayoutInEveryType(t *testing.T) {
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		r := rand.New(rand.NewPCG(3, uint64(team.Size())))
		checkSolve[float32](t, team, r, 0x1p-24)
		checkSolve[float64](t, team, r, 0x1p-53)
		checkSolve[complex64](t, team, r, 0x1p-24)
		checkSolve[complex128](t, team, r, 0x1p-53)
	})
}

func TestBadSystemsAreTypedErrorsOnAllRanks(t *testing.T) {
	runtest.Run(t, []int{1, 4, 6}, func(t *testing.T, team *runtime.Team) {
		const n = 150
		b := runtime.Must(global.Full(team, layout.Dist(layout.Block), []int{n}, 1e300))
		diagonal := func(at int, value float64) error {
			_, err := lapack.Solve(runtime.Must(global.FromFunc(team, rows, []int{n, n}, func(i []int) float64 {
				switch {
				case i[0] != i[1]:
					return 0
				case i[0] == at:
					return value
				}
				return 1
			})), b)
			return err
		}
		for _, column := range []int{0, 70, n - 1} {
			var singular *lapack.SingularError
			require.ErrorAs(t, diagonal(column, 0), &singular)
			assert.Equal(t, column, singular.Index)
		}
		assert.ErrorIs(t, diagonal(70, math.NaN()), lapack.ErrNotFinite)
		assert.ErrorIs(t, diagonal(70, math.Inf(1)), lapack.ErrNotFinite)
		assert.ErrorIs(t, diagonal(70, 1e-300), lapack.ErrNotFinite)

		_, err := lapack.Solve(runtime.Must(global.FromFunc(team, rows, []int{n, n}, func(i []int) float64 { return 1.7e308 * noise[float64](i...) })), b)
		assert.ErrorContains(t, err, "the matrix needs scaling")

		_, err = lapack.Solve(runtime.Must(runtime.NewArray[float64](team, rows, n, 3)), b)
		assert.EqualError(t, err, "lapack.Solve: the matrix has shape 150x3; it must be square")
		_, err = lapack.Solve(runtime.Must(runtime.NewArray[float64](team, rows, 3, 3)), b)
		assert.ErrorContains(t, err, "it must be 3 or 3xK")
		_, err = lapack.Solve(nil, b)
		assert.ErrorContains(t, err, "the array is nil")
	})
}

func TestTeamsSolveSideBySideAndReleaseTheirGrids(t *testing.T) {
	runtest.Run(t, []int{5}, func(t *testing.T, team *runtime.Team) {
		next := func() int32 {
			c := runtime.Must(team.Comm().Dup())
			defer func() { require.NoError(t, c.Free()) }()
			return c.Fortran()
		}
		var first int32
		for round := range 20 {
			half := runtime.Must(team.Split(team.Rank() % 2))
			scale := float64(half.Size())
			a := runtime.Must(global.FromFunc(half, rows, []int{2, 2}, func(i []int) float64 { return scale * float64(i[0]^i[1]) }))
			b := runtime.Must(global.FromFunc(half, layout.Replicated, []int{2}, func(i []int) float64 { return float64(6 + 6*i[0]) }))
			assert.Equal(t, []float64{12 / scale, 6 / scale}, runtime.Must(lapack.Solve(a, b)).Local().Data())
			require.NoError(t, half.Close())
			if round == 0 {
				first = next()
			}
		}
		assert.InDelta(t, first, next(), 12, "communicators are piling up")
	})
}

func ExampleSolve() {
	runtime.Main(func(t *runtime.Team) error {
		const n = 4
		a := runtime.Must(global.FromFunc(t, layout.Dist(layout.Block, layout.Whole), []int{n, n},
			func(i []int) float64 { return float64(1 + min(i[0], i[1])) }))
		b := runtime.Must(global.Full(t, layout.Dist(layout.Block), []int{n}, 1.0))
		x, err := lapack.Solve(a, b)
		if err != nil {
			return err
		}
		return global.Print(x) // [1 0 0 0]
	})
}
