package abi

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStringsCarryTheirLengths(t *testing.T) {
	eachBuild(t, "plain", func(t *testing.T, l *Library) {
		assert.EqualValues(t, 1754, result[int32](t, l, "lens", str("N"), integer(7), str("Upper")))
		assert.EqualValues(t, 700, result[int32](t, l, "lens", str(""), integer(7), str("")))
		assert.EqualValues(t, 8098, result[int32](t, l, "lens", str("12345678"), integer(0), str("1234567er")))
	})
}

func TestLogicals(t *testing.T) {
	eachBuild(t, "plain", func(t *testing.T, l *Library) {
		flags, odd := []bool{true, true, false, true, true, false, false}, []bool{true, false, true}
		var trues int32
		run(t, l, "negate", integer(5), dense(flags[1:6]), ref(&trues), ref(&odd[1]))
		assert.EqualValues(t, 3, trues)
		assert.Equal(t, []bool{true, false, true, false, false, true, false}, flags)
		assert.Equal(t, []bool{true, true, true}, odd)

		run(t, l, "negate_bytes", integer(5), dense(flags[1:6]), ref(&trues))
		assert.EqualValues(t, 2, trues)
		assert.Equal(t, []bool{true, true, false, true, true, false, false}, flags)

		run(t, l, "negate", integer(0), dense([]bool{}), ref(&trues), in(false))
		assert.Zero(t, trues)
		assert.True(t, result[bool](t, l, "both", in(true), in(true)))
		assert.False(t, result[bool](t, l, "both", in(true), in(false)))
	})
}

func TestComplexResults(t *testing.T) {
	eachBuild(t, "plain", func(t *testing.T, l *Library) {
		assert.Equal(t, complex64(-39+214i), result[complex64](t, l, "cdot", integer(3),
			dense([]complex64{1 + 2i, 3 + 4i, 5 + 6i}), dense([]complex64{7 + 8i, 9 + 10i, 11 + 12i})))
		assert.Equal(t, -39+214i, result[complex128](t, l, "zdot", integer(3),
			dense([]complex128{1 + 2i, 3 + 4i, 5 + 6i}), dense([]complex128{7 + 8i, 9 + 10i, 11 + 12i})))
	})
}

func TestValueAndOptional(t *testing.T) {
	eachBuild(t, "plain", func(t *testing.T, l *Library) {
		assert.EqualValues(t, -2.5, result[float32](t, l, "by_value", integer(-2), in(float32(.5)), in(9+4i), in(false)))
		assert.EqualValues(t, 3000, result[int32](t, l, "given", leftOut, leftOut, leftOut, str("abc")))
		assert.EqualValues(t, 2111, result[int32](t, l, "given", str(""), integer(0), dense([]float64{}), str("ab")), "empty is not absent")
	})
}

func mixedArgs(s string, length *int32, sum *float64) []Value {
	return []Value{integer(-1), in(float32(.25)), in(int64(1 << 40)), in(5 + 3i), in(true), str(s), ref(length), ref(sum)}
}

func TestC(t *testing.T) {
	l := sample(t, "plain")
	var length int32
	var sum float64
	for _, s := range []string{"a longer string", "12345678", ""} {
		run(t, l, "Mixed", mixedArgs(s, &length, &sum)...)
		assert.EqualValues(t, len(s), length)
		assert.Equal(t, 1<<41+4.5, sum)
	}
	a := make([]float64, 6)
	assert.True(t, result[bool](t, l, "corner", integer(3), strided(&a[0], 2, 3, 3, 1)))
	assert.Equal(t, []float64{0, 0, 0, 7, 0, 0}, a)
}

func TestBadValuesAreRefused(t *testing.T) {
	l := sample(t, "plain")
	assert.ErrorContains(t, l.named("Mixed").Call(mixedArgs("a\x00b", new(int32), new(float64)), nil), `argument "s": it holds a NUL`)
	assert.ErrorContains(t, l.named("both").Call([]Value{in(true), leftOut, in(true)}, nil), `argument "q": it is absent, but not OPTIONAL`)
	assert.ErrorContains(t, l.named("both").Call(nil, nil), "got 0 values")
}

func TestCallsDoNotAllocate(t *testing.T) {
	l := sample(t, "plain")
	for name, args := range map[string][]Value{
		"Mixed":  mixedArgs("text", new(int32), new(float64)),
		"lens":   {str("N"), integer(7), str("Upper"), integer(0)},
		"negate": {integer(3), dense(make([]bool, 3)), integer(0), in(true)},
	} {
		r := l.named(name)
		var err error
		assert.Zero(t, testing.AllocsPerRun(100, func() { err = r.Call(args, nil) }), name)
		require.NoError(t, err)
	}
}
