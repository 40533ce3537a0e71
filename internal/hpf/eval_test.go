package hpf_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/hpf"
)

func supply(t *testing.T, typ hpf.Type, text string) hpf.Expr {
	t.Helper()
	return parse(t, file("EXTRINSIC(F77_LOCAL) SUBROUTINE s(x, a, n, big, zero, one, missing)", typ.String()+`, INTENT(IN) :: x
		REAL, INTENT(IN) :: a(:,:), one
		INTEGER(8), INTENT(IN) :: n, big, zero, missing
		!TRINE$ SUPPLY one = 1, x = `+text)).Args[0].Supply
}

var call = &env{ranks: 6, scalars: map[string]int{"n": 7, "big": math.MaxInt, "zero": 0}, shapes: map[string][]int{"a": {10, 20}}}

func TestEval(t *testing.T) {
	integer := func(n int) hpf.Value { return hpf.Value{Type: hpf.Int64, Int: n} }
	float := func(x float64) hpf.Value { return hpf.Value{Type: hpf.Real64, Complex: complex(x, 0)} }
	for text, want := range map[string]hpf.Value{
		"1 + 2*n - 3":               integer(12),
		"n - (3 - 1)":               integer(5),
		"100/n/2":                   integer(7),
		"100/(n/2)":                 integer(33),
		"(-n)/2":                    integer(-3),
		"-n + 2*-3 - -1":            integer(-12),
		"+8_int64*(n + 1)":          integer(64),
		"-big - 1":                  integer(math.MinInt),
		"max(1, n, 3) + MIN(n, -2)": integer(5),
		"SIZE(a,2)/nranks()":        integer(3),
		"NUMBER_OF_PROCESSORS()":    integer(6),
		"1.5d0 + .25 + 1.E1":        float(11.75),
		"0.1":                       float(0.1),
		"-25e-1_dp":                 float(-2.5),
		"n/2*1.":                    float(3),
		"one/2":                     float(0.5),
		"MAX(n, 7.5, 2)":            float(7.5),
		"(1, -2.0)*(0, 1) + n":      {Type: hpf.Complex128, Complex: 9 + 1i},
		".true._4":                  {Type: hpf.Logical, Bool: true},
		".FALSE.":                   {Type: hpf.Logical},
		`"it's ""so"" ! ; & é"`:     {Type: hpf.Character, Text: `it's "so" ! ; & é`},
		"'a! &\n!TRINE$ & b'":       {Type: hpf.Character, Text: "a!  b"},
	} {
		e := supply(t, want.Type, text)
		for _, e := range []hpf.Expr{e, supply(t, want.Type, e.String())} {
			got, err := hpf.Eval(e, call)
			require.NoError(t, err, text)
			assert.Equal(t, want, got, "%s, written as %v", text, e)
		}
		assert.Zero(t, testing.AllocsPerRun(10, func() { _, _ = hpf.Eval(e, call) }), text)
	}
}

func TestEvalErrors(t *testing.T) {
	for text, want := range map[string]string{
		"n/zero": "t.hpf:6:32: n/zero divides by zero", "1.0/zero": "divides by zero", "(1,1)/zero": "divides by zero",
		"big + 1": "overflows", "-big - 2": "overflows", "big*2": "overflows", "(-big - 1)/(-1)": "overflows",
		"(-1)*(-big - 1)": "overflows", "-(-big - 1)": "overflows", "1d308*n": "overflows",
	} {
		_, err := hpf.Eval(supply(t, hpf.Complex128, text), call)
		assert.ErrorContains(t, err, want, text)
	}
	for _, text := range []string{"1 + MAX(2, -missing)", "RANK()*2"} {
		_, err := hpf.Eval(supply(t, hpf.Int32, text), call)
		assert.ErrorIs(t, err, errUnknown)
	}
	_, err := hpf.Eval(supply(t, hpf.Int32, "COMM()"), call)
	assert.ErrorContains(t, err, "use it alone")
}

func TestExtent(t *testing.T) {
	dims := parse(t, file("EXTRINSIC(F77_LOCAL) SUBROUTINE s(a, n, big)",
		"INTEGER, INTENT(IN) :: n, big, a(n, -1:n, n:2, :, 0:*, 0:big)")).Args[0].Dims
	for k, want := range []int{7, 9, 0, 0, 0} {
		n, known, err := dims[k].Extent(call)
		require.NoError(t, err)
		assert.Equal(t, want, n)
		assert.Equal(t, k < 3, known)
	}
	_, _, err := dims[5].Extent(call)
	assert.ErrorContains(t, err, "overflows")
}
