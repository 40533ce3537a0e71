// The computations of PolyBench, by Louis-Noël Pouchet and Tomofumi Yuki, written afresh in plain Go.
//
// Above each, "Try" gives the test's arguments for sizes n, m and k, "Time" the sizes for the
// benchmark, and "Expect" the heaviest communication, or "serial".
package main

// Gemm is C = alpha*A*B + beta*C.
//
// Try: n, m, k, 1.5, 1.2, matrix(n, m), matrix(n, k), matrix(k, m)
// Time: 700, 700, 700
// Expect: none
func Gemm(rows, columns, inner int, alpha, beta float64, c, a, b [][]float64) {
	for i := 0; i < rows; i++ {
		for j := 0; j < columns; j++ {
			c[i][j] *= beta
		}
		for k := 0; k < inner; k++ {
			for j := 0; j < columns; j++ {
				c[i][j] += alpha * a[i][k] * b[k][j]
			}
		}
	}
}

// TwoMM is D = alpha*A*B*C + beta*D.
//
// Try: n, m, k, n+1, 1.5, 1.2, matrix(n, m), matrix(n, k), matrix(k, m), matrix(m, n+1), matrix(n, n+1)
// Time: 400, 400, 400
// Expect: none
func TwoMM(ni, nj, nk, nl int, alpha, beta float64, ab, a, b, c, d [][]float64) {
	for i := range ni {
		for j := range nj {
			ab[i][j] = 0
			for k := range nk {
				ab[i][j] += alpha * a[i][k] * b[k][j]
			}
		}
	}
	for i := range ni {
		for j := range nl {
			d[i][j] *= beta
			for k := range nj {
				d[i][j] += ab[i][k] * c[k][j]
			}
		}
	}
}

func multiply(rows, columns, inner int, product, left, right [][]float64) {
	for i := range rows {
		for j := range columns {
			product[i][j] = 0
			for k := range inner {
				product[i][j] += left[i][k] * right[k][j]
			}
		}
	}
}

// ThreeMM is G = (A*B)*(C*D).
//
// Try: n, m, k, n+1, m+2, matrix(n, m), matrix(n, k), matrix(k, m), matrix(m, n+1), matrix(m, m+2), matrix(m+2, n+1), matrix(n, n+1)
// Time: 350, 350, 350
// Expect: broadcast
func ThreeMM(ni, nj, nk, nl, nm int, e, a, b, f, c, d, g [][]float64) {
	multiply(ni, nj, nk, e, a, b)
	multiply(nj, nl, nm, f, c, d)
	multiply(ni, nl, nj, g, e, f)
}

// Atax is y = A'(Ax).
//
// Try: n, m, matrix(n, m), vector(m), vector(m), vector(n)
// Time: 3000, 3000, 0
// Expect: broadcast
func Atax(rows, columns int, a [][]float64, x, y, ax []float64) {
	for j := 0; j < columns; j++ {
		y[j] = 0
	}
	for i := 0; i < rows; i++ {
		ax[i] = 0
		for j := 0; j < columns; j++ {
			ax[i] += a[i][j] * x[j]
		}
		for j := 0; j < columns; j++ {
			y[j] += a[i][j] * ax[i]
		}
	}
}

// Bicg is s = A'r and q = Ap.
//
// Try: n, m, matrix(n, m), vector(m), vector(n), vector(m), vector(n)
// Time: 3000, 3000, 0
// Expect: none
func Bicg(rows, columns int, a [][]float64, s, q, p, r []float64) {
	for j := 0; j < columns; j++ {
		s[j] = 0
	}
	for i := 0; i < rows; i++ {
		q[i] = 0
		for j := 0; j < columns; j++ {
			s[j] += r[i] * a[i][j]
			q[i] += a[i][j] * p[j]
		}
	}
}

// Doitgen multiplies each line of a cube by a matrix.
//
// Try: n, m, k, cube(n, m, k), matrix(k, k), vector(k)
// Time: 130, 130, 130
// Expect: none
func Doitgen(nr, nq, np int, a [][][]float64, c [][]float64, sum []float64) {
	for r := 0; r < nr; r++ {
		for q := 0; q < nq; q++ {
			for p := 0; p < np; p++ {
				sum[p] = 0
				for s := 0; s < np; s++ {
					sum[p] += a[r][q][s] * c[s][p]
				}
			}
			for p := 0; p < np; p++ {
				a[r][q][p] = sum[p]
			}
		}
	}
}

