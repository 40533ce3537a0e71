package abi

import (
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/loader"
)

func square(x float64) float64 { return x * x }

func TestFortranCallbacks(t *testing.T) {
	eachBuild(t, "callbacks", func(t *testing.T, l *Library) {
		fvec, iflag := make([]float64, 3), int32(1)
		run(t, l, "step", goFunc(func(m, n int, x, fvec []float64, iflag int) int {
			copy(fvec, []float64{float64(10*m + n), float64(10*len(fvec) + len(x)), x[1]})
			return -iflag
		}), integer(3), integer(2), dense([]float64{5, 6}), dense(fvec), ref(&iflag))
		assert.Equal(t, []float64{32, 32, 6}, fvec)
		assert.EqualValues(t, -1, iflag)

		assert.Equal(t, 14.0, result[float64](t, l, "total", goFunc(square), integer(3)))
		assert.Equal(t, 9.0, result[float64](t, l, "mapped", goFunc(square), dense([]float64{2, 3})))

		last := goFunc(func(n int, x []float64) float64 { return float64(10*n) + x[len(x)-1] })
		assert.Equal(t, 14.0, result[float64](t, l, "strict", last, leftOut))
		assert.Equal(t, 14.5, result[float64](t, l, "strict", last, goFunc(func() complex64 { return .5i })))

		assert.EqualValues(t, 120, result[int32](t, l, "loose", goFunc(func(n int, l []bool, all bool) (bool, bool) {
			seen := slices.Equal(l, []bool{true, false, false})
			l[n-1] = true
			return seen, !all
		})))
	})
}

func TestCKeepsACallbackForLater(t *testing.T) {
	l := sample(t, "callbacks")
	first := result[int64](t, l, "keep", goFunc(func(float32, int) (int, float64) { return 0, 0 }))
	second := result[int64](t, l, "keep", goFunc(func(x float32, n int) (int, float64) { return 10 * n, float64(x) }))
	assert.Equal(t, first, second)
	assert.Equal(t, -18.5, result[float64](t, l, "use_kept"))
	assert.Equal(t, -18.5, result[float64](t, l, "on_thread"))
}

// A collection, and the growth of a goroutine's stack, run on the thread's own stack.
func TestACallbackMayUseGosRuntime(t *testing.T) {
	var descend func(depth int) float64
	descend = func(depth int) float64 {
		if depth == 0 {
			runtime.GC()
			return 0
		}
		return descend(depth-1) + 1
	}
	assert.Equal(t, 30000.0, result[float64](t, sample(t, "callbacks"), "total", goFunc(func(float64) float64 { return descend(10000) }), integer(3)))
}

func TestCallbacksLeakNothing(t *testing.T) {
	r := sample(t, "callbacks").named("total")
	heapAfter := func(calls int) int64 {
		for range calls {
			held := make([]float64, 100)
			require.NoError(t, r.Call([]Value{goFunc(func(float64) float64 { return held[0] }), integer(1), in(0.0)}, nil))
		}
		runtime.GC()
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heapAfter(1)
	assert.Less(t, heapAfter(20000)-before, int64(100000))
}

func TestACallbacksPanicReachesTheCaller(t *testing.T) {
	l := sample(t, "callbacks")
	calls := 0
	assert.PanicsWithValue(t, "no good", func() {
		result[float64](t, l, "total", goFunc(func(float64) float64 { calls++; panic("no good") }), integer(3))
	})
	assert.Equal(t, 1, calls)

	result[int64](t, l, "keep", goFunc(func(float32, int) (int, float64) { panic("elsewhere") }))
	assert.PanicsWithValue(t, "elsewhere", func() { result[float64](t, l, "on_thread") })

	result[int64](t, l, "keep", goFunc(func(float32, int) (int, float64) { return 1 << 31, 0 }))
	assert.PanicsWithError(t, `keep: callback "f": "f": the func returned 2147483648, but a default INTEGER has 32 bits; return a smaller value`,
		func() { result[float64](t, l, "use_kept") })
	assert.Equal(t, 14.0, result[float64](t, l, "total", goFunc(square), integer(3)), "the lock is free")
}

func TestAPanicWaitsForAParallelRegionToEnd(t *testing.T) {
	l := declare(t, `EXTRINSIC(C_SERIAL) INTEGER FUNCTION team(f)
  INTERFACE
    SUBROUTINE f()
    END SUBROUTINE
  END INTERFACE
END FUNCTION`, Build{CFlags: []string{"-fopenmp"}, Sources: files{"team.c": `int team(void f(void)) {
	int n = 0;
#pragma omp parallel num_threads(3) reduction(+:n)
	f(), n++;
	return n;
}`}.fs()})
	assert.PanicsWithValue(t, "no good", func() { result[int32](t, l, "team", goFunc(func() { panic("no good") })) })
	calls := 0
	assert.EqualValues(t, 3, result[int32](t, l, "team", goFunc(func() { calls++ })))
	assert.Equal(t, 3, calls)
}

func TestACallbackCannotEnterItsOwnLibrary(t *testing.T) {
	defer func(usual time.Duration) { loader.Patience = usual }(loader.Patience)
	loader.Patience = 20 * time.Millisecond
	l, other := sample(t, "callbacks"), sample(t, "plain")
	inner := func() error { return l.named("total").Call([]Value{goFunc(square), integer(1), in(0.0)}, nil) }
	assert.Equal(t, 5.0, result[float64](t, l, "total", goFunc(func(float64) float64 {
		assert.ErrorContains(t, inner(), "it was called while a callback of its own library was running")
		done := make(chan error)
		go func() { done <- inner() }()
		assert.ErrorContains(t, <-done, "its own library")
		assert.ErrorContains(t, l.External(hpf.F77, "total").Call([]Value{{Form: Form{AsValue, uint8(hpf.Int64)}}, {Form: Form{AsInteger, uint8(hpf.Int32)}}}), "its own library")
		assert.True(t, result[bool](t, other, "both", in(true), in(true)))
		return 5
	}), integer(1)))
}

func TestCheckFunc(t *testing.T) {
	l := sample(t, "callbacks")
	fcn := l.named("step").decl.Args[0].Callback
	type named func(m, n int, x, fvec []float64, iflag int) int
	good := reflect.TypeFor[named]()
	var err error
	assert.Zero(t, testing.AllocsPerRun(10, func() { err = CheckFunc(fcn, good) }))
	require.NoError(t, err)
	err = CheckFunc(fcn, reflect.TypeOf(square))
	assert.ErrorContains(t, err, "it is a func(float64) float64")
	assert.ErrorContains(t, err, "needs a func(int, int, []float64, []float64, int) int")
	assert.ErrorContains(t, l.named("total").Call([]Value{goFunc[func(float64) float64](nil), integer(1), in(0.0)}, nil), `argument "f": it is nil`)
}
