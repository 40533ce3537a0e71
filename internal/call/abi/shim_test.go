package abi

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func address[T any](p *T) int64 { return int64(uintptr(unsafe.Pointer(p))) }

func TestAssumedShapeTakesAnyStridesInPlace(t *testing.T) {
	eachBuild(t, "modern", func(t *testing.T, l *Library) {
		for _, name := range []string{"number", "bound", "outside"} {
			for _, c := range []struct {
				first, rowStride, columnStride int
				want                           []float64
			}{
				{0, 1, 2, []float64{11, 21, 12, 22, 13, 23, 0, 0}},
				{1, 4, 1, []float64{0, 11, 12, 13, 0, 21, 22, 23}},
				{7, -1, -3, []float64{23, 13, 0, 22, 12, 0, 21, 11}},
			} {
				a := make([]float64, 8)
				where := result[int64](t, l, name, strided(&a[c.first], 2, c.rowStride, 3, c.columnStride))
				assert.Equal(t, c.want, a, name)
				assert.Equal(t, address(&a[c.first]), where, name)
			}
			assert.Zero(t, result[int64](t, l, name, dense([]float64{}, 0, 3)), name)
		}
		a := make([]float64, 6)
		where := result[int64](t, l, "explicit", integer(3), dense(a, 3, 2))
		assert.Equal(t, address(&a[0]), where)
		assert.Equal(t, where, result[int64](t, l, "tight", dense(a, 3, 2), leftOut))
		assert.Equal(t, where+32, result[int64](t, l, "tight", dense(a[:4], 2, 2), dense(a[4:])))
	})
}

func TestStridedLogicals(t *testing.T) {
	eachBuild(t, "modern", func(t *testing.T, l *Library) {
		flags, mask := []bool{false, false, true, false, false, false, false, true}, dense([]bool{true, false, true})
		mask.Shape.Extents[0], mask.Shape.Strides[0] = 2, 2
		assert.True(t, result[bool](t, l, "flip", strided(&flags[7], 2, -2, 2, -5), mask))
		assert.Equal(t, []bool{false, false, true, false, false, true, false, false}, flags)
		assert.False(t, result[bool](t, l, "flip", strided(&flags[0], 2, 1, 2, 3), mask))
		assert.Equal(t, []bool{true, true, true, false, false, true, false, false}, flags)
	})
}

func TestModuleProcedures(t *testing.T) {
	eachBuild(t, "modern", func(t *testing.T, l *Library) {
		assert.EqualValues(t, 302, result[int32](t, l, "width", dense([]int32{1, 2})))
		assert.EqualValues(t, 203, result[int32](t, l, "matrix_width", dense([]float32{1, 2, 3, 4}, 2, 2)))
		assert.Equal(t, 1-2i, result[complex128](t, l, "lower_case", in(1+2i)))

		var told bool
		assert.EqualValues(t, 7, result[int32](t, l, "options", leftOut, integer(7), leftOut, leftOut, leftOut))
		assert.EqualValues(t, 5147, result[int32](t, l, "options", str("abc"), integer(7), dense([]float64{}), dense([]float64{4, 5}), ref(&told)))
		assert.True(t, told)
		assert.EqualValues(t, 17, result[int32](t, l, "options", str(""), integer(7), leftOut, leftOut, leftOut))

		assert.EqualValues(t, 54, result[int32](t, l, "bound_text", str("Upper"), str("e"), leftOut))
		assert.EqualValues(t, 600, result[int32](t, l, "bound_text", str(""), str("e"), dense([]complex64{1 + 2i, 5 + 6i})))
	})
}

const (
	totalSource = `module sums
contains
  real function total(a)
    real, intent(in) :: a(:)
    total = sum(a)
  end function
end module`
	totalBody = `EXTRINSIC(FORTRAN_SERIAL) REAL(8) FUNCTION total(a)
  REAL(8), INTENT(IN) :: a(:)
  !TRINE$ MODULE sums
END FUNCTION`
)

func TestUserFlagsReachTheSourcesAndSpareTheShim(t *testing.T) {
	l := declare(t, totalBody, Build{Sources: files{"sums.f90": totalSource}.fs(),
		FortranFlags: []string{"-fdefault-real-8", "-std=f95", "-Wall", "-Werror"}})
	assert.Equal(t, 1+0x1p-40, result[float64](t, l, "total", dense([]float64{1, 0x1p-40})))
}

func TestTheLongestNames(t *testing.T) {
	rename := strings.NewReplacer("sums", strings.Repeat("m", 63), "total", strings.Repeat("t", 63), "(a)", "("+strings.Repeat("a", 63)+")", " a(", " "+strings.Repeat("a", 63)+"(")
	l := declare(t, rename.Replace(totalBody), Build{Sources: files{"s.f90": rename.Replace(totalSource)}.fs(), FortranFlags: []string{"-fdefault-real-8"}})
	assert.Equal(t, 3.0, result[float64](t, l, strings.Repeat("t", 63), dense([]float64{1, 2})))
}

func TestAModuleOfABinaryLibrary(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "sums.f90"), []byte(totalSource), 0o644))
	cmd := exec.Command("gfortran", "-shared", "-fPIC", "-fdefault-real-8", "sums.f90", "-o", "libsums.so")
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	l := declare(t, totalBody, Build{Libraries: []string{"sums"}, FortranFlags: []string{"-I", dir, "-L" + dir}})
	assert.Equal(t, 3.0, result[float64](t, l, "total", dense([]float64{1, 2})))
}

func TestAShimThatDoesNotBuild(t *testing.T) {
	load := func(body, source string) error {
		l := declare(t, body, Build{Sources: files{"sums.f90": source}.fs()})
		return l.Routine(l.file.Routines[0]).Load()
	}
	err := load(totalBody, totalSource)
	require.ErrorContains(t, err, "test.hpf:")
	assert.NotContains(t, err.Error(), "shim_", "the debug information shows the cause")

	assert.ErrorContains(t, load(strings.Replace(totalBody, "MODULE sums", "MODULE summs", 1), totalSource), "it uses the module summs, which is not among")
	assert.ErrorContains(t, load(strings.Replace(totalBody, "!TRINE$ MODULE sums", "", 1), totalSource), "total (in module sums")
	assert.ErrorContains(t, load(totalBody, "nonsense"), "cannot compile sums.f90")
}
