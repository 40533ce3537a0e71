package callbacks

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic/bound"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func vector(team *runtime.Team, values ...float64) *runtime.Array[float64] {
	return runtime.Must(global.FromFunc(team, layout.Dist(layout.Block), []int{len(values)}, func(i []int) float64 { return values[i[0]] }))
}

func whole(a *runtime.Array[float64]) []float64 {
	all := runtime.Must(runtime.NewArray[float64](a.Team(), layout.Replicated, a.Shape()...))
	return runtime.Must(all.Local().Data(), global.Copy(all, a))
}

func negated(_ int, y, dy []float64) {
	for i := range dy {
		dy[i] = -2 * y[i]
	}
}

func TestCallbacks(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		for _, check := range []func(*testing.T, *runtime.Team){
			nilAndNull, assumedShapes, optionals, texts, pointers, records, inC, noAllocation, supplied, staticData, refusals,
		} {
			check(t, team)
		}
	})
}

func nilAndNull(t *testing.T, team *runtime.Team) {
	y := vector(team, 2, 4) // one rank holds nothing
	require.NoError(t, Euler(team, negated, nil, y, false))
	require.NoError(t, EulerHalve(team, y, false))
	assert.Equal(t, []float64{-1, -2}, whole(y))
	assert.ErrorContains(t, Euler(team, negated, nil, y, true), `argument "jac": it is nil, but the routine called it`)
	assert.ErrorContains(t, EulerHalve(team, y, true), `argument "jac": it is supplied with NULL(), but the routine called it`)
}

func assumedShapes(t *testing.T, team *runtime.Team) {
	got, err := Sections(team, func(a []float64, shape [2]int, v []int32, mask []bool, extra []float64) {
		if extra != nil {
			assert.Equal(t, [2]int{3, 0}, shape)
			assert.Empty(t, a)
			assert.Empty(t, v)
			assert.Equal(t, []bool{false, true}, mask)
			mask[0], extra[0], extra[1] = true, 1, 2
			return
		}
		assert.Equal(t, [2]int{2, 3}, shape)
		assert.Equal(t, []float64{4, 6, 7, 9, 10, 12}, a)
		assert.Equal(t, []int32{7, 8}, v)
		clear(a)
		mask[1] = true
	}, func(x, r []float64) {
		assert.Len(t, r, 4)
		copy(r[copy(r, x):], x)
	})
	require.NoError(t, err)
	assert.Equal(t, 30+3*1000+3*10000+(2+2*5+3*2+4*5)*100000.0, got)
}

func optionals(t *testing.T, team *runtime.Team) {
	got, err := Options(team, func(n *int, x *float32, b *bool, s *string) {
		if n == nil {
			assert.True(t, x == nil && b == nil && s == nil)
			return
		}
		*n, *b, *s = int(float32(*n)**x), true, *s+*s
	})
	require.NoError(t, err)
	assert.Equal(t, 10, got)

	_, err = Options(team, func(n *int, _ *float32, _ *bool, _ *string) {
		if n != nil {
			*n = 1 << 31
		}
	})
	assert.ErrorContains(t, err, `argument "f": the func gave "n" 2147483648, but a default INTEGER has 32 bits`)
}

func texts(t *testing.T, team *runtime.Team) {
	repeat := func(n int) string { return strings.Repeat("x", n) }
	same, err := Names(team, func(s string) (string, string) { return s + "!", "ok" }, repeat)
	require.NoError(t, err)
	assert.True(t, same)
	_, err = Names(team, func(string) (string, string) { return "", "too long" }, repeat)
	assert.ErrorContains(t, err, `the func gave "t" 8 characters, but it holds 4`)
}

func pointers(t *testing.T, team *runtime.Team) {
	assert.Equal(t, -16, runtime.Must(Pointed(team, negated)))
	assert.Equal(t, -1, runtime.Must(Pointed(team, nil)))
}

func records(t *testing.T, team *runtime.Team) {
	assert.True(t, runtime.Must(Paths(team, func(p Path) (Point, Path) {
		p.Name, p.Closed, p.Ends[0].X[1][0] = p.Name+"b", !p.Closed, 7
		p.Ends[1].Id++
		return p.Ends[1], p
	})))
}

