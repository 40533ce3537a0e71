package hpf_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/hpf"
)

// outline returns a line for each argument, and for any result.
func outline(r *hpf.Routine) (lines []string) {
	args := r.Args
	if r.Result != nil {
		args = append(args[:len(args):len(args)], r.Result)
	}
	for _, a := range args {
		line := fmt.Sprint(a.Name, " ", a.Type, " ", a.Intent, []string{"", " =", " scratch", " private", " status"}[a.Role])
		if a.Supply != nil {
			line += a.Supply.String()
		}
		for _, d := range a.Dims {
			line += strings.ReplaceAll(fmt.Sprintf(" [%v:%v]", d.Lower, d.Upper), "<nil>", "")
		}
		for i, set := range []bool{a.Optional, a.ByValue, a.Descriptor, a.Contiguous, a.OneCharacter, a.Reduce != ""} {
			if set {
				line += " " + []string{"optional", "value", "descriptor", "contiguous", "one", a.Reduce}[i]
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func sample(t testing.TB, name string) string {
	text, err := os.ReadFile("../../examples/files/" + name + ".hpf")
	require.NoError(t, err)
	return string(text)
}

func TestSamples(t *testing.T) {
	assert.Equal(t, []string{
		"u REAL(8) INOUT [:] [:]", "m INTEGER IN =SIZE(u,1)", "n INTEGER IN =SIZE(u,2)", "jlo INTEGER IN =LOCAL_LBOUND(u,2)",
		"jhi INTEGER IN =LOCAL_UBOUND(u,2)", "change REAL(8) OUT", "comm INTEGER IN =COMM()",
	}, outline(parse(t, sample(t, "relax"))))
	assert.Equal(t, []string{
		"a REAL(8) IN [:] [:]", "rows INTEGER IN =LOCAL_SIZE(a,1) value", "cols INTEGER IN =SIZE(a,2) value", "sums REAL(8) OUT [:SIZE(a,1)]",
	}, outline(parse(t, sample(t, "rowsums"))))

	f, err := hpf.Parse("lib.hpf", []byte(sample(t, "libraries")), nil)
	require.NoError(t, err)
	assert.Equal(t, []string{
		"jobz CHARACTER(*) IN", "uplo CHARACTER(*) IN ='L'", "n INTEGER IN =SIZE(a,1)", "a REAL(8) INOUT [:] [:]", "lda INTEGER IN =STORED_SIZE(a,1)",
		"w REAL(8) OUT [:SIZE(a,1)]", "work REAL(8) OUT scratch [:lwork]", "lwork INTEGER IN =MAX(1,3*SIZE(a,1))", "info INTEGER OUT status",
	}, outline(f.Routines[0]))
	r, err := f.Routine("PDpotrf")
	require.NoError(t, err)
	assert.Equal(t, &hpf.Inquiry{At: hpf.Pos{File: "lib.hpf", Line: 23, Column: 59}, Name: "DESCRIPTOR", Array: r.Args[2], Axis: -1}, r.Args[5].Supply)
	assert.Equal(t, "lib.hpf:20:40", r.Args[2].Pos.String())
	assert.True(t, r.Args[2].Visible())
	assert.False(t, r.Args[5].Visible())
	_, err = f.Routine("dgemm")
	assert.EqualError(t, err, `lib.hpf declares no routine "dgemm"; choose one of: dsyev, pdpotrf`)
}

func TestSourceForms(t *testing.T) {
	plain := sample(t, "relax")
	for name, text := range map[string]string{
		"Windows":         "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(plain, "\n", "\r"),
		"tabs":            strings.ReplaceAll(plain, " ", "\t"),
		"no-break spaces": strings.ReplaceAll(plain, " ", "\u00a0"),
		"lower case":      strings.ToLower(plain),
		"comments":        strings.ReplaceAll(plain, "\n", " ! it's caf\xe9 &\n\n !!HPF$ INHERIT u\n"),
		"semicolons":      strings.NewReplacer("comm\n", "comm;;", "\n    !TRINE$ SUPPLY jlo", "; SUPPLY jlo").Replace(plain),
		"joined words":    strings.NewReplacer("END ", "END", "DOUBLE ", "DOUBLE", "INOUT", "IN OUT").Replace(plain),
		"continued": strings.NewReplacer("SUBROUTINE relax", "SUBROU&\n ! why\n &TINE& ! too\nrelax",
			"u(*,", "u(*, &\n!hpf$", "n = SIZE", "n = SI&\n\n  !TRINE$ &ZE").Replace(plain),
	} {
		assert.Equal(t, outline(parse(t, plain)), outline(parse(t, text)), name)
	}
	f, err := hpf.Parse("t", []byte(plain+sample(t, "libraries")), nil)
	require.NoError(t, err)
	assert.Len(t, f.Routines, 3)
}

func TestHeaders(t *testing.T) {
	for header, want := range map[string]string{
		"EXTRINSIC(F77_LOCAL) SUBROUTINE Go":                                       "F77 false false go",
		"EXTRINSIC(F77_SERIAL) RECURSIVE SUBROUTINE Go()":                          "F77 true false go",
		"PURE EXTRINSIC(FORTRAN_LOCAL) SUBROUTINE Go() BIND(C)":                    "FORTRAN false true go",
		"EXTRINSIC(FORTRAN_SERIAL) SUBROUTINE Go() BIND(C, NAME='Run')":            "FORTRAN true true Run",
		"EXTRINSIC(C_LOCAL) SUBROUTINE Go()":                                       "C false false Go",
		`EXTRINSIC(C_SERIAL) SUBROUTINE Go() BIND(C, NAME="_Run")`:                 "C true false _Run",
		"EXTRINSIC('c', 'serial', 'Run') SUBROUTINE Go":                            "C true false Run",
		"EXTRINSIC(EXTERNAL_NAME='RUN',MODEL='LOCAL',LANGUAGE='F77') SUBROUTINE g": "F77 false false run",
	} {
		r := parse(t, file(header, ""))
		assert.Equal(t, want, fmt.Sprint(r.Language, r.Serial, r.BindC, " ", r.External), header)
	}
}

func TestFunctions(t *testing.T) {
	for _, c := range [][3]string{
		{"EXTRINSIC(F77_LOCAL) DOUBLE PRECISION FUNCTION f(x)", "!TRINE$ REDUCE(max) f", "f REAL(8) OUT MAX"},
		{"INTEGER*8 EXTRINSIC(C_LOCAL) FUNCTION f(x) RESULT(r)", "!TRINE$ STATUS r", "r INTEGER(8) OUT status"},
		{"EXTRINSIC(F77_LOCAL) FUNCTION f(x)", "LOGICAL F", "f LOGICAL OUT"},
		{"EXTRINSIC(FORTRAN_LOCAL) FUNCTION f(x) BIND(C) RESULT(r)", "COMPLEX :: r", "r COMPLEX OUT"},
	} {
		r := parse(t, file(c[0], "REAL, INTENT(OUT) :: x\n"+c[1]))
		assert.Equal(t, []string{"x REAL OUT", c[2]}, outline(r))
		assert.Equal(t, 1, r.Result.Index)
	}
}

func TestTypes(t *testing.T) {
	for want, spellings := range map[hpf.Type]string{
		hpf.Int32:      "INTEGER|INTEGER*4|integer(c_int)|INTEGER(KIND=int32)|INTEGER(KIND(1))",
		hpf.Int64:      "INTEGER(8)|INTEGER*8|INTEGER(c_int64_t)|INTEGER(c_long)|INTEGER(int64)|INTEGER(c_size_t)",
		hpf.Real32:     "REAL|REAL*4|REAL(4)|REAL(c_float)|REAL(real32)|REAL(KIND(1.0))",
		hpf.Real64:     "DOUBLE PRECISION|REAL*8|REAL(KIND=8)|REAL(c_double)|REAL(real64)|REAL(KIND=KIND(1d0))|REAL(KIND(1.0_8))",
		hpf.Complex64:  "COMPLEX|COMPLEX*8|COMPLEX(4)|COMPLEX(c_float_complex)",
		hpf.Complex128: "DOUBLE COMPLEX|COMPLEX*16|COMPLEX(8)|COMPLEX(c_double_complex)|COMPLEX(real64)",
		hpf.Logical:    "LOGICAL|LOGICAL*4|LOGICAL(4)",
		hpf.CBool:      "LOGICAL(c_bool)|LOGICAL*1",
		hpf.Character:  "CHARACTER|CHARACTER*1|CHARACTER*(*)|CHARACTER(len=*)|CHARACTER(1)|CHARACTER(KIND=c_char,LEN=*)",
	} {
		for spelling := range strings.SplitSeq(spellings+"|"+want.String(), "|") {
			r := parse(t, file("EXTRINSIC(F77_LOCAL) SUBROUTINE s(x)", spelling+" x\nINTENT(IN) x"))
			assert.Equal(t, want, r.Args[0].Type, spelling)
		}
	}
}

func TestAttributes(t *testing.T) {
	r := parse(t, file("EXTRINSIC(FORTRAN_LOCAL) SUBROUTINE s(a, b, c, d, n, k, p, q, g, h)", `
		USE, INTRINSIC :: iso_c_binding, ONLY: wp => c_double
		IMPORT; IMPLICIT NONE
		REAL, DIMENSION(0:,:), INTENT(INOUT), CONTIGUOUS, TARGET :: a, b(:)
		REAL c, d
		DIMENSION c(-1:n, *), d(:)
		INTENT(OUT) :: c, d
		OPTIONAL d; CONTIGUOUS :: d
		INTEGER, VALUE :: n
		INTEGER k; VALUE k
		CHARACTER, INTENT(IN) :: p, q*(*)
		INTEGER(8), INTENT(IN) :: g(*), h(LOCAL_SIZE(a))
		!TRINE$ MODULE Solvers
		!TRINE$ PRIVATE :: c
		!TRINE$ SUPPLY g = GLOBAL_INDICES(a, DIM=2), k = (HANDLE(a)), h = GLOBAL_INDICES(b, 1)`))
	assert.Equal(t, "solvers", r.Module)
	assert.Equal(t, []string{
		"a REAL INOUT [0:] [:] descriptor contiguous", "b REAL INOUT [:] descriptor contiguous", "c REAL OUT private [-1:n] [:]",
		"d REAL OUT [:] optional descriptor contiguous", "n INTEGER IN value", "k INTEGER IN =HANDLE(a) value", "p CHARACTER(*) IN one", "q CHARACTER(*) IN",
		"g INTEGER(8) IN =GLOBAL_INDICES(a,2) [:]", "h INTEGER(8) IN =GLOBAL_INDICES(b,1) [:LOCAL_SIZE(a)]",
	}, outline(r))
	assert.True(t, r.Args[2].Visible())
}

func TestCallback(t *testing.T) {
	r := parse(t, file("EXTRINSIC(C_SERIAL) SUBROUTINE s(f, n, text)", `
		OPTIONAL f
		INTERFACE
		  REAL FUNCTION F(n, x)
		    INTEGER, INTENT(IN) :: n
		    REAL, INTENT(INOUT) :: x(2*n, 3)
		  END FUNCTION f
		END INTERFACE
		INTEGER, INTENT(OUT) :: n
		CHARACTER(*), INTENT(IN), OPTIONAL :: text`))
	assert.Equal(t, []string{"f PROCEDURE IN optional", "n INTEGER OUT", "text CHARACTER(*) IN optional"}, outline(r))
	f := r.Args[0].Callback
	assert.Equal(t, hpf.C, f.Language)
	assert.Equal(t, []string{"n INTEGER IN value", "x REAL INOUT [:2*n] [:3]", "F REAL OUT"}, outline(f))
}

func TestDocumentedFiles(t *testing.T) {
	page, err := os.ReadFile("../../docs/interface-files.md")
	require.NoError(t, err)
	blocks := strings.Split(string(page), "```fortran\n")[1:]
	require.NotEmpty(t, blocks)
	for _, block := range blocks {
		text, _, _ := strings.Cut(block, "```")
		parse(t, text)
	}
}
