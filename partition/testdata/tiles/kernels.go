package main

import "math"

// Blocks must be long for a tile to be deep, and rows long to be cut into columns.

// Try: 9*k+1, 5*n, m+2, matrix(5*n, m+2), matrix(5*n, m+2), matrix(5*n, m+2)
// Try: 5, n, 120*m+2, matrix(n, 120*m+2), matrix(n, 120*m+2), matrix(n, 120*m+2)
// Report: tiled in time
// Report: a grid of two axes
// Report: loop j is vectorised
func Wave(steps, n, m int, u, old, speed [][]float64) (clock float64) {
	for t := range steps {
		dt := 0.1 / float64(t+1)
		for i := 2; i < n-1; i++ {
			for j := 1; j < m-1; j++ {
				curve := u[i][j-1] + u[i][j+1] + u[i-2][j] + u[i+1][j] - 4*u[i][j]
				old[i][j] = 2*u[i][j] - old[i][j] + dt*(speed[i][j]+speed[i-1][j])*curve
			}
		}
		u, old = old, u
		clock += dt
	}
	return clock
}

// Try: 9*k, 4*n+1, m+2, matrix(4*n+1, m+2), matrix(4*n+1, m+2), vector(9*k)
// Try: 4, n+1, 120*m+2, matrix(n+1, 120*m+2), matrix(n+1, 120*m+2), vector(4)
// Report: tiled in time
func Staggered(steps, n, m int, e, h [][]float64, source []float64) {
	for t := range steps {
		for j := range m {
			e[0][j] = source[t]
		}
		damping := 0.3 / (1 + source[t]*source[t])
		for i := range n {
			h[i][0], h[i][m-1] = h[i][1], 0
		}
		for i := 1; i < n; i++ {
			scale := 0.5 / math.Sqrt(float64(i))
			for j := 1; j < m; j++ {
				e[i][j] -= scale * (h[i][j] - h[i-1][j-1])
			}
		}
		for i := range n - 1 {
			for j := range m - 2 {
				h[i][j] -= damping * (e[i+1][j+2] - e[i][j])
			}
		}
	}
}

// Try: 4*n, m+2, matrix(4*n, m+2), matrix(4*n, m+2)
// Report: tiled in time
func UntilSteady(n, m int, u, v [][]float64) (steps int, change float64) {
	for {
		for i := 1; i < n-1; i++ {
			for j := 1; j < m; j++ {
				v[i][j] = (u[i-1][j] + u[i+1][j] + v[i][j-1]) / 3
			}
		}
		u, v = v, u
		if steps++; steps%7 == 0 {
			change = 0
			for i := range n {
				for j := range m {
					change = max(change, math.Abs(u[i][j]-v[i][j]))
				}
			}
			if change < 1e-2 || steps > 20 {
				return steps, change
			}
		}
	}
}

// Try: 5*k, 3*n, m+1, matrix(3*n, m+1)
// Report: tiled in time
// Report: a grid of two axes
func RedBlack(steps, n, m int, u [][]float64) {
	for range steps {
		for colour := range 2 {
			for i := 1; i < n-1; i++ {
				for j := 1 + (i+colour)%2; j < m-1; j += 2 {
					u[i][j] += 0.3 * (u[i-1][j] + u[i+1][j] + u[i][j-1] + u[i][j+1] - 4*u[i][j])
				}
			}
		}
	}
}

// Try: 2*k+1, n+30, 2*m, 9, cube(n+30, 2*m, 9), cube(n+30, 2*m, 9)
// Try: 3, n/8, 2*m, 260, cube(n/8, 2*m, 260), cube(n/8, 2*m, 260)
// Report: tiled in time
// Report: a grid of two axes
func Cube(steps, n, m, l int, u, v [][][]float64) {
	for range steps {
		for i := 1; i < n-1; i++ {
			for j := 1; j < m-2; j++ {
				for k := 1; k < l; k++ {
					v[i][j][k] = 0.2 * (u[i-1][j][k] + u[i+1][j][k] + u[i][j-1][k] + u[i][j+2][k] + u[i][j][k-1])
				}
			}
		}
		u, v = v, u
	}
}

