package main

import "math"

// Try: k, n, m, flat(n, m), flat(n, m)
// Expect: halo
func FlatJacobi(steps, n, m int, u, v []float64) {
	for range steps {
		for i := 1; i < n-1; i++ {
			for j := 1; j < m-1; j++ {
				at := i*m + j
				v[at] = 0.25 * (u[at-1] + u[at+1] + u[at-m] + u[(i+1)*m+j])
			}
		}
		copy(u, v)
	}
	for i := range v {
		v[i] = float64(i)
	}
	for i := 0; i < n*m; i++ {
		u[i] -= v[i]
	}
}

// Try: n, m, k, flat(n, m, k), flat(n, m, k)
// Expect: halo
func FlatCube(n, m, k int, u, v []float64) {
	at := func(i, j, l int) int { return (i*m+j)*k + l }
	clear(v)
	for i := 1; i < n; i++ {
		for j := range m {
			for l := range k {
				v[at(i, j, l)] = u[at(i-1, j, l)] + u[at(i, j, k-1-l)]
			}
		}
	}
	for i := 1; i < n; i++ {
		for j := range m {
			for l := range k {
				u[at(i, j, l)] = v[at(i-1, j, l)]
			}
		}
	}
}

// The second try has rows that overlap, which only the original can do.
//
// Try: n, m, m+2, flat(n, m+2)
// Try: n, m+1, m, elementsOf(vector(n*m + 1))
// Expect: none
// Report: checked on entry
func Leading(n, m, stride int, a []float64) {
	for i := range n {
		for j := range m {
			a[i*stride+j] += float64(j)
		}
	}
}

const side = 12

// Try: flat(side, side), flat(side, side)
// Expect: none
func FixedSize(a, b []float64) {
	for i := range side {
		for j := range side {
			for range 1000 {
				b[i*side+j] += a[j*side+i]
			}
		}
	}
}

// Try: n, m, flat(n, m), vector(m)
// Expect: none
func RowSlices(n, m int, a, x []float64) []float64 {
	y := make([]float64, n)
	for i := range n {
		y[i] = dot(a[i*m:(i+1)*m], x)
	}
	return y
}

func dot(x, y []float64) (sum float64) {
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

func axpy(a float64, x, y []float64) {
	for i := range y {
		y[i] += a * x[i]
	}
}

type dense [][]float64

func newDense(n, m int) dense {
	d := make(dense, n)
	for i := range d {
		d[i] = make([]float64, m)
	}
	return d
}

// Try: matrix(n, k), matrix(k, m), m
// Expect: none
// Report: axpy is inlined
func Product(a, b dense, m int) dense {
	c := newDense(len(a), m)
	for i, row := range a {
		for k, x := range row {
			axpy(x, b[k], c[i])
		}
	}
	return c
}

// Try: n, m
// Expect: none
func Hilbert(n, m int) (h [][]float64) {
	h = make([][]float64, n)
	for i := 0; i < n; i++ {
		h[i] = make([]float64, m)
		for j := range h[i] {
			h[i][j] = 1 / float64(i+j+1)
		}
	}
	return
}

func laplacian(u [][]float64, i, j int) float64 {
	return u[i-1][j] + u[i+1][j] + u[i][j-1] + u[i][j+1] - 4*u[i][j]
}

func limited(u [][]float64, i, j int, top float64) float64 {
	if u[i][j] > top {
		return top
	}
	return u[i][j]
}

// Try: 50, n, 1e-2, matrix(n, n), matrix(n, n)
// Expect: broadcast
// Report: all ranks follow this loop
func Converge(most, n int, tolerance float64, u, v [][]float64) (int, float64) {
	var change float64
	for step := 0; step < most; step++ {
		change = 0
		for i := 1; i < n-1; i++ {
			for j := 1; j < n-1; j++ {
				v[i][j] = limited(u, i, j, 1.9) + 0.2*laplacian(u, i, j)
				change = max(change, math.Abs(v[i][j]-u[i][j]))
			}
		}
		u, v = v, u
		if change < tolerance {
			return step, change
		}
	}
	return most, change
}

// Try: k, vector(n), vector(n)
// Expect: halo
func Renamed(steps int, a, b []float64) {
	now, next := a, b
	for range steps {
		for i := 1; i < len(now)-1; i++ {
			next[i] = now[i-1] + now[i+1]
		}
		now, next = next, now
	}
	if steps%2 == 1 {
		copy(a, b)
	}
}

// Try: k, vector(n)
// Expect: halo
func HandedOver(steps int, u []float64) []float64 {
	for t := 0; t < steps; t++ {
		next := make([]float64, len(u))
		for i, x := range u[min(1, len(u)):] {
			next[i] = x + u[i]
		}
		u = next
	}
	return u
}

// Try: n, m, matrix(n, m)
// Expect: none
// Report: private to an iteration: row
func Scratch(n, m int, a [][]float64) {
	for i := range n {
		row := make([]float64, m)
		for j := range m {
			row[m-1-j] += a[i][j]
		}
		copy(a[i], row)
	}
}

// Try: n, dominant(n), vector(n)
// Option: reassociate
// Expect: broadcast
func ConjugateGradients(n int, a [][]float64, b []float64) []float64 {
	x, r, p, q := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	copy(r, b)
	copy(p, b)
	for step, rho := 0, dot(r, r); step < 3 && dot(r, r) > 1e-12; step++ {
		for i := range n {
			q[i] = dot(a[i], p)
		}
		alpha := rho / dot(p, q)
		axpy(alpha, p, x)
		axpy(-alpha, q, r)
		before := rho
		rho = dot(r, r)
		for i := range p {
			p[i] = r[i] + rho/before*p[i]
		}
	}
	return x
}

func sameRows(n int) [][]float64 {
	a := rowsOf(matrix(n, n))
	for i := 1; i < n; i += 2 {
		a[i] = a[i-1]
	}
	return a
}

func ragged(n int) [][]float64 {
	a := rowsOf(matrix(n, n))
	for i := range a {
		a[i] = a[i][:i+1]
	}
	return a
}

// Try: sameRows(n)
// Try: ragged(n)
// Expect: none
func Doubled(a [][]float64) int {
	for i := range a {
		for j := range a[i] {
			a[i][j] *= 2
		}
	}
	return len(a)
}

var overlapped []float64

func lower(n int) []float64 {
	overlapped = elementsOf(vector(n + 1))
	return overlapped[:n]
}

func upper() []float64 { return overlapped[1:] }

// Try: lower(n), upper()
// Expect: none
func Halved(from, to []float64) {
	for i := range to {
		to[i] = from[i] / 2
	}
}

// Try: n, random[[]complex128](0, n), random[[]uint8](200, n), random[[]bool](0, n)
// Expect: halo
func Types(n int, z []complex128, level []uint8, on []bool) {
	for i := range n {
		if !on[i] {
			continue
		}
		z[i] *= z[i]
		level[i] += 100
	}
	for i := 1; i < n; i++ {
		on[i] = level[i-1] > 150 && real(z[i-1]) > 0
	}
}