func inC(t *testing.T, team *runtime.Team) {
	x := vector(team, 1, 2, 3)
	require.NoError(t, Visit(team, func(n int, x []float64) { x[len(x)-1] = float64(10 * n) }, x))
	assert.Equal(t, []float64{1, 2, 30}, whole(x))
	assert.Equal(t, 1.25, runtime.Must(Mixed(team, func(x float64, n int, name string, y float32) float64 {
		return x*float64(n) + float64(len(name)) + float64(y)
	})))
	assert.Equal(t, -49.0, runtime.Must(Wide(team, func(a, b, c, d, e float64, n int) complex128 {
		return complex(0, -(a + 2*b + 3*c + 4*d + 5*e + float64(n)))
	})))
}

func noAllocation(t *testing.T, team *runtime.Team) {
	y, calls := vector(team, 1, 2, 3), 0
	count := func(y []float64, what string) {
		if len(y) == 3 && what == "step" {
			calls++
		}
	}
	assert.Less(t, testing.AllocsPerRun(1, func() { assert.NoError(t, Apply(team, count, y, 10000)) }), 1000.0)
	if team.Rank() == 0 {
		assert.Equal(t, 20000, calls)
	}
}

// declared returns an interface file for the package's sources.
func declared(bodies ...string) *bound.Interface {
	return &bound.Interface{File: "test.hpf", Text: "INTERFACE\n" + strings.Join(bodies, "\n") + "\nEND INTERFACE\n", Sources: callbacksInterface.Sources,
		Names: callbacksInterface.Names, FortranFlags: callbacksInterface.FortranFlags}
}

// applying declares apply, under another name, with a native procedure.
func applying(name, model, procedure, lines string) string {
	return "EXTRINSIC('F77', '" + model + "', 'apply') SUBROUTINE " + name + `(f, n, y, times)
` + lines + `
INTEGER, INTENT(IN) :: n, times
REAL(8), INTENT(INOUT) :: y(n)
!TRINE$ SUPPLY n = SIZE(y), times = 1, f = ` + procedure + "\nEND"
}

func supplied(t *testing.T, team *runtime.Team) {
	y := vector(team, 1, 2)
	require.NoError(t, ApplyDouble(team, y, 3))
	require.NoError(t, declared(applying("in_c", "SERIAL", "negate_first", "")).Routine("in_c").Call(team, bound.Array(y)))
	assert.Equal(t, []float64{-8, 2}, whole(y))

	assert.Equal(t, -2.75, runtime.Must(MixedScaled(team)))
	misfit := declared("EXTRINSIC(C_SERIAL) REAL(8) FUNCTION wide(f)\n!TRINE$ SUPPLY f = scaled\nEND")
	assert.ErrorContains(t, misfit.Routine("wide").Call(team, bound.Variable(new(float64))), "scaled has 5 arguments at hosts.c:5 but 6 in the type of f")
}

func staticData(t *testing.T, team *runtime.Team) {
	require.NoError(t, EulerDecay(team, vector(team, 1, 2)))
	setter := declared("EXTRINSIC(FORTRAN_SERIAL) SUBROUTINE set_rate(r)\nREAL(8), INTENT(IN) :: r\n!TRINE$ MODULE hosts\nEND")
	assert.ErrorContains(t, setter.Routine("set_rate").Call(team, bound.Value(1.0)), "but euler_decay is LOCAL and reads that on every rank")
}

func refusals(t *testing.T, team *runtime.Team) {
	nested := "INTERFACE; SUBROUTINE f(y, what); REAL(8), INTENT(IN) :: y(*); CHARACTER(*), INTENT(IN) :: what; END; END INTERFACE"
	y := vector(team, 1, 2)
	for _, c := range []struct{ procedure, lines, want string }{
		{"absent", "", "no procedure absent is in the sources or libraries"},
		{"halve", "", "halve is in a module; make it public there, and add USE hosts"},
		{"double_first", nested, "argument 1 of double_first, y, is written at hosts.f90:"},
		{"apply", "", "apply has 4 arguments at hosts.f90:"},
		{"meet", "", "it is supplied with meet, which uses MPI_COMM_WORLD"},
	} {
		assert.ErrorContains(t, declared(applying("s", "SERIAL", c.procedure, c.lines)).Routine("s").Call(team, bound.Array(y)), c.want)
	}
}
