package fortranbridge

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFortran77UpdatesSliceInPlace(t *testing.T) {
	axpy := kernels.Fortran("Axpy")
	y := []float64{-1, 10, 20, 30, -1}
	require.NoError(t, axpy.Call(Int(3), Const(2.0), Slice([]float64{1, 2, 3}), Slice(y[1:4])))
	assert.Equal(t, []float64{-1, 12, 24, 36, -1}, y)
	assert.Equal(t, "Axpy", axpy.Name())
	assert.True(t, axpy.IsFortran())
	assert.False(t, kernels.C("minus").IsFortran())
}

func TestEmptySliceIsNotNull(t *testing.T) {
	for _, arg := range []Arg{Slice[float64](nil), Slice([]int32{}), Logicals(nil), String("")} {
		assert.False(t, valueOf[bool](t, kernels.C("is_null"), arg))
	}
	assert.True(t, valueOf[bool](t, kernels.C("is_null"), Value(int64(0))))
}

func TestRefIsWrittenBack(t *testing.T) {
	n := []int32{-21, 7}
	require.NoError(t, kernels.Fortran("twice").Call(Ref(&n[0])))
	assert.Equal(t, []int32{-42, 7}, n)
	require.NoError(t, kernels.C("set_first").Call(Ref(&n[1]), Ref(&n[1])))
	assert.Equal(t, []int32{-42, 8}, n)
}

func TestConstSurvivesItsCallee(t *testing.T) {
	five := Const(int32(5))
	require.NoError(t, kernels.Fortran("twice").Call(five))
	var n int32
	require.NoError(t, kernels.C("set_first").Call(Ref(&n), five))
	assert.EqualValues(t, 6, n)
}

func TestValuesAndResults(t *testing.T) {
	assert.Equal(t, float32(1.5), valueOf[float32](t, kernels.Fortran("half"), Const(float32(3))))
	assert.Equal(t, -4.5, valueOf[float64](t, kernels.Fortran("scaled"), Value(2.5), Value(int32(-3)), String("abc")))
	assert.Equal(t, int64(1<<40+1), valueOf[int64](t, kernels.C("Successor"), Value(int64(1<<40))))
	assert.Equal(t, int32(-207), valueOf[int32](t, kernels.C("minus"), Int(-7), Value(uint8(200))))
	assert.Equal(t, float32(0.25), valueOf[float32](t, kernels.C("narrow"), Value(0.25)))
	assert.Equal(t, 0.75, valueOf[float64](t, kernels.C("widen"), Value(float32(0.75))))
	assert.Equal(t, 0.5-2*3+(1+2i)+(3+4i)*10, valueOf[complex128](t, kernels.C("mixed"),
		Value(float32(0.5)), Int(-2), Value(3.0), Value(complex64(1+2i)), Value(true), Value(3+4i), Const(10.0)))
}

func TestComplexResultsInAnyPosition(t *testing.T) {
	var single complex64
	require.NoError(t, kernels.Fortran("cdot").Call(Result(&single), Int(3),
		Slice([]complex64{1 + 2i, 3 + 4i, 5 + 6i}), Slice([]complex64{7 + 8i, 9 + 10i, 11 + 12i})))
	assert.Equal(t, complex64(-39+214i), single)

	var double complex128
	require.NoError(t, kernels.Fortran("zdot").Call(Int(3), Result(&double),
		Slice([]complex128{1 + 2i, 3 + 4i, 5 + 6i}), Slice([]complex128{7 + 8i, 9 + 10i, 11 + 12i})))
	assert.Equal(t, -39+214i, double)
}

func TestHiddenStringLengths(t *testing.T) {
	checked := Compile(os.DirFS("testdata/kernels"), FortranFlags("-O2", "-fcheck=all"))
	for _, library := range []*Library{kernels, checked} {
		// The routine overwrites both strings, which would fault on these constants.
		seen := make([]int32, 4)
		require.NoError(t, library.Fortran("strings").Call(String("N"), Int(7), String("Upper"), Slice(seen)))
		assert.Equal(t, []int32{1, 7, 5, 3}, seen)
		require.NoError(t, library.Fortran("strings").Call(String(""), Int(8), String("a\x00per"), Slice(seen)))
		assert.Equal(t, []int32{0, 8, 5, 3}, seen)
	}
}

