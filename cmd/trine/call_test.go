package main

import (
	"bytes"
	encoding "encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/trine-hpc/trine/internal/testing/env"
)

const samples = "../../examples/files/"

var callLaunches = [][]string{{"-n", "1"}, {"-n", "3"}, {"-n", "4"}, {"-n", "12"}, {"-n", "8", "--check"}}

// saved returns the float64 values of a .npy file, in row-major order.
func saved(t *testing.T, path string) []float64 {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	header, data, _ := bytes.Cut(content[10:], []byte("\n"))
	require.Contains(t, string(header), "'descr': '<f8', 'fortran_order': False")
	values := make([]float64, len(data)/8)
	_, err = encoding.Decode(data, encoding.LittleEndian, values)
	require.NoError(t, err)
	return values
}

// coordinates reads a real Matrix Market file apart from the code under test.
func coordinates(t *testing.T, path string) (a *mat.Dense) {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	banner, _, _ := strings.Cut(string(content), "\n")
	for line := range strings.Lines(string(content)) {
		var i, j int
		var x float64
		if n, _ := fmt.Sscan(line, &i, &j, &x); n == 3 && a == nil {
			a = mat.NewDense(i, j, nil)
		} else if n == 3 {
			if a.Set(i-1, j-1, x); strings.Contains(banner, "symmetric") {
				a.Set(j-1, i-1, x)
			}
		}
	}
	return a
}

func TestCallRelax(t *testing.T) {
	const m, n = 6, 7
	u := func(i, j int) float64 { return float64((7*i*i + 3*j*j*j) % 16) }
	text, want, change := fmt.Sprintf("%%%%MatrixMarket matrix array real general\n%d %d\n", m, n), make([]float64, m*n), 0.0
	for j := range n {
		for i := range m {
			text += fmt.Sprintln(u(i, j))
			if want[i*n+j] = u(i, j); i%(m-1) > 0 && j%(n-1) > 0 {
				want[i*n+j] = (u(i-1, j) + u(i+1, j) + u(i, j-1) + u(i, j+1)) / 4
			}
			change = max(change, math.Abs(want[i*n+j]-u(i, j)))
		}
	}
	input := file(t, "U.mtx", text)
	for _, start := range callLaunches {
		out := filepath.Join(t.TempDir(), "V.npy")
		stdout := trine(t, append([]string{"call", samples + "relax.hpf", "relax", "--src", samples + "relax.f", "--arg", "u=" + input, "--out", "u=" + out, "--json"}, start...)...).succeeds(t)
		assert.Equal(t, map[string]float64{"change": change}, object[struct{ Scalars map[string]float64 }](t, stdout, "scalars").Scalars)
		assert.Equal(t, want, saved(t, out))
	}

	relax := []string{"call", "-n", "2", samples + "relax.hpf", "RELAX", "--src", samples + "relax.f", "--arg", "U=" + input}
	assert.Contains(t, trine(t, append(relax, "--explain")...).succeeds(t),
		"relax: u moves 672 B, 336 B of it between ranks, through a temporary of up to 288 B a rank: it is 6x7 (BLOCK,*)")
	trine(t, append(relax, "--in-place")...).fails(t, `argument "u": it would have to move`)
	assert.Contains(t, trine(t, append(relax, "--in-place", "--explain", "--map", "u=(*,BLOCK) SHADOW (0,1)")...).succeeds(t), "u stays in place")
}

func TestCallOnPublicMatrices(t *testing.T) {
	afiro, lund := env.DataPath(t, "matrices/lp_afiro.mtx"), env.DataPath(t, "matrices/lund_a.mtx")
	var sums mat.VecDense
	sums.MulVec(coordinates(t, afiro), mat.NewVecDense(51, slices.Repeat([]float64{1}, 51)))
	symmetric := mat.NewSymDense(147, coordinates(t, lund).RawMatrix().Data)
	var eigen mat.EigenSym
	var cholesky mat.Cholesky
	require.True(t, eigen.Factorize(symmetric, false) && cholesky.Factorize(symmetric))
	var lower mat.TriDense
	cholesky.LTo(&lower)

	for _, start := range callLaunches {
		out := filepath.Join(t.TempDir(), "out.npy")
		call := func(args ...string) outcome { return trine(t, slices.Concat([]string{"call"}, start, args)...) }
		potrf := []string{samples + "libraries.hpf", "pdpotrf", "--lib", "scalapack", "--arg", "uplo=L", "--out", "a=" + out}
		call(append(potrf, "--arg", "a="+env.DataPath(t, "matrices/west0479.mtx"))...).fails(t, "pdpotrf", `"info"`)
		assert.Empty(t, entries(t, filepath.Dir(out)))

		call(append(potrf, "--arg", "a="+lund)...).succeeds(t)
		assert.True(t, mat.EqualApprox(&lower, mat.NewTriDense(147, mat.Lower, saved(t, out)), 1e-8))

		call(samples+"rowsums.hpf", "rowsums", "--src", samples+"rowsums.c", "--arg", "a="+afiro, "--out", "sums="+out).succeeds(t)
		assert.InDeltaSlice(t, sums.RawVector().Data, saved(t, out), 1e-13)
		assert.Len(t, saved(t, out), 27)

		call(samples+"libraries.hpf", "dsyev", "--lib", "lapack", "--arg", "jobz=N", "--arg", "a="+lund, "--out", "w="+out).succeeds(t)
		assert.InEpsilonSlice(t, eigen.Values(nil), saved(t, out), 1e-8)
	}
}

