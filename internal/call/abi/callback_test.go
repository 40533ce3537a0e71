package abi

import (
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/loader"
)

func square(x float64) float64 { return x * x }

func at[T any](c Invocation, position int) *T { return (*T)(c.Args[position]) }

func trampoline(run Trampoline) Value { return Func(&run) }

func goFunc(f func(float64) float64) Value {
	return trampoline(func(c Invocation) { *at[float64](c, 1) = f(*at[float64](c, 0)) })
}

// kept is the callback of keep.
func kept(f func(float32, int32) (int32, float64)) Value {
	return trampoline(func(c Invocation) { *at[int32](c, 3), *at[float64](c, 2) = f(*at[float32](c, 0), *at[int32](c, 1)) })
}

func TestFortranCallbacks(t *testing.T) {
	eachBuild(t, "callbacks", func(t *testing.T, l *Library) {
		fvec, iflag := make([]float64, 3), int32(1)
		run(t, l, "step", trampoline(func(c Invocation) {
			*at[[3]float64](c, 3) = [3]float64{float64(*at[int32](c, 0)), float64(*at[int32](c, 1)), at[[2]float64](c, 2)[1]}
			*at[int32](c, 4) *= -1
		}), integer(3), integer(2), dense([]float64{5, 6}), dense(fvec), ref(&iflag))
		assert.Equal(t, []float64{3, 2, 6}, fvec)
		assert.EqualValues(t, -1, iflag)

		assert.Equal(t, 14.0, result[float64](t, l, "total", goFunc(square), integer(3)))
		assert.Equal(t, 9.0, result[float64](t, l, "mapped", goFunc(square), dense([]float64{2, 3})))

		last := trampoline(func(c Invocation) { *at[float64](c, 2) = float64(10**at[int32](c, 0)) + at[[4]float64](c, 1)[3] })
		assert.Equal(t, 14.0, result[float64](t, l, "strict", last, leftOut))
		assert.Equal(t, 14.5, result[float64](t, l, "strict", last, trampoline(func(c Invocation) { *at[complex64](c, 0) = .5i })))

		assert.EqualValues(t, 120, result[int32](t, l, "loose", trampoline(func(c Invocation) {
			assert.Equal(t, [3]int32{1, 0, 0}, *at[[3]int32](c, 1))
			at[[3]int32](c, 1)[2], *at[int32](c, 2), *at[int32](c, 3) = 1, 0, 1
		})))
	})
}

func TestCKeepsACallbackForLater(t *testing.T) {
	l := sample(t, "callbacks")
	first := result[int64](t, l, "keep", kept(func(float32, int32) (int32, float64) { return 0, 0 }))
	second := result[int64](t, l, "keep", kept(func(x float32, n int32) (int32, float64) { return 10 * n, float64(x) }))
	assert.Equal(t, first, second)
	assert.Equal(t, -18.5, result[float64](t, l, "use_kept"))
	assert.Equal(t, -18.5, result[float64](t, l, "on_thread"))
}

// Those that come after the direct entries have run out are libffi's.
func TestManyCallbacks(t *testing.T) {
	l := sample(t, "callbacks")
	for i := range int32(70) {
		result[int64](t, New(l.file, l.build), "keep", kept(func(x float32, n int32) (int32, float64) { return i * n, float64(x) }))
		assert.Equal(t, 1.5-2*float64(i), result[float64](t, l, "use_kept"))
	}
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

	result[int64](t, l, "keep", kept(func(float32, int32) (int32, float64) { panic("elsewhere") }))
	assert.PanicsWithValue(t, "elsewhere", func() { result[float64](t, l, "on_thread") })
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
	for (int i = 0; i < 1000; i++) f(), n++;
	return n;
}`}.fs()})
	assert.PanicsWithValue(t, "no good", func() { result[int32](t, l, "team", trampoline(func(Invocation) { panic("no good") })) })
	calls := 0
	assert.EqualValues(t, 3000, result[int32](t, l, "team", trampoline(func(Invocation) {
		before := calls
		runtime.Gosched()
		calls = before + 1
	})))
	assert.Equal(t, 3000, calls, "they take turns")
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

// BenchmarkCallback gives the time of one call from Fortran to a Go func of one number.
func BenchmarkCallback(b *testing.B) {
	text, err := os.ReadFile("testdata/callbacks.hpf")
	require.NoError(b, err)
	file, err := hpf.Parse("callbacks.hpf", text, nil)
	require.NoError(b, err)
	total := New(file, Build{Sources: os.DirFS("testdata/callbacks")}).named("total")
	require.NoError(b, total.Load())
	args := []Value{goFunc(square), integer(int32(b.N)), in(0.0)}
	b.ReportAllocs()
	b.ResetTimer()
	require.NoError(b, total.Call(args, nil))
}
