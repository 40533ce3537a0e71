package hpf_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/hpf"
)

func init() {
	mistakes = append(mistakes, []mistake{
		{trine("BOUNDS ^a(1:n)"), "one for each axis"},
		{trine("BOUNDS ^n(1:2)"), "declare its extents"},
		{trine("BOUNDS b(1:2), ^b(2:3)"), "keep one"},
		{trine("BOUNDS (1:2) ^b"), ":: a, b"},
		{trine("BOUNDS b(1:^x)"), "only integers"},
		{trine("BOUNDS b(1:4^:2)"), "lo:hi+1"},
		{trine("BOUNDS ^w(1:n)\n!TRINE$ SCRATCH w"), "in its declaration"},
		{trine("BOUNDS b(1:^STORED_SIZE(b,1))"), "that window's bounds"},
		{trine("BOUNDS b(1:^SIZE(w))\n!TRINE$ SCRATCH w"), "gives its extent"},
		{trine("BOUNDS a(:, ^LOCAL_LBOUND(a,2):)"), "DISTRIBUTE a(BLOCK, BLOCK)"},
		{trine("BOUNDS b(:)\n!TRINE$ SUPPLY m = ^HANDLE(b)"), "has no BOUNDS"},
		{trine("BOUNDS b(:)\n!HPF$ ALIGN w(i) WITH ^b(i)"), "BOUNDS in place of ALIGN"},
		{trine("SUPPLY m = LOCAL_LBOUND(^t,1)"), "correct the name"},
		{trine("SUPPLY m = LOCAL_LBOUND(^t,1)\n!HPF$ TEMPLATE t(n)"), "add a DISTRIBUTE"},
		{trine("SUPPLY m = ^LOCAL_LBOUND(t,2)\n!HPF$ TEMPLATE, DISTRIBUTE(BLOCK) :: t(n)"), "from 1 to 1"},
		{mapping("TEMPLATE t(n)\n!TRINE$ SUPPLY m = SIZE(^t)"), "LOCAL_LBOUND"},
		{mapping("TEMPLATE, DISTRIBUTE(BLOCK) :: t(^LOCAL_SIZE(t,1))"), "use SIZE"},
		{f77("REAL, INTENT(IN) :: x(^LOCAL_LBOUND(x,1)-1:RANK(), 3)"), "declare it x(*, *), and write !TRINE$ BOUNDS x(LOCAL_LBOUND(x,1)-1:RANK(), 3)"},
		{trine("SUPPLY m = COMM(a^)"), "COMM(a, 1)"},
		{trine("PAIRS ^v"), "COMPLEX(8) :: v(n)"},
		{trine("PAIRS ^b\n!TRINE$ SUPPLY m = SIZE(b)/2"), "declare it COMPLEX"},
		{trine("PAIRS ^w\n!TRINE$ SUPPLY m = LOCAL_SIZE(w)"), "declare it COMPLEX"},
		{trine("SUPPLY m = MOD(n^)"), "MOD(i, j)"},
	}...)
}

// A holder is a rank that holds indices 11 to 20 of 30.
type holder struct{ *env }

func (h holder) Scalar(a *hpf.Arg) (hpf.Value, error) {
	if a.Role == hpf.Supplied {
		return hpf.Eval(a.Supply, h)
	}
	return h.env.Scalar(a)
}

func (holder) Inquire(q *hpf.Inquiry) (int, error) {
	return map[string]int{"LOCAL_LBOUND": 11, "LOCAL_UBOUND": 20, "LOCAL_SIZE": 10, "SIZE": 30}[q.Name], nil
}

func TestWindowsAndTheirShadows(t *testing.T) {
	// The window, and then its core, counted from 1.
	for bounds, want := range map[string][4]int{
		"(lo:hi+1)":                        {11, 21, 11, 21},
		"(lo-2:hi)":                        {9, 20, 9, 20},
		"(lo-2:3+hi)":                      {9, 23, 11, 21},
		"(lo-g:lo+LOCAL_SIZE(c)-1+g)":      {8, 23, 11, 20},
		"(first:last+1)":                   {8, 24, 11, 21},
		"(MAX(10, lo-2):MIN(21, hi+2))":    {10, 21, 11, 20},
		"(2*lo-2:2*hi+1)":                  {20, 41, 21, 40},
		"(:hi)":                            {1, 20, 1, 20},
		"(lo:)":                            {11, 30, 11, 30},
		"(g)":                              {1, 3, 1, 3},
		"(hi:lo)":                          {1, 0, 1, 0},
		"(lo-1:hi+2)\n!HPF$ SHADOW u(0:2)": {10, 22, 10, 20},
	} {
		r := parse(t, whole("F77_LOCAL", "u, c, lo, hi, first, last, g", `REAL, INTENT(INOUT) :: u(:), c(:)
			INTEGER, INTENT(IN) :: lo, hi, first, last, g
			!HPF$ DISTRIBUTE c(BLOCK)
			!TRINE$ SUPPLY lo = LOCAL_LBOUND(c,1), hi = LOCAL_UBOUND(c,1), first = lo-g, last = hi+g
			!TRINE$ BOUNDS u`+bounds))
		w, err := r.Args[0].Window(0, 30, holder{&env{scalars: map[string]int{"g": 3}}})
		require.NoError(t, err)
		assert.Equal(t, index.Window{Span: index.Span{Lo: want[0] - 1, Hi: want[1]}, Core: index.Span{Lo: want[2] - 1, Hi: want[3]}}, w, bounds)
	}
}

func TestIntegerFunctions(t *testing.T) {
	for text, want := range map[string]int{
		"2**3**2": 512, "-2**2": -4, "(-2)**3": -8, "3*2**n": 384, "2**(-1)": 0, "(-1)**big": -1, "1**(-n)": 1, "zero**big": 0, "zero**zero": 1,
		"MOD(-n, 3)": -1, "ABS(3 - n)": 4,
	} {
		e := supply(t, hpf.Int64, text)
		for _, e := range []hpf.Expr{e, supply(t, hpf.Int64, e.String())} {
			v, err := hpf.Eval(e, call)
			require.NoError(t, err, text)
			assert.Equal(t, want, v.Int, text)
		}
	}
	for text, want := range map[string]string{"2**big": "overflows", "ABS(-big-1)": "overflows", "MOD(n, zero)": "by zero", "zero**(-1)": "by zero"} {
		_, err := hpf.Eval(supply(t, hpf.Int64, text), call)
		assert.ErrorContains(t, err, want, text)
	}
}
