package main

import "math"

// Cholesky factors a symmetric matrix, row by row.
//
// Try: n, dominant(n)
// Time: 1200, 0, 0
// Expect: broadcast
func Cholesky(n int, a [][]float64) {
	for i := 0; i < n; i++ {
		for j := 0; j < i; j++ {
			for k := 0; k < j; k++ {
				a[i][j] -= a[i][k] * a[j][k]
			}
			a[i][j] /= a[j][j]
		}
		for k := 0; k < i; k++ {
			a[i][i] -= a[i][k] * a[i][k]
		}
		a[i][i] = math.Sqrt(a[i][i])
	}
}

// Durbin solves a Toeplitz system.
//
// Try: n+1, vector(n+1), vector(n+1)
// Time: 10000, 0, 0
// Expect: serial
func Durbin(n int, r, y []float64) {
	z := make([]float64, n)
	y[0] = -r[0]
	alpha, beta := -r[0], 1.0
	for k := 1; k < n; k++ {
		beta *= 1 - alpha*alpha
		sum := 0.0
		for i := 0; i < k; i++ {
			sum += r[k-i-1] * y[i]
		}
		alpha = -(r[k] + sum) / beta
		for i := 0; i < k; i++ {
			z[i] = y[i] + alpha*y[k-i-1]
		}
		for i := 0; i < k; i++ {
			y[i] = z[i]
		}
		y[k] = alpha
	}
}

// GramSchmidt factors A into Q and R, by the modified method.
//
// Try: n+m, m, matrix(n+m, m), matrix(m, m), matrix(n+m, m)
// Time: 100, 550, 0
// Expect: broadcast
func GramSchmidt(rows, columns int, a, r, q [][]float64) {
	for k := 0; k < columns; k++ {
		squares := 0.0
		for i := 0; i < rows; i++ {
			squares += a[i][k] * a[i][k]
		}
		r[k][k] = math.Sqrt(squares)
		for i := 0; i < rows; i++ {
			q[i][k] = a[i][k] / r[k][k]
		}
		for j := k + 1; j < columns; j++ {
			r[k][j] = 0
			for i := 0; i < rows; i++ {
				r[k][j] += q[i][k] * a[i][j]
			}
			for i := 0; i < rows; i++ {
				a[i][j] -= q[i][k] * r[k][j]
			}
		}
	}
}

// LU factors a matrix row by row, without pivoting.
//
// Try: n, dominant(n)
// Time: 800, 0, 0
// Expect: broadcast
func LU(n int, a [][]float64) {
	for i := 0; i < n; i++ {
		for j := 0; j < i; j++ {
			for k := 0; k < j; k++ {
				a[i][j] -= a[i][k] * a[k][j]
			}
			a[i][j] /= a[j][j]
		}
		for j := i; j < n; j++ {
			for k := 0; k < i; k++ {
				a[i][j] -= a[i][k] * a[k][j]
			}
		}
	}
}

// Ludcmp factors a matrix, and solves Ax = b.
//
// Try: n, dominant(n), vector(n), vector(n), vector(n)
// Time: 800, 0, 0
// Expect: pipeline
func Ludcmp(n int, a [][]float64, b, x, y []float64) {
	var w float64
	for i := 0; i < n; i++ {
		for j := 0; j < i; j++ {
			w = a[i][j]
			for k := 0; k < j; k++ {
				w -= a[i][k] * a[k][j]
			}
			a[i][j] = w / a[j][j]
		}
		for j := i; j < n; j++ {
			w = a[i][j]
			for k := 0; k < i; k++ {
				w -= a[i][k] * a[k][j]
			}
			a[i][j] = w
		}
	}
	for i := 0; i < n; i++ {
		w = b[i]
		for j := 0; j < i; j++ {
			w -= a[i][j] * y[j]
		}
		y[i] = w
	}
	for i := n - 1; i >= 0; i-- {
		w = y[i]
		for j := i + 1; j < n; j++ {
			w -= a[i][j] * x[j]
		}
		x[i] = w / a[i][i]
	}
}

// Trisolv solves Lx = b.
//
// Try: n, dominant(n), vector(n), vector(n)
// Time: 4000, 0, 0
// Expect: pipeline
func Trisolv(n int, l [][]float64, x, b []float64) {
	for i := 0; i < n; i++ {
		x[i] = b[i]
		for j := 0; j < i; j++ {
			x[i] -= l[i][j] * x[j]
		}
		x[i] /= l[i][i]
	}
}