// Try: 9*k, 4*n, m+1, matrix(4*n, m+1), matrix(4*n, m+1)
// Try: k, n, m+1, matrix(n+2, m+1), matrix(n+2, m+1)
// Expect: halo
// Report: 2 below and 1 above, wrapped round n
// Report: loop j is vectorised
func Torus(steps, n, m int, u, v [][]float64) {
	for range steps {
		for i := range n {
			up, down := (i+1)%n, ((i-2)%n+n)%n
			for j := range m {
				v[i][j] = 0.25 * (u[up][j] + u[down][j] + u[i][(j+1)%m] + u[i][(j+m-1)%m])
			}
		}
		for i := 1; i < n-1; i++ {
			for j := range m {
				u[i][j] = 0.5 * (v[i-1][j] + v[i+1][j])
			}
		}
	}
}

// Try: 9*k, 9*n, vector(9*n), vector(9*n)
// Expect: halo
func Ring(steps, n int, u, v []float64) {
	for range steps {
		for i := range n {
			v[i] = u[i] - 0.3*(u[(i+1)%n]-u[(i+n-1)%n])
		}
		u, v = v, u
	}
}

// Try: 3*k, m+1, 3*n, vector(max(3*n, m+1)), vector(max(3*n, m+1))
// Expect: halo
func RoundAndRound(steps, period, n int, u, v []float64) {
	for range steps {
		for i := range n {
			v[i] = u[i%period] - 0.3*u[(i+3)%period]
		}
		u, v = v, u
	}
}

const cells = 96

// Try: 4*k, matrix(96, m), matrix(96, m)
// Expect: halo
func ConstantPeriod(steps int, u, v [][]float64) {
	for range steps {
		for i := range cells {
			for j := range u[i] {
				v[i][j] = u[(i+cells-1)%cells][j] - 0.5*u[(i+1)%cells][j]
			}
		}
		u, v = v, u
	}
}

// Try: n, m, matrix(n, m), matrix(n, m)
// Expect: none
func Roll(n, m int, a, b [][]float64) {
	for i := range n {
		for j := range m {
			b[i][j] = a[i][j] + a[(i+2)%n][j]
		}
	}
}

// Try: 3*k, 4*n, m+1, flat(4*n, m+1), flat(4*n, m+1)
// Expect: halo
// Report: wrapped round n
// Report: loop j is vectorised
func FlatTorus(steps, n, m int, u, v []float64) {
	for range steps {
		for i := range n {
			up, down := (i+1)%n, ((i-1)%n+n)%n
			for j := range m {
				right := (j + 1) % m
				v[i*m+j] = 0.2 * (u[i*m+j] + u[up*m+j] + u[m*down+right] + u[i*m+(j+m-1)%m] + u[(i+2)%n*m+j])
			}
		}
		u, v = v, u
	}
}

// Try: k, n, m+1, flat(n, m+1), flat(n, m+1)
// Expect: halo
func HelperTorus(steps, n, m int, u, v []float64) {
	at := func(i, j int) int { return (i+n)%n*m + (j+m)%m }
	for range steps {
		for i := range n {
			for j := range m {
				v[i*m+j] = 0.3 * (u[i*m+j] + u[at(i-1, j)] + u[at(i+1, j-1)])
			}
		}
		u, v = v, u
	}
}

// Try: n, m+2, flat(n, m+2), flat(n, m+2)
func IntoTheRowBefore(n, m int, u, v []float64) {
	for i := 1; i < n; i++ {
		for j := range m {
			v[i*m+j] = u[i*m+j] + u[i*m+(j-1)%m]
		}
	}
}