func TestCStringsEndInNUL(t *testing.T) {
	for _, s := range []string{"a rather longer string", "8 bytes.", "abc", ""} {
		assert.EqualValues(t, len(s)+100, valueOf[int64](t, kernels.C("length"), String(s), Int(100)))
	}
}

func TestLogicals(t *testing.T) {
	for name, pass := range map[string]func([]bool) Arg{"negate": Logicals, "negate_bytes": Slice[bool]} {
		flags := []bool{true, true, false, true, true, false, false}
		var trues int32
		require.NoError(t, kernels.Fortran(name).Call(Int(5), pass(flags[1:6]), Ref(&trues)))
		assert.EqualValues(t, 3, trues, name)
		assert.Equal(t, []bool{true, false, true, false, false, true, false}, flags, name)
	}
}

func TestLogicalsBeyondTheKeptScratch(t *testing.T) {
	flags := make([]bool, 1<<20)
	var trues int32
	for _, want := range []int{0, len(flags)} {
		require.NoError(t, kernels.Fortran("negate").Call(Int(len(flags)), Logicals(flags), Ref(&trues)))
		assert.EqualValues(t, want, trues)
	}
}

func TestUnchangedLogicalsAreNotWrittenBack(t *testing.T) {
	flags := []bool{false, true}
	require.NoError(t, kernels.Fortran("mark").Call(Logicals(flags), String("a label"), Logicals(flags)))
	assert.Equal(t, []bool{true, true}, flags)
}

func TestManyArguments(t *testing.T) {
	for _, n := range []int{32, 33, 128} {
		var args []Arg
		for i := 1; i <= n; i++ {
			args = append(args, Int(-i))
		}
		assert.EqualValues(t, -n*(n+1)*(2*n+1)/6, valueOf[int64](t, kernels.C(fmt.Sprint("weigh", n)), args...))
	}
}

func TestBadArgumentsStopTheCall(t *testing.T) {
	var x float64
	for want, bad := range map[string][]Arg{
		"argument 3 is 2147483648, but Int must fit in 32 bits":     {Int(math.MaxInt32 + 1)},
		"argument 3 is -2147483649":                                 {Int(math.MinInt32 - 1)},
		"argument 3 is a zero Arg":                                  {{}},
		"argument 3 is a nil Ref or":                                {Ref[int32](nil)},
		"argument 3 is a nil Ref or Result":                         {Result[int32](nil)},
		"argument 4 is a second Result":                             {Result(&x), Result(&x)},
		"set_first has 129 arguments, but a call takes at most 128": slices.Repeat([]Arg{Int(0)}, 127),
	} {
		out := []int32{0}
		err := kernels.C("set_first").Call(append([]Arg{Slice(out), Const(int32(1))}, bad...)...)
		assert.ErrorContains(t, err, "fortranbridge: set_first: "+want)
		assert.Zero(t, out[0], "the routine ran")
	}
	assert.ErrorContains(t, kernels.C("length").Call(String("a\x00b"), Int(0)), "fortranbridge: length: argument 1: it holds a NUL")
}

func TestCallsTakeTurnsAndKeepSavedState(t *testing.T) {
	before := int32(0)
	require.NoError(t, kernels.Fortran("bump").Call(Ref(&before)))

	var last [8]int32
	var group sync.WaitGroup
	for i := range last {
		group.Go(func() {
			bump := Compile(os.DirFS("testdata/kernels")).Fortran("bump")
			for range 1000 {
				assert.NoError(t, bump.Call(Ref(&last[i])))
			}
		})
	}
	group.Wait()
	assert.Equal(t, before+8000, slices.Max(last[:]))
}

