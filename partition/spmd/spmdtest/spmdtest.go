// Package spmdtest is what the tests written by trine parallelize call. Nothing in it is collective.
package spmdtest

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"reflect"
	"testing"
)

// Random returns a number, or nested slices of them with the given shape, that depends
// only on its arguments. Real numbers lie between 1 and 2, and integers are indices below limit.
func Random[S any](seed uint64, limit int, shape ...int) (s S) {
	fill(reflect.ValueOf(&s).Elem(), rand.New(rand.NewPCG(seed, 0)), limit, shape)
	return s
}

func fill(v reflect.Value, random *rand.Rand, limit int, shape []int) {
	switch {
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), shape[0], shape[0]))
		for i := range shape[0] {
			fill(v.Index(i), random, limit, shape[1:])
		}
	case v.Kind() == reflect.Bool:
		v.SetBool(random.IntN(2) == 0)
	case v.CanFloat():
		v.SetFloat(1 + random.Float64())
	case v.CanComplex():
		v.SetComplex(complex(1+random.Float64(), 1+random.Float64()))
	case v.CanInt():
		v.SetInt(int64(random.IntN(max(1, limit))))
	case v.CanUint():
		v.SetUint(uint64(random.IntN(max(1, limit))))
	}
}

// Compare fails the test at the first element of got that differs from want. With a tolerance
// of 0, numbers must have the same bits or both be NaN; otherwise it bounds the relative error.
func Compare[S any](t testing.TB, name string, got, want S, tolerance float64) {
	t.Helper()
	if difference := differ(reflect.ValueOf(&got).Elem(), reflect.ValueOf(&want).Elem(), tolerance); difference != "" {
		t.Errorf("%s%s", name, difference)
	}
}

func differ(got, want reflect.Value, tolerance float64) string {
	same := func(x, y float64) bool {
		return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
	}
	near := func(x, y complex128) bool {
		return same(real(x), real(y)) && same(imag(x), imag(y)) || cmplx.Abs(x-y) < tolerance*max(1, cmplx.Abs(y))
	}
	var equal bool
	switch {
	case got.Kind() == reflect.Slice && got.Len() != want.Len():
		return fmt.Sprintf(" has length %d, want %d", got.Len(), want.Len())
	case got.Kind() == reflect.Slice:
		for i := range got.Len() {
			if difference := differ(got.Index(i), want.Index(i), tolerance); difference != "" {
				return fmt.Sprintf("[%d]%s", i, difference)
			}
		}
		return ""
	case got.Kind() == reflect.Interface: // an error, which gains the name of a rank on its way
		equal = got.IsNil() == want.IsNil()
	case got.CanFloat():
		equal = near(complex(got.Float(), 0), complex(want.Float(), 0))
	case got.CanComplex():
		equal = near(got.Complex(), want.Complex())
	default:
		equal = reflect.DeepEqual(got.Interface(), want.Interface())
	}
	if equal {
		return ""
	}
	return fmt.Sprintf(" is %v, want %v", got, want)
}
