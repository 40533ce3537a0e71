package abi

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestContiguousDummiesGetContiguousMemory(t *testing.T) {
	const (
		work   = "\nreal(8), contiguous, intent(inout) :: a(:,:)\nreal(8) s\ns = sum(a)\na = -a\nend subroutine\n"
		source = "module m\ncontains\nsubroutine inner(a, s)" + work + "end module\n" +
			"subroutine bound(a, s) bind(c)" + work + "subroutine outer(a, s)" + work
		args   = "\nREAL(8), INTENT(INOUT) :: a(:,:), s\nEND SUBROUTINE\n"
		head   = "EXTRINSIC(FORTRAN_SERIAL) SUBROUTINE "
		bodies = head + "inner(a, s)\n!TRINE$ MODULE m" + args + head + "bound(a, s) BIND(C)" + args + head + "outer(a, s)" + args
	)
	negates := func(l *Library, name string) {
		for _, c := range []struct {
			first, rowStride, columnStride int
			sum                            float64
			want                           []float64
		}{
			{0, 1, 2, 10, []float64{-1, -2, -3, -4, 5, 6, 7}},
			{0, 1, 4, 14, []float64{-1, -2, 3, 4, -5, -6, 7}},
			{0, 2, 4, 16, []float64{-1, 2, -3, 4, -5, 6, -7}},
			{6, -3, -1, 20, []float64{1, 2, -3, -4, 5, -6, -7}},
		} {
			a := []float64{1, 2, 3, 4, 5, 6, 7}
			assert.Equal(t, c.sum, result[float64](t, l, name, strided(&a[c.first], 2, c.rowStride, 2, c.columnStride)), name)
			assert.Equal(t, c.want, a, name)
		}
	}
	seen, bare := declare(t, bodies, Build{Sources: files{"c.f90": source}.fs()}), declare(t, bodies, withoutSource(t, source))
	for _, name := range []string{"inner", "bound"} {
		negates(seen, name)
		negates(bare, name)
	}
	negates(bare, "outer")
	assert.ErrorContains(t, seen.named("outer").Load(), "a, is not CONTIGUOUS here but CONTIGUOUS at c.f90:16; add CONTIGUOUS")

	var err error
	r, values := bare.named("outer"), []Value{strided(&make([]float64, 7)[0], 2, 2, 2, 4), in(0.0)}
	assert.Zero(t, testing.AllocsPerRun(10, func() { err = r.Call(values, nil) }))
	require.NoError(t, err)
}