const (
	mixSource = `complex function mix(x, y, scale, on, turns, ratio)
  real, intent(in) :: x(3)
  real, intent(out) :: y(2, 3)
  complex(8), intent(in) :: scale
  logical, intent(inout) :: on
  integer, intent(inout) :: turns
  real(8), intent(out) :: ratio
  print *, 'mixing'
  y = spread(x, 1, 2)
  mix = scale * sum(x)
  on = .not. on
  ratio = 1d0 / turns
  turns = turns + 1
end function
`
	mixInterface = `INTERFACE
  EXTRINSIC(F77_SERIAL) FUNCTION mix(x, y, scale, on, turns, ratio)
    COMPLEX :: mix
    REAL, INTENT(IN) :: x(:)
    REAL, INTENT(OUT) :: y(:, SIZE(x))
    COMPLEX(8), INTENT(IN) :: scale
    LOGICAL, INTENT(INOUT) :: on
    INTEGER, INTENT(INOUT) :: turns
    REAL(8), INTENT(OUT) :: ratio
  END FUNCTION
END INTERFACE
`
)

func TestCallTakesValuesAndGivesScalars(t *testing.T) {
	mix := []string{"call", "-n", "2", file(t, "mix.hpf", mixInterface), "mix", "--src", file(t, "mix.f90", mixSource), "--arg", "on=.TRUE."}
	o := trine(t, append(mix, "--arg", "x=[1, 2.5, 5d-1]", "--shape", "y=2x3", "--arg", "scale=(1,-2)", "--arg", "turns=0", "--json")...)
	assert.JSONEq(t, `{"scalars": {"on": false, "turns": 1, "ratio": "+Inf"}, "result": [4, -8], "arrays": [{"name": "y", "shape": [2, 3]}]}`, o.stdout)
	assert.Equal(t, " mixing\n", o.stderr, "what the routine prints is kept, but out of the JSON")

	assert.Equal(t, " mixing\nresult = (0+6i)\non = false\nturns = 5\nratio = 0.25\ny: 2x3, not saved; --out y=FILE would\n",
		trine(t, append(mix, "--arg", "x=2", "--shape", "x=3", "--shape", "y=2x3", "--arg", "scale=1i", "--arg", "turns=4")...).succeeds(t))

	for flags, want := range map[string]string{
		"":                                   "mix needs --arg x=FILE --arg scale=VALUE --arg turns=VALUE",
		"--arg z=1":                          "mix has no such argument; it takes: x, y",
		"--arg turns":                        "write the argument's name, =",
		"--arg turns=1.5":                    `"1.5" is not a value of type INTEGER`,
		"--arg turns=" + strconv.Itoa(1<<31): "is not a value of type INTEGER",
		"--arg x=x.csv":                      "neither a .npy or .mtx file nor values",
		"--arg x=1,,2":                       "neither a .npy or .mtx file nor values",
		"--arg on=F":                         "given twice",
		"--arg y=y.npy":                      "an output only",
		"--out x=x.npy":                      "an input only",
		"--out turns=t.npy":                  "that is a scalar",
		"--shape y=6":                        "declares 2 axes",
		"--arg x=1,2,3 --arg scale=1 --arg turns=1":                 "give it with --shape y=",
		"--arg x=1,2,3 --arg scale=1 --arg turns=1 --shape y=2x4":   "which gives 3",
		"--arg x=no.npy --arg scale=1 --arg turns=1 --shape y=2x3":  "no.npy",
		"--arg x=1 --arg scale=1 --arg turns=1 --out y=/no/dir.npy": "cannot write",
	} {
		trine(t, append(mix, strings.Fields(flags)...)...).fails(t, want)
	}
}

func TestCallChecksTheRealRoutine(t *testing.T) {
	source := file(t, "mix.f90", mixSource)
	call := func(old, changed string, flags ...string) outcome {
		return trine(t, append([]string{
			"call", "-n", "3", file(t, "mix.hpf", strings.ReplaceAll(mixInterface, old, changed)), strings.ReplaceAll("mix", old, changed), "--src", source,
			"--arg", "x=1,2,3", "--shape", "y=2x3", "--arg", "scale=1", "--arg", "on=T", "--arg", "turns=1",
		}, flags...)...)
	}
	call("REAL, INTENT(IN)", "REAL(8), INTENT(IN)").fails(t, "mix.hpf:4", "x, is REAL(8) here but REAL(4)")
	call("mix", "mixx").fails(t, "mixx", "mix")
	call("LOGICAL,", "LOGICAL").fails(t, "mix.hpf:7:")
	call("!", "!", "--fflags", "-fdefault-real-8").fails(t, "COMPLEX(4) here but COMPLEX(8)")
	trine(t, "call", samples+"relax.hpf", "relax").fails(t, "--src FILE or --lib NAME")
	trine(t, "call", samples+"relax.hpf", "relax", "--src", samples+"relax.f", "--arg", "m=3").fails(t, "the call itself provides")
}

func TestAHangNamesTheCommand(t *testing.T) {
	source := file(t, "nap.f90", "subroutine nap\ncall sleep(600)\nend\n")
	declared := file(t, "nap.hpf", "INTERFACE\nEXTRINSIC(F77_SERIAL) SUBROUTINE nap()\nEND SUBROUTINE\nEND INTERFACE\n")
	trine(t, "bind", declared, "--src", source, "-o", t.TempDir()).succeeds(t) // so that compiling is not taken for the hang
	o := finish(t, command(t, []string{"TRINE_TIMEOUT=2s"}, "call", "-n", "2", declared, "nap", "--src", source))
	assert.Contains(t, o.stderr, "in procedure nap")
	assert.Contains(t, o.stderr, "in trine call")
}
