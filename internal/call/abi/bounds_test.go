package abi

import (
	"strings"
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
		{"square", []int{2, 3}, `argument "a": it is stored with shape (2,3), but the routine declares (10,10) and would read the wrong elements`},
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

func TestDeclaredBounds(t *testing.T) {
	vector, matrix := "(m, n, a); INTEGER,in m, n; REAL(8),io a(:)", "(m, n, a); INTEGER,in m, n; REAL(8),io a(:,:)"
	var bodies, source string
	for name, bounds := range map[string]string{
		"faces": "m:n+1", "packed": "n*(n+1)/2", "odd": "-m:max(n,1)**2-mod(n,2)*abs(m)", "counted": "n", "atleast": "max(n,1)", "flat": "m,n", "shared": "n*k",
	} {
		bodies += body("F77_SERIAL", "SUBROUTINE "+name+vector)
		source += "subroutine " + name + "(m, n, a); common k; real(8) a(" + bounds + "); end\n"
	}
	for name, bounds := range map[string]string{"full": "m,n", "open": "m,*", "old": "m,1"} {
		bodies += body("F77_SERIAL", "SUBROUTINE "+name+matrix)
		source += "subroutine " + name + "(m, n, a); real(8) a(" + bounds + "); end\n"
	}
	bodies += body("C_SERIAL", "SUBROUTINE vla"+matrix) + body("C_SERIAL", "SUBROUTINE rows"+matrix) + body("C_SERIAL", "SUBROUTINE least"+vector) +
		body("F77_SERIAL", "SUBROUTINE work"+strings.Replace(matrix, ":,:", "4,4", 1)+"; !TRINE$ SCRATCH a") +
		body("F77_SERIAL", "SUBROUTINE zero"+matrix) +
		body("FORTRAN_SERIAL", "SUBROUTINE alike(x, y); REAL(8),io x(:), y(*); !TRINE$ MODULE sized")
	l := declare(t, bodies, Build{Sources: files{"a.f90": source + `subroutine work(m, n, a); real(8) a(m,n); end
subroutine zero(m, n, a); real(8) a(m,n); a = 1; end
module sized; contains; subroutine alike(x, unused, y); real(8) x(:), y(2*size(x)); optional unused; end; end module`,
		"c.c": `#define SHADOW 2
void vla(int m, int n, double a[m][n + SHADOW]) {}
void rows(int m, int n, double (*restrict a)[n]) {}
void least(int m, int n, double a[static m * n]) {}`}.fs()})
	for _, c := range []struct {
		name  string
		m, n  int32
		shape []int
		want  string
	}{
		{"faces", 7, 9, []int{4}, ""},
		{"faces", 7, 9, []int{9}, ""},
		{"faces", 7, 9, []int{3}, `argument "a": it is stored with shape (3), but the routine declares (m:n+1) and would go past its end; pass at least 4 elements, or correct m (7) or n (9)`},
		{"faces", 1, 0, []int{0}, ""},
		{"faces", 1, 1, []int{0}, "at least 2"},
		{"packed", 0, 4, []int{10}, ""},
		{"packed", 0, 4, []int{9}, "declares (n*(n+1)/2)"},
		{"odd", 2, 3, []int{10}, ""},
		{"odd", 2, 3, []int{9}, "(-m:max(n,1)**2-mod(n,2)*abs(m))"},
		{"counted", 0, -5, []int{0}, ""},
		{"counted", 0, 1, []int{0}, "at least 1"},
		{"atleast", 0, 0, []int{0}, ""},
		{"flat", 3, 4, []int{12}, ""},
		{"flat", 3, 4, []int{11}, "at least 12"},
		{"shared", 0, 9, []int{1}, ""},
		{"full", 3, 4, []int{3, 5}, ""},
		{"full", 3, 4, []int{3, 3}, "at least 12"},
		{"full", 3, 4, []int{4, 4}, "axis 1 has extent 3"},
		{"full", 3, 1, []int{4, 1}, ""},
		{"full", 3, 0, []int{4, 4}, ""},
		{"full", 1, 4, []int{0, 4}, ""},
		{"full", 3, 4, []int{0, 4}, "at least 12"},
		{"open", 3, 9, []int{3, 2}, ""},
		{"open", 3, 9, []int{2, 3}, "declares (m,*)"},
		{"old", 3, 9, []int{3, 2}, ""},
		{"work", 3, 5, []int{4, 4}, ""},
		{"work", 3, 6, []int{4, 4}, "at least 18"},
		{"vla", 2, 3, []int{2, 5}, ""},
		{"vla", 2, 3, []int{5, 2}, "declares [m][n+2] and would read the wrong elements"},
		{"vla", 3, 3, []int{2, 5}, "at least 15"},
		{"rows", 9, 3, []int{2, 3}, ""},
		{"rows", 9, 3, []int{3, 2}, "declares [][n]"},
		{"least", 2, 3, []int{5}, "at least 6"},
	} {
		r, args := l.named(c.name), []Value{integer(c.m), integer(c.n), dense(make([]float64, 20), c.shape...)}
		require.NoError(t, r.Load())
		err := r.Accepts(args)
		if c.want != "" {
			assert.ErrorContains(t, err, c.want)
			continue
		}
		assert.Zero(t, testing.AllocsPerRun(10, func() { err = r.Accepts(args) }))
		assert.NoError(t, err, c)
	}

	alike := l.named("alike")
	require.NoError(t, alike.Load())
	assert.NoError(t, alike.Accepts([]Value{dense(make([]float64, 3)), dense(make([]float64, 6))}))
	assert.ErrorContains(t, alike.Accepts([]Value{dense(make([]float64, 3)), dense(make([]float64, 5))}), "declares (2*size(x,1))")

	run(t, l, "zero", integer(1), integer(1000), dense([]float64{}, 0, 1000))
	standIn := l.named("zero").params[2].passer.(*array).copied
	assert.GreaterOrEqual(t, 16*len(standIn), 8*1000, "a part with no rows has room for its leading dimension of 1")
}

func TestBoundsFromStaticData(t *testing.T) {
	const matrix = "(a); REAL(8),io a(:,:)"
	l := declare(t, body("F77_SERIAL", "SUBROUTINE resize(n); INTEGER,in n")+body("F77_SERIAL", "SUBROUTINE step"+matrix), Build{Sources: files{"a.f90": `
module grid; integer(8) nx; end module
subroutine resize(n); use grid; common /sizes/ h(3), ny; nx = n; ny = 2*n; end
subroutine step(a); use grid; common /sizes/ h(3), ny; real(8) a(0:nx, ny); end`}.fs()})
	step := l.named("step")
	require.NoError(t, step.Load())
	accepts := func(shape ...int) error { return step.Accepts([]Value{dense(make([]float64, 24), shape...)}) }
	run(t, l, "resize", integer(2))
	assert.NoError(t, accepts(3, 4))
	assert.ErrorContains(t, accepts(3, 3), "pass at least 12 elements, or correct nx (2) or ny (4)")
	run(t, l, "resize", integer(3))
	assert.ErrorContains(t, accepts(3, 8), "axis 1 has extent 4")
	assert.NoError(t, accepts(4, 6))
}
