package hpf_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/hpf"
)

func column(lines string) string {
	return whole("F77_SERIAL", "t, n, d, k", "INTEGER, INTENT(IN) :: n, d\nREAL, INTENT(INOUT) :: t(n)\nINTEGER, INTENT(OUT) :: k\n!TRINE$ "+lines)
}

func init() {
	mistakes = append(mistakes, []mistake{
		{f77("REAL, INTENT(IN) :: x\n!TRINE$ ^EACH x(j)"), "declare it F77_SERIAL"},
		{column("EACH t(:, j), k(j), ^t(:, j)"), "keep one"},
		{file("EXTRINSIC(FORTRAN_SERIAL) FUNCTION f(x)", "REAL, INTENT(IN) :: x\nREAL :: ^f(2)\n!TRINE$ EACH x(j)"), "put the function in a module"},
		{column("EACH t(^1:2, j), k(j)"), "pass a section"},
		{column("EACH t(:, ^j+1), k(j)"), "pass a section"},
		{column("EACH t(:, ^0), k(j)"), "pass a section"},
		{column("EACH ^t(:)"), "name one"},
		{column("EACH ^t(:, :, j), k(j)"), `write one ":" for each`},
		{column("EACH ^t(:, j, j), k(j)"), "copy the diagonal"},
		{column("EACH t(:, i, j), ^k(j)"), "give it that index too"},
		{column("EACH t(:, j), ^k(j)\n!TRINE$ STATUS k"), "one role"},
		{column("EACH t(:, j), ^k(j)\n!TRINE$ REDUCE(SUM) k"), "keep one of the lines"},
		{column("EACH t(:, j), k(j)\n!TRINE$ SUPPLY d = ^RANK()"), "supply a constant"},
		{strings.Replace(column("EACH t(:, j)"), ":: k", ":: ^k", 1), "add k(j) to EACH"},
		{strings.Replace(column("EACH t(:, k)"), ":: k", ":: ^k", 1), "rename the index"},
		{strings.Replace(column("EACH t(:, j), k(j), n(j)"), "t(n)", "t(^n)", 1), `declare the extent as ":" or "*"`},
		{strings.Replace(column("EACH k(j)\n!TRINE$ PRIVATE t"), "t(n)", "^t(n)", 1), "make it SCRATCH, or add t(:, j) to EACH"},
	}...)
}

func TestTheCallerOfEachSeesItsOwnAxes(t *testing.T) {
	for text, want := range map[string]string{
		column("EACH t(i, :, j, 2), k(j, i), d(j)\n!TRINE$ SUPPLY n = SIZE(t)"): "t(:,n,:,:) INOUT, n=SIZE(t,2), d(:) IN, k(:,:) OUT",
		column("EACH t(d), k(d)\n!TRINE$ SUPPLY n = SIZE(t)"):                   "t(:) INOUT, n=1, k(:) OUT",
		column("EACH k(j)"): "t(n) IN, n IN, d IN, k(:) OUT",
		file("EXTRINSIC(FORTRAN_SERIAL) FUNCTION f(x)", "INTEGER, PARAMETER :: q = 2\nREAL, INTENT(IN) :: x(:)\nREAL, ALLOCATABLE :: f(:)\n!TRINE$ EACH x(j, :, q)"): "x(:,:,:) IN, f(SIZE(x,2),:) OUT",
		file("EXTRINSIC(F77_SERIAL) ELEMENTAL REAL FUNCTION f(x, s)", "REAL, INTENT(IN) :: x\nCHARACTER(*), INTENT(IN) :: s"):                                        "x(:) IN, s IN, f(:) OUT",
		file("EXTRINSIC(F77_SERIAL) ELEMENTAL SUBROUTINE f(x, s)", "REAL, INTENT(IN) :: x\nCHARACTER(*), INTENT(OUT) :: s"):                                          "x IN, s OUT",
	} {
		f, err := hpf.Parse("f.hpf", []byte(text), nil)
		require.NoError(t, err)
		var got []string
		for _, a := range f.Routines[0].AsCalled().Args {
			var extents []string
			for _, d := range a.Dims {
				if extents = append(extents, ":"); d.Upper != nil {
					extents[len(extents)-1] = d.Upper.String()
				}
			}
			if a.Role == hpf.Supplied {
				got = append(got, fmt.Sprint(a.Name, "=", a.Supply))
			} else if a.Visible() {
				got = append(got, strings.Replace(fmt.Sprintf("%s(%s) %v", a.Name, strings.Join(extents, ","), a.Intent), "()", "", 1))
			}
		}
		assert.Equal(t, want, strings.Join(got, ", "))
	}
}
