package onepass

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSumsOfEveryLength(t *testing.T) {
	everyLength(t, Sums[float32])
	everyLength(t, Sums[float64])
	everyLength(t, func(x []float32, u, y []float64, factor float64) (_, _, _ float64) { return sums(x, nil, u, y, factor) })
	everyLength(t, func(x, u, y []float64, factor float64) (_, _, _ float64) { return sums(nil, x, u, y, factor) })
}

// The numbers are small integers, so the order of the sums does not show.
func everyLength[T float32 | float64](t *testing.T, run func(x []T, u, y []float64, factor float64) (size, dot, weight float64)) {
	r := rand.New(rand.NewPCG(1, 2))
	for n := range 80 {
		lo := r.IntN(4)
		x, u, y := make([]T, lo+n)[lo:], make([]float64, n), slices.Repeat([]float64{7}, lo+n+4)
		wantY, want := slices.Clone(y), [3]float64{}
		for i := range x {
			value := float64(r.IntN(99) - 49)
			x[i], u[i], wantY[lo+i] = T(value), float64(r.IntN(9)-4), 7+3*value
			want = [3]float64{want[0] + math.Abs(value), want[1] + value*u[i], want[2] + math.Abs(value*u[i])}
		}
		size, dot, weight := run(x, u, y[lo:lo+n], 3)
		require.Equal(t, want, [3]float64{size, dot, weight}, n)
		require.Equal(t, wantY, y, n)
		size, dot, weight = run(x, nil, nil, 0)
		require.Equal(t, [3]float64{want[0]}, [3]float64{size, dot, weight}, n)
	}
}
