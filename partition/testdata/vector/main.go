// This runs each loop of a package as it is and vectorised, on the same memory, and compares all that they leave.
package main

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"unicode/utf8"
)

// These come from packages that the loops' own file does not import.

const widest float64 = utf8.UTFMax

func numbers() iter.Seq[int] { return slices.Values([]int{1, 2}) }

// data is what the loops work on.
type data struct {
	n, k   int
	f      [3][]float64
	s      [3][]float32
	i      [3][]int
	w      [3][]int32
	u      [3][]uint32
	l      [3][]uint64
	h      [3][]int16
	b      [3][]uint8
	z      [3][]complex128
	c      [3][]complex64
	m      [3][]bool
	p      [3][]particle
	v      [3][][3]float64
	result []any

	memory []any
}

type particle struct {
	x, y  float64
	alive bool
	mass  float32
}

var special = []float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), 1, -1, 0.5, 2.5, 5e-324, 1e-310, 1e-40, 1e300, -1e38,
	709.6, -708.9, -745, -746, math.Sqrt2 / 2, 1 << 29, 1 << 31, -1 << 63, 3e9}

// carve returns three slices of one array, which may overlap or be too short.
func carve[T any](d *data, r *rand.Rand, trial int, element func() T) (parts [3][]T) {
	size := 3*d.n + 8
	all := make([]T, 3*size)
	for i := range all {
		all[i] = element()
	}
	for k := range parts {
		start, length := k*size, size
		if trial%4 == 2 {
			start = r.IntN(3) * r.IntN(7)
		}
		if trial%8 == 7 && r.IntN(4) == 0 {
			length = max(0, d.n+r.IntN(6)-3)
		}
		parts[k] = all[start:][:length]
	}
	d.memory = append(d.memory, all)
	return parts
}

func newData(n, trial int) *data {
	d, r := &data{n: n, k: trial % 5}, rand.New(rand.NewPCG(uint64(n), uint64(trial)))
	float := func() float64 {
		switch {
		case trial%2 == 1 && r.IntN(trial+2) == 0:
			return special[r.IntN(len(special))]
		case trial%8 == 4:
			return special[r.IntN(2)] - float64(r.IntN(8)/7)
		}
		return r.NormFloat64() * math.Pow(10, float64(r.IntN(4)-1))
	}
	integer := func() int { return int(r.Uint64()) >> []int{0, 0, 10, 31, 32, 56, 61, 63}[r.IntN(8)] }
	d.f, d.s = carve(d, r, trial, float), carve(d, r, trial, func() float32 { return float32(float()) })
	d.i, d.w = carve(d, r, trial, integer), carve(d, r, trial, func() int32 { return int32(integer()) })
	d.u, d.l = carve(d, r, trial, func() uint32 { return uint32(integer()) }), carve(d, r, trial, func() uint64 { return uint64(integer()) })
	d.h, d.b = carve(d, r, trial, func() int16 { return int16(integer()) }), carve(d, r, trial, func() uint8 { return uint8(integer()) })
	d.z = carve(d, r, trial, func() complex128 { return complex(float(), float()) })
	d.c = carve(d, r, trial, func() complex64 { return complex64(complex(float(), float())) })
	d.m = carve(d, r, trial, func() bool { return r.IntN(2) == 0 })
	d.p = carve(d, r, trial, func() particle { return particle{float(), float(), r.IntN(2) == 0, float32(float())} })
	d.v = carve(d, r, trial, func() [3]float64 { return [3]float64{float(), float(), float()} })
	return d
}

// copied returns data with memory of its own, cut in the same way.
func (d *data) copied() *data {
	c := &data{n: d.n, k: d.k}
	c.f, c.s, c.i, c.w, c.u = recut(c, d, d.f), recut(c, d, d.s), recut(c, d, d.i), recut(c, d, d.w), recut(c, d, d.u)
	c.l, c.h, c.b, c.z, c.c = recut(c, d, d.l), recut(c, d, d.h), recut(c, d, d.b), recut(c, d, d.z), recut(c, d, d.c)
	c.m, c.p, c.v = recut(c, d, d.m), recut(c, d, d.p), recut(c, d, d.v)
	return c
}

func recut[T any](to, from *data, parts [3][]T) [3][]T {
	old := from.memory[len(to.memory)].([]T)
	all := slices.Clone(old)
	for k, part := range parts {
		parts[k] = all[cap(old)-cap(part):][:len(part)]
	}
	to.memory = append(to.memory, all)
	return parts
}

func (d *data) try(run func(int, *data), loop int) {
	defer func() { d.memory = append(d.memory, d.result, fmt.Sprint(recover())) }()
	run(loop, d)
}

// difference says where two values differ. All NaNs are alike.
func difference(a, b reflect.Value) string {
	same := func(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) || x != x && y != y }
	equal := true
	switch a.Kind() {
	case reflect.Interface:
		return difference(a.Elem(), b.Elem())
	case reflect.Slice, reflect.Array:
		equal = a.Len() == b.Len()
		for i := 0; equal && i < a.Len(); i++ {
			if text := difference(a.Index(i), b.Index(i)); text != "" {
				return fmt.Sprintf("%v[%d] %s", a.Type().Elem(), i, text)
			}
		}
	case reflect.Struct:
		for i := range a.NumField() {
			equal = equal && difference(a.Field(i), b.Field(i)) == ""
		}
	case reflect.Float32, reflect.Float64:
		equal = same(a.Float(), b.Float())
	case reflect.Complex64, reflect.Complex128:
		equal = same(real(a.Complex()), real(b.Complex())) && same(imag(a.Complex()), imag(b.Complex()))
	default:
		equal = a.Equal(b)
	}
	if equal {
		return ""
	}
	return fmt.Sprintf("is %v, want %v", a, b)
}

func main() {
	failed := map[int]bool{}
	for n := range 44 {
		trials := []int{n % 8, 8 + (n+3)%8}
		if n > 40 {
			n, trials = []int{67, 131, 1<<14 + 5}[n-41], [][]int{{0, 1, 2, 3, 4, 7}, {2, 5, 10}, {0}}[n-41]
		}
		for _, trial := range trials {
			d := newData(n, trial)
			for loop := 0; loop < loops && (n < 1000 || loop < longLoops); loop++ {
				got, want := d.copied(), d.copied()
				got.try(RunVector, loop)
				want.try(Run, loop)
				if text := difference(reflect.ValueOf(got.memory), reflect.ValueOf(want.memory)); text != "" && !failed[loop] {
					failed[loop] = true
					fmt.Printf("loop %d, length %d, trial %d: %s\n", loop, n, trial, text)
				}
			}
		}
	}
	if len(failed) > 0 {
		os.Exit(1)
	}
	fmt.Println("checked", loops)
}
