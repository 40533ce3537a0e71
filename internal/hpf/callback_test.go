package hpf_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/internal/hpf"
)

func importing(host, body string) string {
	return whole("F77_SERIAL", "f, n", "INTERFACE\nSUBROUTINE f(y)\n"+body+"\nEND\nEND INTERFACE\n"+host)
}

func init() {
	modern := func(body string) string {
		return one("FORTRAN_LOCAL", "INTERFACE\nSUBROUTINE x(y, n)\n"+body+"\nEND\nEND INTERFACE")
	}
	mistakes = append(mistakes, []mistake{
		{callback("^INTERFACE"), "SUPPLY a native procedure"},
		{callback("EXTERNAL ^y"), "SUPPLY a native procedure"},
		{callback("CHARACTER(*), INTENT(IN) :: ^y(2)"), "SUPPLY a native procedure"},
		{modern("REAL, ALLOCATABLE, INTENT(OUT) :: ^y(:); INTEGER, INTENT(IN) :: n"), "SUPPLY a native procedure"},
		{modern("INTEGER, INTENT(IN), OPTIONAL :: n; REAL, INTENT(IN) :: y(^n)"), "not OPTIONAL"},
		{modern("INTEGER, INTENT(IN) :: n; TYPE(C_PTR), INTENT(OUT) :: ^y"), "SUPPLY a native procedure"},
		{importing("INTEGER, INTENT(OUT) :: n", "IMPORT :: ^n; REAL, INTENT(IN) :: y(n)"), "take it off this line"},
		{importing("INTEGER, INTENT(IN) :: n\n!TRINE$ EACH n(j)", "IMPORT :: ^n; REAL, INTENT(IN) :: y(n)"), "one of its own arguments"},
		{f77("PROCEDURE(^slope) :: x"), "ABSTRACT INTERFACE"},
		{f77("EXTERNAL x\n!TRINE$ SUPPLY x = ^1"), "the name of a native one"},
		{f77("REAL, INTENT(IN) :: x\n!TRINE$ SUPPLY x = ^NULL()"), "supply a value"},
		{f77("!TRINE$ SUPPLY x = ^typo\nREAL, INTENT(IN) :: x"), "correct the name"},
		{f77("PROCEDURE(), POINTER :: ^x\n!TRINE$ SUPPLY x = g"), "drop POINTER"},
	}...)
}

func TestSuppliedProcedures(t *testing.T) {
	r := parse(t, whole("F77_SERIAL", "f, g, h", "REAL(8), EXTERNAL :: g\nPROCEDURE() h\n!TRINE$ SUPPLY f = My_Rhs, g = other, h = null()"))
	for _, a := range r.Args {
		assert.Equal(t, hpf.Procedure, a.Type)
		assert.False(t, a.Visible())
	}
	assert.Equal(t, "My_Rhs", r.Args[0].SuppliedProcedure().Name)
	assert.Equal(t, hpf.Real64, r.Args[1].SuppliedProcedure().Result)
	assert.Nil(t, r.Args[2].SuppliedProcedure())
}

func TestAnAbstractInterfaceTakesItsHostsLanguage(t *testing.T) {
	const abstract = "ABSTRACT INTERFACE; SUBROUTINE g(x); REAL, INTENT(IN) :: x; END; END INTERFACE\n"
	for kind, byValue := range map[string]bool{"C_LOCAL": true, "F77_LOCAL": false} {
		assert.Equal(t, byValue, parse(t, abstract+one(kind, "PROCEDURE(g) :: x")).Args[0].Callback.Args[0].ByValue)
		assert.Equal(t, byValue, parse(t, one(kind, abstract+"PROCEDURE(g), OPTIONAL :: x")).Args[0].Callback.Args[0].ByValue)
	}
}

func TestExtentsAreSpelled(t *testing.T) {
	r := parse(t, importing("INTEGER, INTENT(IN) :: n", "IMPORT n; INTEGER, PARAMETER :: k = -2\nREAL, INTENT(IN) :: y(k:n-(1-n)*k, 3:4, MAX(n, 1)**2)"))
	s := hpf.Speller{
		Imported: func(k int) string { return r.Args[0].Callback.Imports[k].Name },
		Call:     func(name string, operands []string) string { return fmt.Sprint(name, operands) },
	}
	for k, want := range []string{"max(n - ((1 - n) * (-2)) - (-2) + 1, 0)", "2", "max(**[max(n, 1) 2], 0)"} {
		assert.Equal(t, want, s.Extent(r.Args[0].Callback.Args[0].Dims[k]))
	}
}
