package main

import "math"

// Try: n+2, 3*m, matrix(n+2, 3*m), matrix(n+2, 3*m), vector(n+2), vector(3*m)
// Try: 2, 40*m, matrix(2, 40*m), matrix(2, 40*m), vector(2), vector(40*m)
// Report: a grid of two axes
func NinePoints(n, m int, u, f [][]float64, dy, dx []float64) (steps, high int, change float64) {
	v := make([][]float64, n)
	for i := range v {
		v[i] = make([]float64, m)
	}
	for {
		change = 0
		for i := 1; i < n; i++ {
			weight := 0.1 / (1 + dy[i-1]*dy[i])
			for j := 2; j < m-1; j++ {
				v[i][j] = weight*(u[i-1][j-1]+u[i-1][j+1]+u[i][j-2]+u[i][j+1]) + 0.1*dx[j]*f[i][j-1]
				change = max(change, math.Abs(v[i][j]-u[i][j]))
			}
		}
		for i := range n {
			for j := range m {
				if d := v[i][j] - f[i][j]; d > 0 {
					high++
				}
			}
		}
		u, v = v, u
		if steps++; change < 1e-3 || steps == 5 {
			return steps, high, change
		}
	}
}

// Try: 3*k, n+2, m+2, matrix(n+2, m+2), matrix(n+2, m+3), matrix(n+3, m+2)
// Report: a grid of two axes
func Probed(steps, n, m int, h, u, v [][]float64) (probe float64) {
	for t := range steps {
		for i := range n {
			for j := 1; j < m; j++ {
				u[i][j] -= 0.1 * (h[i][j] - h[i][j-1])
			}
		}
		for i := range n {
			u[i][m] = u[i][m-1]
		}
		for i := 1; i < n; i++ {
			for j := range m {
				v[i][j] -= 0.1 * (h[i][j] - h[i-1][j])
			}
		}
		for i := range n {
			for j := range m {
				h[i][j] -= 0.1 * (u[i][j+1] - u[i][j] + v[i+1][j] - v[i][j])
			}
		}
		if t%4 == 3 {
			probe += h[n/2][m/2]
			nudge(h)
		}
	}
	return probe
}

func nudge(h [][]float64) {
	defer func() {}()
	h[0][1] += h[1][0]
}

// Try: k, 600*n, vector(600*n), vector(600*n)
// Expect: halo
func LongRod(steps, n int, u, v []float64) {
	for range steps {
		for i := 1; i < n-1; i++ {
			v[i] = 0.3 * (u[i-1] + u[i] + u[i+1])
		}
		u, v = v, u
	}
}

// Try: n+2, m+2, k, cube(n+2, m+2, 2), cube(n+2, m+2, 2)
// Expect: broadcast
// Report: a grid of two axes
func TwoSpecies(n, m, steps int, u, v [][][]float64) (probe float64) {
	for t := range steps {
		for i := 1; i < n-1; i++ {
			for j := 1; j < m-1; j++ {
				for k := range 2 {
					v[i][j][k] = 0.3 * (u[i-1][j][k] + u[i+1][j][k] + u[i][j+1][1-k])
				}
			}
		}
		if t%3 == 2 {
			probe += v[n/2][m/2][0]
		}
		u, v = v, u
	}
	return probe
}
