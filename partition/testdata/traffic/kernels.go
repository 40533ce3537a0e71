package main

// Try: by main
func Jacobi(sweeps, n int, a, b [][]float64) {
	for range sweeps {
		for i := 1; i < n-1; i++ {
			for j := 1; j < n-1; j++ {
				b[i][j] = 0.2 * (a[i][j] + a[i][j-1] + a[i][j+1] + a[i+1][j] + a[i-1][j])
			}
		}
		a, b = b, a
	}
}

// Try: by main
// Expect: none
func Skew(steps, n int, a, b [][]float64) {
	for range steps {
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
}
