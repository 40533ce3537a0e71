// Kernels that each need one thing of the analysis. Their comments are read as in ../polybench;
// "Report" is text that the report must have.
package main

import "math"

// Try: n, matrix(n, n), matrix(n, n)
// Expect: none
// Report: T = [[1,1],[1,0]]
func Skew(n int, a, b [][]float64) {
	for i := 1; i < n; i++ {
		for j := 0; j < n-1; j++ {
			a[i][j] += a[i-1][j+1]
		}
	}
	for i := 1; i < n; i++ {
		for j := 0; j < n-1; j++ {
			b[i][j] = b[i-1][j+1] + a[j][i]
		}
	}
}

// Try: n, matrix(n, n), matrix(n, n)
// Report: no communication-free affine partition exists
func AlmostSkew(n int, a, b [][]float64) {
	for i := 1; i < n; i++ {
		for j := 0; j < n-1; j++ {
			a[i][j] += a[i-1][j+1]
		}
	}
	for i := 1; i < n; i++ {
		for j := 0; j < n-1; j++ {
			b[i][j] = b[i-1][j] + a[j][i]
		}
	}
}

// Try: n, matrix(n, n), matrix(n, n)
// Expect: none
func Diagonals(n int, a, b [][]float64) {
	for i := 1; i < n; i++ {
		for j := 1; j < n; j++ {
			a[i][j] += a[i-1][j-1]
		}
	}
	for i := 1; i < n; i++ {
		for j := 1; j < n; j++ {
			b[i][j] = b[i-1][j-1] + a[j][i]
		}
	}
}

// Try: n, m, matrix(n, m)
// Expect: none
// Report: 2*i+3*j is outermost
func Knight(n, m int, a [][]float64) {
	for i := 3; i < n; i++ {
		for j := 0; j < m-2; j++ {
			a[i][j] += 0.5 * a[i-3][j+2]
		}
	}
}

// Try: n, m, k, cube(n, m, k)
// Expect: none
func Fibres(n, m, k int, a [][][]float64) {
	for i := 1; i < n; i++ {
		for j := 1; j < m; j++ {
			for l := range k {
				a[i][j][l] = 0.5 * (a[i-1][j][l] + a[i][j-1][l])
			}
		}
	}
}

// Try: n, m, k, cube(n, m, k)
// Expect: redistribute
func ThreeWays(n, m, k int, a [][][]float64) {
	for i := 1; i < n; i++ {
		for j := range m {
			for l := 1; l < k; l++ {
				a[i][j][l] = math.Sqrt(a[i-1][j][l] + a[i][j][l-1] + math.Sin(a[i][j][l]) + 1)
			}
		}
	}
	for i := range n {
		for j := 1; j < m; j++ {
			for l := 1; l < k; l++ {
				a[i][j][l] = math.Sqrt(a[i][j-1][l] + a[i][j][l-1] + math.Sin(a[i][j][l]) + 1)
			}
		}
	}
}

// Try: n, m, matrix(n, m)
// Expect: pipeline
func Wavefront(n, m int, a [][]float64) {
	for i := n - 2; i >= 0; i-- {
		for j := m - 2; j >= 0; j-- {
			a[i][j] = 0.5 * (a[i+1][j] + a[i][j+1])
		}
	}
}

// Try: n, vector(2*n+2), vector(n+1)
// Expect: halo
// Report: at position 2*i
func TwoGrids(n int, fine, coarse []float64) {
	for i := 1; i < n; i++ {
		coarse[i] = 0.25*fine[2*i-1] + 0.5*fine[2*i] + 0.25*fine[2*i+1]
	}
	for i := 0; i < 2*n; i++ {
		fine[i] += 0.5 * (coarse[i/2] + coarse[(i+1)/2])
	}
}

// Try: n, vector(n+5), vector(n)
// Expect: none
func Shifted(n int, a, b []float64) {
	for i := range a {
		a[i] *= 2
	}
	for i := range n {
		b[i] = a[i+5]
	}
}

// Try: n, vector(n)
// Expect: halo
func InPlace(n int, a []float64) {
	for i := 0; i < n-1; i++ {
		a[i] += a[i+1]
	}
	for i := n - 1; i > 2; i-- {
		a[i] -= a[i-3]
	}
}

// Try: k, n, matrix(n, n)
// Expect: halo
func RedBlack(steps, n int, u [][]float64) {
	for t := 0; t < steps; t++ {
		for colour := 0; colour < 2; colour++ {
			for i := 1; i < n-1; i++ {
				for j := 1 + (i+colour)%2; j < n-1; j += 2 {
					u[i][j] = 0.25 * (u[i-1][j] + u[i+1][j] + u[i][j-1] + u[i][j+1])
				}
			}
		}
	}
}

// Try: k, n+1, vector(n+1), vector(n+1)
// Report: divided among the ranks
func Periodic(steps, n int, a, b []float64) {
	for range steps {
		for i := range n {
			b[i] = math.Sin(a[(i+1)%n]) + a[(i+n-1)%n]
		}
		copy(a, b)
	}
}

// Try: n, vector(n), vector(n)
// Report: loop i is divided
func Truncating(n int, a, b []float64) {
	for i := -n / 2; i < n-n/2; i++ {
		b[i+n/2] = a[(i+n/2)/3] + a[i/2+n/4] + float64(i%3) + a[(i+n/2)>>1] + float64(i&3)
	}
}

// Try: n, m, matrix(n, m), matrix(n, m), vector(5)
// Expect: halo
func Filter(n, m int, a, b [][]float64, w []float64) {
	for i := range n {
		for j := range m {
			a[i][j] *= 2
		}
	}
	for i := 2; i < n-2; i++ {
		for j := range m {
			sum := 0.0
			for d := -2; d <= 2; d++ {
				sum += w[d+2] * a[i+d][j]
			}
			b[i][j] = sum
		}
	}
}

// Try: n, m, matrix(n, m)
// Expect: none
func Tiled(n, m int, a [][]float64) {
	for ii := 0; ii < n; ii += 4 {
		for i := ii; i < min(ii+4, n); i++ {
			for j := 0; j < m && j <= i; j++ {
				a[i][j] = 1 / float64(i+j+1)
			}
		}
	}
}

// Try: n, dominant(n)
// Expect: broadcast
func GaussJordan(n int, a [][]float64) {
	for k := range n {
		pivot := a[k][k]
		for j := range n {
			a[k][j] /= pivot
		}
		for i := range n {
			if i == k {
				continue
			}
			factor := a[i][k]
			for j := range n {
				a[i][j] -= factor * a[k][j]
			}
		}
	}
}

// Try: n, matrix(n, n)
func Transpose(n int, a [][]float64) {
	for i := range n {
		for j := range i {
			a[i][j], a[j][i] = a[j][i], a[i][j]
		}
	}
}

// Try: k+3, n, vector(n), vector(n)
// Expect: halo
func EveryOther(steps, n int, a, b []float64) {
	for t := range steps {
		for i := 1; i < n-1; i++ {
			if t%2 == 0 {
				b[i] = a[i-1] + a[i+1] + 1/float64(t)
			} else {
				a[i] = b[i-1] - b[i+1]
			}
		}
	}
}
