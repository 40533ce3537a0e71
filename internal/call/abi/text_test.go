package abi

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withoutSource builds a library that has no debug information either.
func withoutSource(t *testing.T, source string) Build {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "bare.f90"), []byte(source), 0o644))
	cmd := exec.Command("gfortran", "-O2", "-shared", "-fPIC", "bare.f90", "-o", "libbare.so")
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return Build{Libraries: []string{"bare"}, FortranFlags: []string{"-I", dir, "-L" + dir}}
}

func TestFixedLengthStrings(t *testing.T) {
	const source = `module words
contains
  integer function inner(c); character(8) c; inner = len_trim(c); end function
end module
integer function card(c); character(80) c; card = len_trim(c); end
integer function sized(n, c); character(n) c; sized = len_trim(c); end
integer function initial(c); character c; initial = ichar(c); end
integer function whole(c); character(*) c; whole = len(c); end
`
	body := func(name, more string) string {
		return "EXTRINSIC(FORTRAN_SERIAL) INTEGER FUNCTION " + name + "(c)\nCHARACTER(*), INTENT(IN) :: c\n" + more + "END FUNCTION\n"
	}
	bodies := body("inner", "!TRINE$ MODULE words\n") + body("card", "") + body("initial", "") + body("whole", "") +
		"EXTRINSIC(F77_SERIAL) INTEGER FUNCTION sized(n, c)\nINTEGER, INTENT(IN) :: n\nCHARACTER(*), INTENT(IN) :: c\nEND FUNCTION\n"
	const each = "EXTRINSIC(LANGUAGE='F77', MODEL='SERIAL', EXTERNAL_NAME='sized') INTEGER FUNCTION varying(n, c)\n" +
		"INTEGER, INTENT(IN) :: n\nCHARACTER(*), INTENT(IN) :: c\n!TRINE$ EACH n(j)\nEND FUNCTION\n"
	checked := declare(t, bodies+each, Build{Sources: files{"w.f90": source}.fs(), FortranFlags: []string{"-fcheck=all"}})
	for _, l := range []*Library{checked, declare(t, bodies, withoutSource(t, source))} {
		for _, name := range []string{"inner", "card", "whole"} {
			for _, s := range []string{"12345678", "AB", ""} {
				assert.EqualValues(t, len(s), result[int32](t, l, name, str(s)), name)
			}
		}
		assert.EqualValues(t, 'U', result[int32](t, l, "initial", str("Upper")))
		assert.EqualValues(t, 2, result[int32](t, l, "inner", str("AB          ")))
	}
	const want = `argument "c": it has 9 characters, but the routine declares CHARACTER(8)`
	long := []Value{str("123456789"), integer(0)}
	assert.ErrorContains(t, checked.named("inner").Accepts(long), want)
	assert.ErrorContains(t, checked.named("inner").Call(long, nil), want)

	assert.ErrorContains(t, checked.named("sized").Call(append([]Value{integer(8)}, long...), nil), want)
	assert.EqualValues(t, 2, result[int32](t, checked, "sized", integer(5000), str("AB")))
	assert.ErrorContains(t, checked.named("varying").Load(), `its length depends on "n"`)
}