// Each level has its arrays at another depth, so some call grows the stack
// after their addresses were taken.
func TestSlicesSurviveStackGrowth(t *testing.T) {
	axpy := kernels.Fortran("axpy")
	var descend func(depth int) (wrong int)
	descend = func(depth int) (wrong int) {
		x, y := [1]float64{float64(depth)}, [1]float64{1}
		if axpy.Call(Int(1), Const(2.0), Slice(x[:]), Slice(y[:])) != nil || y[0] != float64(1+2*depth) {
			wrong++
		}
		if depth > 0 {
			wrong += descend(depth - 1)
		}
		return wrong
	}
	assert.Zero(t, descend(5000))
}

// These are variables so that the arithmetic happens at run time.
var one, tiny, smallestNormal = 1.0, 1e-30, 0x1p-1022

func TestRoundingModeIsRestored(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	require.NoError(t, kernels.C("round_up").Call())
	assert.Equal(t, 1.0, one+tiny)
}

func interleaveOutput() error {
	for _, r := range []*Routine{kernels.Fortran("say"), kernels.C("say_c"), kernels.Fortran("say_part")} {
		fmt.Println("go")
		if err := r.Call(String(r.Name())); err != nil {
			return err
		}
	}
	return nil
}

func TestOutputIsCompleteAndInOrder(t *testing.T) {
	const want = "go\nsay\ngo\nsay_c\ngo\nsay_part"

	piped, err := program(t, "output").Output()
	require.NoError(t, err)
	assert.Equal(t, want, string(piped))

	file, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	require.NoError(t, err)
	cmd := program(t, "output")
	cmd.Stdout = file
	require.NoError(t, cmd.Run())
	require.NoError(t, file.Close())
	written, err := os.ReadFile(file.Name())
	require.NoError(t, err)
	assert.Equal(t, want, string(written))
}

func TestCallsDoNotAllocate(t *testing.T) {
	nothing, x := kernels.C("ignore"), make([]float64, 4)
	var err error
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		var info, value int32
		err = nothing.Call(Slice(x), Slice(x), Slice(x), Slice(x), Slice(x), Slice(x),
			Ref(&info), Const(1.0), Value(2.0), Int(3), String("text"), Logicals([]bool{true}), Result(&value))
	}))
	require.NoError(t, err)
}

func BenchmarkCall(b *testing.B) {
	library := files{
		"c.c": "void none(void) {} void four(int n, double *a, double *x, int *info) {} void real(int n, double a, double *x, int *info) {}",
		"f.f": `      SUBROUTINE FOUR(N, A, X, INFO)
      REAL*8 A, X(*)
      END
      SUBROUTINE BOUNDS(N, A, X, INFO)
      REAL*8 A, X(N)
      END
      SUBROUTINE TWELVE(N, A, X, I, N2, B, Y, J, N3, C, Z, K)
      REAL*8 A, B, C, X(*), Y(*), Z(*)
      END
      SUBROUTINE TEXT(S, N)
      CHARACTER S
      END
`}.compile()
	x := make([]float64, 1)
	var info int32
	none, inC, withReal := library.C("none"), library.C("four"), library.C("real")
	four, bounds, twelve, text := library.Fortran("four"), library.Fortran("bounds"), library.Fortran("twelve"), library.Fortran("text")
	for _, c := range []struct {
		name string
		call func() error
	}{
		{"C/0", func() error { return none.Call() }},
		{"C/4", func() error { return inC.Call(Int(1), Const(1.0), Slice(x), Ref(&info)) }},
		{"C/4 with a float by value", func() error { return withReal.Call(Int(1), Value(1.0), Slice(x), Ref(&info)) }},
		{"Fortran/4", func() error { return four.Call(Int(1), Const(1.0), Slice(x), Ref(&info)) }},
		{"Fortran/4 with bounds", func() error { return bounds.Call(Int(1), Const(1.0), Slice(x), Ref(&info)) }},
		{"Fortran/2 with a string", func() error { return text.Call(String("N"), Int(1)) }},
		{"Fortran/12", func() error {
			return twelve.Call(Int(1), Const(1.0), Slice(x), Ref(&info), Int(1), Const(1.0), Slice(x), Ref(&info), Int(1), Const(1.0), Slice(x), Ref(&info))
		}},
	} {
		b.Run(c.name, func(b *testing.B) {
			require.NoError(b, c.call())
			b.ReportAllocs()
			for b.Loop() {
				if err := c.call(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
