package fortranbridge

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var declared = files{
	"a.f90": `subroutine twice(n, x)
  real :: x(n)
  x = 2 * x
end
subroutine corner(lda, n, a)
  real(8) :: a(lda, n)
  a(1, n) = 7
end
subroutine shaped(x)
  real(8) :: x(:)
  x = 0
end
subroutine by_value(n)
  integer, value :: n
  if (n < 0) print *, n
end
integer function card(c)
  character(8) :: c
  card = len_trim(c)
end
subroutine fill(c, loud, n)
  character(*) :: c
  logical :: loud
  integer, optional :: n
  c = merge('AB', 'ab', loud .and. .not. present(n))
end
`,
	"b.c": `#include <stdlib.h>
struct pair { int a, b; };
int add(struct pair *p) { return p->a + p->b; }
double *make(size_t n) { return calloc(n, sizeof(double)); }
void remake(double **p) { free(*p); *p = NULL; }
int next(char c) { return c + 1; }
`,
}.compile()

func TestWrongCallsAreRefused(t *testing.T) {
	x, n := []float32{1, 1}, int32(0)
	twice := declared.Fortran("twice")
	for want, err := range map[string]error{
		"fortranbridge: twice: argument 2 is float64 here but REAL(4) at a.f90:1; use float32": twice.Call(Int(2), Slice([]float64{1, 1})),

		"argument 1 is int64 here but INTEGER(4)":                twice.Call(Const(int64(2)), Slice(x)),
		"twice has 1 argument here but 2 at a.f90:1":             twice.Call(Int(2)),
		"argument 1 is passed by value here but by reference":    twice.Call(Value(int32(2)), Slice(x)),
		"the result is int32 here but there is none":             twice.Call(Int(2), Slice(x), Result(&n)),
		"pass at least 3 elements, or correct n (3)":             twice.Call(Int(3), Slice(x)),
		"argument 2: it is a scalar, but the routine declares (": twice.Call(Int(2), Ref(&x[0])),
		"it is stored with shape (0)":                            twice.Call(Int(2), Slice[float32](nil)),
		"it is stored with shape (6)":                            declared.Fortran("corner").Call(Int(3), Int(3), Slice(make([]float64, 6))),
		"call it through an interface file":                      declared.Fortran("shaped").Call(Slice([]float64{1})),
		"pass it with Value":                                     declared.Fortran("by_value").Call(Int(1)),
		"declares CHARACTER(8) and would lose the rest":          declared.Fortran("card").Call(String("123456789")),
		"the result is float32 here but INTEGER(4)":              declared.Fortran("card").Call(String("a"), Result(&x[0])),
		"is a one-byte bool here but LOGICAL(4)":                 declared.Fortran("fill").Call(String("ab"), Const(true), Ref(&n)),
		"argument 1 is float64 here but char":                    declared.C("next").Call(Value(1.0)),
		"take it as an int64":                                    declared.C("make").Call(Int(1), Result(&n)),
	} {
		assert.ErrorContains(t, err, want)
	}
	assert.Equal(t, []float32{1, 1}, x, "a refused call ran")

	require.NoError(t, twice.Call(Int(2), Slice(x)))
	assert.Error(t, twice.Call(Int(2), Slice(x[:1])), "the bounds were not checked again")
	assert.Equal(t, []float32{2, 2}, x)
}

func TestRightCallsThatNoInterfaceCouldDeclare(t *testing.T) {
	x, z := float32(1), []complex64{1 + 2i}
	require.NoError(t, declared.Fortran("twice").Call(Slice([]int32{1}), Ref(&x)))
	require.NoError(t, declared.Fortran("twice").Call(Int(2), Slice(z)))
	assert.Equal(t, []complex64{2, 2 + 4i}, []complex64{complex(x, 0), z[0]})

	a := make([]float64, 9)
	require.NoError(t, declared.Fortran("corner").Call(Int(3), Int(3), Slice(a[2:])), "the last row")
	assert.Equal(t, 7.0, a[8])

	text := make([]byte, 3)
	require.NoError(t, declared.Fortran("fill").Call(Slice(text), Const(int32(1)), Value(int64(0)), Value(int64(len(text)))))
	assert.Equal(t, "AB ", string(text))
	assert.EqualValues(t, 2, valueOf[int32](t, declared.Fortran("card"), String("ab")))
	assert.NoError(t, declared.Fortran("card").Call(String("ab")), "a result may be ignored")

	assert.EqualValues(t, 3, valueOf[int32](t, declared.C("add"), Slice([]int32{1, 2})))
	assert.EqualValues(t, 'b', valueOf[int32](t, declared.C("next"), Int('a')))
	address := valueOf[int64](t, declared.C("make"), Int(1))
	assert.Zero(t, valueOf[int32](t, declared.C("add"), Value(address)))
	require.NoError(t, declared.C("remake").Call(Ref(&address)))
	assert.Zero(t, address)
}
