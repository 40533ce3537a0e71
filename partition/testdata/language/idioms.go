package main

import "slices"

// Try: vector(n), vector(n+2)
// Expect: none
func Resliced(a, b []float64) int {
	b = b[:len(a)]
	for i := range b {
		b[i] += a[i]
	}
	return len(b)
}

// Try: n, vector(n)
func Grown(n int, a []float64) (int, []float64, int) {
	c := make([]float64, n)
	c = append(c, 1)
	a = append(a, 2)
	room := make([]float64, 0, n)
	return len(c), a, len(room[:n])
}

var work []float64

func workLength() int {
	n := len(work)
	work = nil
	return n
}

// Try: n
func GlobalMade(n int) int {
	work = make([]float64, n)
	return workLength()
}

// Try: lower(n), overlapped[:n]
func Untracked(a, b []float64) {
	if len(b) > 1000 {
		b = nil
	}
	for i := range b {
		b[i] += 1
	}
	for i := range a {
		a[i] *= 3
	}
}

var depth int

func addDepth(a []float64, k int) {
	depth = 5
	for i := range a {
		a[i] += float64(k)
	}
}

// Try: vector(n)
func GlobalArgument(a []float64) {
	depth = 3
	addDepth(a, depth)
}

func rowOf(a [][]float64, i int) []float64 { return a[i] }

// Try: n, indices(n, n), matrix(n, 1), vector(n)
func ReturnedRow(n int, index []int, a [][]float64, b []float64) {
	for i := range n {
		p := index[i]
		r := rowOf(a, p)
		p = (p + 1) % n
		b[i] = r[0] + a[p][0]
	}
}

func nothing([]float64) {}

func perhaps(a []float64) {
	if len(a) == 0 {
		return
	}
	nothing(a)
	a[0]++
}

// Try: vector(n)
func EmptyHelper(a []float64) { perhaps(a) }

// Try: vector(n)
// Expect: none
func Commented(a []float64) {
	for i := range a {
		k := i + 1
		a[i] = float64(2 * // stays in range
			k)
		a[i] += float64(3 * // then,
			k)
	}
}

// Try: rowsOf(matrix(n+2, m)), rowsOf(matrix(n+2, m))
// Expect: serial
func SharedRows(a, b [][]float64) {
	copy(b, a)
	a[1] = a[0]
	for i := range a {
		for j := range a[i] {
			a[i][j] *= 2
		}
	}
}

// Try: n
func Shorter(n int) [][]float64 {
	c := make([][]float64, n)
	for i := range c {
		c[i] = make([]float64, n-1)
	}
	return c
}

// Try: indices(n, n), matrix(n, m), vector(n)
func Measured(index []int, a [][]float64, b []float64) {
	for i := range b {
		if b[i] > 1.5 {
			p := index[i]
			row := a[p]
			b[i] = float64(len(row))
			for _, other := range a {
				b[i] += float64(len(other))
			}
		}
	}
}

// Try: vector(n)
func Endless(a []float64) int {
	for k := 0; ; k++ {
		for i := range a {
			a[i] /= 2
		}
		if k == 3 {
			return k
		}
	}
}

// Try: vector(n), vector(n)
// Expect: none
func Skipping(a, b []float64) {
	for i := range a {
		if i < 2 {
			b[i] = -1
			continue
		}
		if a[i] < 1.3 {
			b[i] = 0
			continue
		}
		t := 2 * a[i]
		if t > 3.5 {
			continue
		}
		b[i] = t
	}
}

// Try: k, vector(n)
// Expect: halo
func Smoothed(steps int, a []float64) []float64 {
	b := slices.Clone(a)
	w := []float64{0.25, 0.5, 0.25}
	for range steps {
		for i := 1; i < len(a)-1; i++ {
			b[i] = w[0]*a[i-1] + w[1]*a[i] + w[2]*a[i+1]
		}
		kept := a
		a = b
		b = kept
	}
	return a
}

// Try: matrix(n, m)
// Expect: none
func Negated(a [][]float64) [][]float64 {
	c := make([][]float64, len(a))
	for i := range a {
		c[i] = make([]float64, len(a[i]))
		for j := range a[i] {
			c[i][j] = -a[i][j]
		}
	}
	return c
}
