package timing

import (
	"fmt"

	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// A Dense benchmark returns the seconds of each repeat, for float64 matrices of order n
// in row blocks, and checks the result. Collective.
type Dense func(t *runtime.Team, n, repeats int, options ...lapack.Option) []float64

// noise hashes a position to [-0.5, 0.5), as the peer does.
func noise(i, j int) float64 {
	h := uint64(i)<<32 | uint64(j) + 1
	for range 3 {
		h = (h ^ h>>31) * 0x9e3779b97f4a7c15
	}
	return float64(h>>11)*0x1p-53 - 0.5
}

func matrix(t *runtime.Team, n int, f func(i, j int) float64) *grid {
	return runtime.Must(global.FromFunc(t, layout.Dist(layout.Block, layout.Whole), []int{n, n}, func(i []int) float64 { return f(i[0], i[1]) }))
}

func column(t *runtime.Team, n int) *grid {
	return runtime.Must(global.FromFunc(t, blocks, []int{n}, func(i []int) float64 { return noise(i[0], n) }))
}

// requireProduct checks that a·x is y, which it spoils, by the peer's test.
func requireProduct(a, x, y *grid) {
	runtime.Check(lapack.MulAdd(y, 1, a, x, -1))
	norm := func(a *grid) float64 { return runtime.Must(global.Norm(a, 2)) }
	if scaled := norm(y) / (norm(a) * norm(x) * float64(a.Shape()[0]) * 0x1p-52); !(scaled < 16) {
		runtime.Check(fmt.Errorf("the result has a scaled residual of %g; check the libraries with trine doctor", scaled))
	}
}

// Gesv times a solve with one right-hand side, from row blocks to row blocks.
func Gesv(t *runtime.Team, n, repeats int, options ...lapack.Option) []float64 {
	a, b := matrix(t, n, noise), column(t, n)
	var x *grid
	seconds := repeat(t, repeats, 1, func() { x.Free() }, func() { x = runtime.Must(lapack.Solve(a, b, options...)) })
	requireProduct(a, x, b)
	return seconds
}

// Potrf times a Cholesky factorisation, from row blocks to factors that are ready to solve with.
func Potrf(t *runtime.Team, n, repeats int, options ...lapack.Option) []float64 {
	a, b := matrix(t, n, func(i, j int) float64 {
		if i == j {
			return 2*noise(i, i) + float64(n)
		}
		return noise(i, j) + noise(j, i)
	}), column(t, n)
	var factors *lapack.Cholesky[float64]
	seconds := repeat(t, repeats, 1, func() { factors.Free() }, func() { factors = runtime.Must(lapack.FactorCholesky(a, options...)) })
	requireProduct(a, runtime.Must(factors.Solve(b)), b)
	return seconds
}

// Gemm times a product, from row blocks to row blocks.
func Gemm(t *runtime.Team, n, repeats int, options ...lapack.Option) []float64 {
	a, b := matrix(t, n, noise), matrix(t, n, func(i, j int) float64 { return noise(i, n+j) })
	c := matrix(t, n, noise)
	seconds := repeat(t, repeats, 1, nil, func() { runtime.Check(lapack.Mul(c, a, b, options...)) })
	times := func(a *grid) *grid {
		v := column(t, n)
		return runtime.Must(v, lapack.Mul(v, a, v))
	}
	requireProduct(a, times(b), times(c))
	return seconds
}