// Mvt is x += Ay and u += A'v.
//
// Try: n, vector(n), vector(n), vector(n), vector(n), matrix(n, n)
// Time: 3000, 0, 0
// Expect: none
func Mvt(n int, x, u, y, v []float64, a [][]float64) {
	for i := range n {
		for j := range n {
			x[i] += a[i][j] * y[j]
		}
	}
	for i := range n {
		for j := range n {
			u[i] += a[j][i] * v[j]
		}
	}
}

// Gemver updates A by two outer products, and then multiplies by it twice.
//
// Try: n, 1.5, 1.2, matrix(n, n), vector(n), vector(n), vector(n), vector(n), vector(n), vector(n), vector(n), vector(n)
// Time: 3000, 0, 0
// Expect: redistribute
func Gemver(n int, alpha, beta float64, a [][]float64, u1, v1, u2, v2, w, x, y, z []float64) {
	for i := 0; i < n; i++ {
		for j := 0; j < n; j++ {
			a[i][j] = a[i][j] + u1[i]*v1[j] + u2[i]*v2[j]
		}
	}
	for i := 0; i < n; i++ {
		for j := 0; j < n; j++ {
			x[i] += beta * a[j][i] * y[j]
		}
	}
	for i := 0; i < n; i++ {
		x[i] += z[i]
	}
	for i := 0; i < n; i++ {
		for j := 0; j < n; j++ {
			w[i] += alpha * a[i][j] * x[j]
		}
	}
}

// Gesummv is y = alpha*Ax + beta*Bx.
//
// Try: n, 1.5, 1.2, matrix(n, n), matrix(n, n), vector(n), vector(n), vector(n)
// Time: 3000, 0, 0
// Expect: none
func Gesummv(n int, alpha, beta float64, a, b [][]float64, ax, x, y []float64) {
	for i := 0; i < n; i++ {
		ax[i], y[i] = 0, 0
		for j := 0; j < n; j++ {
			ax[i] += a[i][j] * x[j]
			y[i] += b[i][j] * x[j]
		}
		y[i] = alpha*ax[i] + beta*y[i]
	}
}

// Symm is C = alpha*A*B + beta*C, given the lower triangle of a symmetric A.
//
// Try: n, m, 1.5, 1.2, matrix(n, m), matrix(n, n), matrix(n, m)
// Time: 600, 600, 0
// Expect: none
func Symm(rows, columns int, alpha, beta float64, c, a, b [][]float64) {
	var below float64
	for i := 0; i < rows; i++ {
		for j := 0; j < columns; j++ {
			below = 0
			for k := 0; k < i; k++ {
				c[k][j] += alpha * b[i][j] * a[i][k]
				below += b[k][j] * a[i][k]
			}
			c[i][j] = beta*c[i][j] + alpha*b[i][j]*a[i][i] + alpha*below
		}
	}
}

// Syrk is the lower triangle of C = alpha*AA' + beta*C.
//
// Try: n, m, 1.5, 1.2, matrix(n, n), matrix(n, m)
// Time: 700, 700, 0
// Expect: none
func Syrk(n, inner int, alpha, beta float64, c, a [][]float64) {
	for i := 0; i < n; i++ {
		for j := 0; j <= i; j++ {
			c[i][j] *= beta
		}
		for k := 0; k < inner; k++ {
			for j := 0; j <= i; j++ {
				c[i][j] += alpha * a[i][k] * a[j][k]
			}
		}
	}
}

// Syr2k is the lower triangle of C = alpha*(AB' + BA') + beta*C.
//
// Try: n, m, 1.5, 1.2, matrix(n, n), matrix(n, m), matrix(n, m)
// Time: 600, 600, 0
// Expect: none
func Syr2k(n, inner int, alpha, beta float64, c, a, b [][]float64) {
	for i := 0; i < n; i++ {
		for j := 0; j <= i; j++ {
			c[i][j] *= beta
		}
		for k := 0; k < inner; k++ {
			for j := 0; j <= i; j++ {
				c[i][j] += a[j][k]*alpha*b[i][k] + b[j][k]*alpha*a[i][k]
			}
		}
	}
}

// Trmm is B = alpha*A'B for a unit lower triangular A.
//
// Try: n, m, 1.5, matrix(n, n), matrix(n, m)
// Time: 650, 650, 0
// Expect: none
func Trmm(rows, columns int, alpha float64, a, b [][]float64) {
	for i := 0; i < rows; i++ {
		for j := 0; j < columns; j++ {
			for k := i + 1; k < rows; k++ {
				b[i][j] += a[k][i] * b[k][j]
			}
			b[i][j] *= alpha
		}
	}
}
