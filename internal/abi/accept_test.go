package abi

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestConstantExtents(t *testing.T) {
	var bodies string
	for _, r := range [][3]string{
		{"F77", "square", "REAL(8) :: a(:,:)"}, {"F77", "flat", "REAL(8) :: a(:)"}, {"F77", "shifted", "REAL(8) :: a(:,:)"},
		{"F77", "old", "REAL(8) :: a(:,:)"}, {"F77", "older", "REAL(8) :: a(:,:)"},
		{"C", "rows", "REAL(8) :: a(:,:)"}, {"C", "pairs", "COMPLEX(8) :: a(:,:)"},
	} {
		bodies += "EXTRINSIC(" + r[0] + "_SERIAL) SUBROUTINE " + r[1] + "(a)\n" + r[2] + "\nINTENT(INOUT) :: a\nEND SUBROUTINE\n"
	}
	l := declare(t, bodies, Build{Sources: files{"a.f90": `
subroutine square(a); real(8) a(10,10); a(1,2) = 1; end
subroutine flat(a); real(8) a(10,20); a(1,2) = 1; end
subroutine shifted(a); real(8) a(-1:2,*); a(1,2) = 1; end
subroutine old(a); real(8) a(3,1); a(1,1) = 1; end
subroutine older(a); real(8) a(1,1); a(1,1) = 1; end
`, "c.c": "void rows(double a[][4]) { a[1][0] = 1; }\nvoid pairs(double (*a)[2]) { a[0][1] = 1; }\n"}.fs()})
	for _, c := range []struct {
		name  string
		shape []int
		want  string
	}{
		{"square", []int{2, 3}, `square: argument "a": it is stored with shape (2,3), but the routine declares (10,10) and would read the wrong elements`},
		{"square", []int{10, 9}, "at least 100 elements"},
		{"square", []int{10, 10}, ""},
		{"square", []int{10, 11}, ""},
		{"square", []int{0, 3}, ""},
		{"flat", []int{200}, ""},
		{"flat", []int{199}, "shape (199), but the routine declares (10,20)"},
		{"shifted", []int{4, 7}, ""},
		{"shifted", []int{2, 7}, "declares (4,*)"},
		{"old", []int{3, 5}, ""},
		{"old", []int{4, 5}, "axis 1 has extent 3"},
		{"older", []int{4, 5}, ""},
		{"rows", []int{2, 4}, ""},
		{"rows", []int{4, 3}, "declares [][4] and would read the wrong elements; pass an array whose axis 2 has extent 4"},
		{"pairs", []int{3, 3}, ""},
	} {
		r, args := l.named(c.name), []Value{dense(make([]float64, 200), c.shape...)}
		require.NoError(t, r.Load())
		err := r.Accepts(args)
		if c.want != "" {
			assert.ErrorContains(t, err, c.want)
			continue
		}
		assert.Zero(t, testing.AllocsPerRun(10, func() { err = r.Accepts(args) }))
		assert.NoError(t, err, "%s%v", c.name, c.shape)
	}
}
