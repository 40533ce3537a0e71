package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"sort"
)

// Try: n, vector(n), vector(n)
// Report: runs on rank 0, in a SERIAL call: it calls sort.Float64s; it needs all of a
func Sorted(n int, a, b []float64) {
	for i := range n {
		a[i] = math.Sin(10 * a[i])
	}
	sort.Float64s(a)
	for i := 1; i < n; i++ {
		b[i] = math.Exp(a[i] - a[i-1])
	}
}

// Try: n, m, matrix(n, m), matrix(n, m)
// Report: it uses random
func Seeded(n, m int, a, b [][]float64) float64 {
	random := rand.New(rand.NewPCG(1, 2))
	scale := random.Float64()
	for i := range n {
		for j := range m {
			a[i][j] = random.Float64()
		}
	}
	for i := range n {
		for j := range m {
			for range 100 {
				b[i][j] += scale * a[i][j]
			}
		}
	}
	return scale
}

// Try: n, dominant(n)
// Report: it uses a as a whole
func Pivoting(n int, a [][]float64) error {
	for k := 0; k < n; k++ {
		p := k
		for i := k + 1; i < n; i++ {
			if math.Sin(100*a[i][k]) > math.Sin(100*a[p][k]) {
				p = i
			}
		}
		if a[p][k] == 0 {
			return errors.New("singular")
		}
		a[k], a[p] = a[p], a[k]
		for i := k + 1; i < n; i++ {
			f := a[i][k] / a[k][k]
			for j := k; j < n; j++ {
				a[i][j] -= f * a[k][j]
			}
		}
	}
	return nil
}

// Try: n, matrix(n, n)
// Expect: serial
// Report: replaces a row
func ThreeStepSwap(n int, a [][]float64) {
	for k := 1; k < n; k++ {
		kept := a[k]
		a[k] = a[0]
		a[0] = kept
		for i := range n {
			for j := range n {
				a[i][j] += float64(i)
			}
		}
	}
}

// Try: n, vector(n), func(x float64) float64 { return x * x }
// Expect: serial
// Report: it uses f, of type func
func Callback(n int, a []float64, f func(float64) float64) {
	for i := range n {
		a[i] = f(a[i])
	}
}

// Try: n, vector(n)
// Expect: serial
// Report: the whole function does, since it has a defer statement
func Deferred(n int, a []float64) (total float64, name string, copied []float64) {
	defer func() { total *= 2 }()
	for i := range n {
		a[i]++
		total += a[i]
	}
	return total, fmt.Sprint(n), append(copied, a...)
}

// Try: n, vector(n)
// Expect: serial
func Pointer(n int, a []float64) {
	scale := 1.0
	p := &scale
	for i := range n {
		*p += 1
		a[i] *= scale
	}
}

// Try: n, vector(n)
// Expect: serial
func KeptSlice(n int, a []float64) {
	var all [][]float64
	all = append(all, a)
	for i := range n {
		a[i] = 1
	}
	for i := range n {
		all[0][i] += 2
	}
}

type particle struct{ x, v float64 }

// Try: n, make([]particle, n), vector(n)
func Structs(n int, ps []particle, force []float64) {
	for i := range n {
		force[i] = math.Sin(force[i])
	}
	for i := range ps {
		ps[i].v += force[i]
	}
}

// Try: n, vector(n)
func Appended(n int, a []float64) []float64 {
	for i := range n {
		a[i] = math.Sin(a[i])
	}
	var large []float64
	for _, x := range a {
		if x > 0.95 {
			large = append(large, x)
		}
	}
	return large
}

func check(a []float64) error {
	for i, x := range a {
		if x > 1.9 {
			return fmt.Errorf("element %d is too large", i)
		}
	}
	return nil
}

// Try: vector(n)
func Checked(a []float64) (int, error) {
	if err := check(a); err != nil {
		return 0, err
	}
	for i := range a {
		a[i] = math.Sin(a[i])
	}
	return len(a), nil
}

var level float64

func raise() { level += 0.5 }

// Try: n, vector(n)
// Report: loop i is divided
func Global(n int, a []float64) {
	level = 1
	for range 3 {
		fmt.Fprintln(io.Discard, level)
		level *= 2
		for i := range n {
			a[i] += level
		}
	}
}

// Try: n, vector(n)
func Hidden(n int, a []float64) {
	level = 0
	raise()
	for i := range n {
		a[i] += raised(a[i])
	}
}

var nowhere = io.Discard

func raised(x float64) float64 { return x + level }

// Try: k, n, vector(n), vector(n), nowhere
// Expect: halo
func Logged(steps, n int, a, b []float64, log io.Writer) {
	for t := range steps {
		fmt.Fprintln(log, "step", t)
		for i := 1; i < n; i++ {
			b[i] = a[i-1] + a[i]
		}
		copy(a, b)
	}
}

// Try: n, matrix(n, n)
// Expect: serial
func Search(n int, a [][]float64) (int, int) {
	for i := range n {
		for j := range n {
			if a[i][j] > 1.95 {
				return i, j
			}
		}
	}
	return -1, -1
}

func power(a []float64, n int) float64 {
	if n == 0 {
		return 1
	}
	return a[n-1] * power(a, n-1)
}

// Try: vector(n), vector(n)
// Expect: serial
func Recursive(a, b []float64) {
	for i := range b {
		b[i] = power(a, i)
	}
}

// Try: n, vector(n)
func Doubling(n int, a []float64) {
	b := make([]float64, n)
	for gap := 1; gap < n; gap *= 2 {
		copy(b, a)
		for i := gap; i < n; i++ {
			a[i] = math.Hypot(b[i], b[i-gap])
		}
	}
}
