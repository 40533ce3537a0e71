package main

// Plain Go, as a user would write it. bench/peers/loops.f90 has the same in Fortran and MPI.

func Jacobi(steps, n int, u, v [][]float64) {
	for range steps {
		for i := 1; i < n-1; i++ {
			for j := 1; j < n-1; j++ {
				v[i][j] = 0.25 * ((u[i][j-1] + u[i][j+1]) + (u[i-1][j] + u[i+1][j]))
			}
		}
		u, v = v, u
	}
}

func Wave(steps, n int, u, old, speed [][]float64) {
	for range steps {
		for i := 1; i < n-1; i++ {
			for j := 1; j < n-1; j++ {
				old[i][j] = 2*u[i][j] - old[i][j] + 0.2*speed[i][j]*(u[i][j-1]+u[i][j+1]+u[i-1][j]+u[i+1][j]-4*u[i][j])
			}
		}
		u, old = old, u
	}
}

func FDTD(steps, n int, hz, ex, ey [][]float64) {
	for range steps {
		for i := 1; i < n; i++ {
			for j := 1; j < n; j++ {
				ey[i][j] -= 0.5 * (hz[i][j] - hz[i-1][j])
				ex[i][j] -= 0.5 * (hz[i][j] - hz[i][j-1])
			}
		}
		for i := range n - 1 {
			for j := range n - 1 {
				hz[i][j] -= 0.7 * (ex[i][j+1] - ex[i][j] + ey[i+1][j] - ey[i][j])
			}
		}
	}
}

func Heat(steps, n int, u, v [][][]float64) {
	for range steps {
		for i := 1; i < n-1; i++ {
			for j := 1; j < n-1; j++ {
				for k := 1; k < n-1; k++ {
					v[i][j][k] = 0.4*u[i][j][k] + 0.1*(u[i][j][k-1]+u[i][j][k+1]+u[i][j-1][k]+u[i][j+1][k]+u[i-1][j][k]+u[i+1][j][k])
				}
			}
		}
		u, v = v, u
	}
}

func GrayScott(steps, n int, u, v, un, vn [][]float64) {
	for range steps {
		for i := range n {
			ip, im := (i+1)%n, (i+n-1)%n
			for j := range n {
				jp, jm := (j+1)%n, (j+n-1)%n
				r := u[i][j] * v[i][j] * v[i][j]
				un[i][j] = u[i][j] + 0.2*(u[ip][j]+u[im][j]+u[i][jp]+u[i][jm]-4*u[i][j]) - r + 0.04*(1-u[i][j])
				vn[i][j] = v[i][j] + 0.1*(v[ip][j]+v[im][j]+v[i][jp]+v[i][jm]-4*v[i][j]) + r - 0.1*v[i][j]
			}
		}
		u, un = un, u
		v, vn = vn, v
	}
}

func Shallow(steps, n int, h, u, v [][]float64) {
	for range steps {
		for i := 1; i < n; i++ {
			for j := 1; j < n; j++ {
				u[i][j] = 0.999*u[i][j] - 0.1*(h[i][j]-h[i][j-1])
				v[i][j] = 0.999*v[i][j] - 0.1*(h[i][j]-h[i-1][j])
			}
		}
		for i := range n - 1 {
			for j := range n - 1 {
				h[i][j] -= 0.1 * (1 + h[i][j]) * (u[i][j+1] - u[i][j] + v[i+1][j] - v[i][j])
			}
		}
	}
}
