package csr

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func randomVector(n int, next func() float64) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = next()
	}
	return v
}

func TestTheProductRoundsAsItsDefinitionDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for n := range 60 {
		b := NewBlock(n, 0)
		for i := range n {
			entries := r.IntN(n)
			if n == 59 && i%20 == 0 { // more than one call takes
				entries = callEntries/2 + i*callEntries/50
			}
			for range entries {
				b.Add(r.IntN(n), r.NormFloat64())
			}
			b.EndRow()
		}
		x, w, before := randomVector(n, r.NormFloat64), randomVector(n, r.NormFloat64), randomVector(n+1, r.NormFloat64)
		lo, want := r.IntN(n/4+1), slices.Clone(before)
		dot := multiply(b.Starts, b.Columns, b.Values, want[:n], x, w, lo, 0)
		check := func(run func(y []float64) float64) {
			y := slices.Clone(before)
			require.InDelta(t, dot, run(y), 0, n)
			require.Equal(t, want, y, n)
		}
		check(func(y []float64) float64 { return b.Multiply(y, x, w, lo, n) })
		b.Narrow()
		check(func(y []float64) float64 { return b.Multiply(y, x, w, lo, n) })
		check(func(y []float64) float64 { return multiply(b.Starts, b.offsets, b.Values, y[:n], x, w, lo, 0) })
	}
}

func TestUpdatesOfEveryLength(t *testing.T) {
	everyLength(t, updateResidual, updateDirection)
	everyLength(t, UpdateResidual, UpdateDirection)
}

// The numbers have so few bits that nothing is rounded.
func everyLength(t *testing.T, residual func(z, q, scale []float64, alpha float64) (rr, rz float64), direction func(x, p, z []float64, alpha, beta float64)) {
	r := rand.New(rand.NewPCG(3, 4))
	small := func() float64 { return float64(r.IntN(99) - 49) }
	for n := range 80 {
		lo := r.IntN(4)
		hi, size := lo+n, lo+n+4
		for _, scale := range [][]float64{nil, randomVector(n, func() float64 { return float64(int(1) << r.IntN(4)) })} {
			x, p, z, q := randomVector(size, small), randomVector(size, small), randomVector(size, small), randomVector(n, small)
			wantX, wantP, wantZ, wantRR, wantRZ := slices.Clone(x), slices.Clone(p), slices.Clone(z), 0.0, 0.0
			for i := lo; i < hi; i++ {
				s := 1.0
				if scale != nil {
					s = scale[i-lo]
				}
				ri := z[i]/s - 3*q[i-lo]
				wantZ[i], wantRR, wantRZ = ri*s, wantRR+ri*ri, wantRZ+ri*ri*s
				wantX[i], wantP[i] = x[i]+3*p[i], wantZ[i]+5*p[i]
			}
			rr, rz := residual(z[lo:hi], q, scale, 3)
			direction(x[lo:hi], p[lo:hi], z[lo:hi], 3, 5)
			require.Equal(t, [][]float64{wantX, wantP, wantZ, {wantRR, wantRZ}}, [][]float64{x, p, z, {rr, rz}}, n)
		}
	}
}
