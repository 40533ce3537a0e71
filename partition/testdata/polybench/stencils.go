package main

// ADI steps the heat equation by alternating directions.
//
// Try: 3, n+2, matrix(n+2, n+2), matrix(n+2, n+2), matrix(n+2, n+2), matrix(n+2, n+2)
// Time: 1500, 0, 0
// Expect: redistribute
func ADI(steps, n int, u, v, p, q [][]float64) {
	dx, dt := 1/float64(n), 1/float64(steps)
	a, d := -dt/(dx*dx), -dt/(2*dx*dx)
	b, e := 1-2*a, 1-2*d
	for t := 1; t <= steps; t++ {
		for i := 1; i < n-1; i++ {
			v[0][i] = 1
			p[i][0] = 0
			q[i][0] = v[0][i]
			for j := 1; j < n-1; j++ {
				p[i][j] = -a / (a*p[i][j-1] + b)
				q[i][j] = (-d*u[j][i-1] + (1+2*d)*u[j][i] - d*u[j][i+1] - a*q[i][j-1]) / (a*p[i][j-1] + b)
			}
			v[n-1][i] = 1
			for j := n - 2; j >= 1; j-- {
				v[j][i] = p[i][j]*v[j+1][i] + q[i][j]
			}
		}
		for i := 1; i < n-1; i++ {
			u[i][0] = 1
			p[i][0] = 0
			q[i][0] = u[i][0]
			for j := 1; j < n-1; j++ {
				p[i][j] = -d / (d*p[i][j-1] + e)
				q[i][j] = (-a*v[i-1][j] + (1+2*a)*v[i][j] - a*v[i+1][j] - d*q[i][j-1]) / (d*p[i][j-1] + e)
			}
			u[i][n-1] = 1
			for j := n - 2; j >= 1; j-- {
				u[i][j] = p[i][j]*u[i][j+1] + q[i][j]
			}
		}
	}
}

// FDTD2D steps Maxwell's equations in a plane.
//
// Try: k, n+1, m+1, matrix(n+1, m+1), matrix(n+1, m+1), matrix(n+1, m+1), vector(k)
// Time: 1000, 1000, 100
// Expect: halo
func FDTD2D(steps, nx, ny int, ex, ey, hz [][]float64, source []float64) {
	for t := 0; t < steps; t++ {
		for j := 0; j < ny; j++ {
			ey[0][j] = source[t]
		}
		for i := 1; i < nx; i++ {
			for j := 0; j < ny; j++ {
				ey[i][j] -= 0.5 * (hz[i][j] - hz[i-1][j])
			}
		}
		for i := 0; i < nx; i++ {
			for j := 1; j < ny; j++ {
				ex[i][j] -= 0.5 * (hz[i][j] - hz[i][j-1])
			}
		}
		for i := 0; i < nx-1; i++ {
			for j := 0; j < ny-1; j++ {
				hz[i][j] -= 0.7 * (ex[i][j+1] - ex[i][j] + ey[i+1][j] - ey[i][j])
			}
		}
	}
}

func conduct(n int, to, from [][][]float64) {
	for i := 1; i < n-1; i++ {
		for j := 1; j < n-1; j++ {
			for k := 1; k < n-1; k++ {
				to[i][j][k] = 0.125*(from[i+1][j][k]-2*from[i][j][k]+from[i-1][j][k]) +
					0.125*(from[i][j+1][k]-2*from[i][j][k]+from[i][j-1][k]) +
					0.125*(from[i][j][k+1]-2*from[i][j][k]+from[i][j][k-1]) + from[i][j][k]
			}
		}
	}
}

// Heat3D steps the heat equation in a cube.
//
// Try: k, n, cube(n, n, n), cube(n, n, n)
// Time: 120, 0, 50
// Expect: halo
func Heat3D(steps, n int, a, b [][][]float64) {
	for range steps {
		conduct(n, b, a)
		conduct(n, a, b)
	}
}

// Jacobi1D averages three neighbours.
//
// Try: k, n, vector(n), vector(n)
// Time: 400000, 0, 300
// Expect: halo
func Jacobi1D(steps, n int, a, b []float64) {
	for t := 0; t < steps; t++ {
		for i := 1; i < n-1; i++ {
			b[i] = 0.33333 * (a[i-1] + a[i] + a[i+1])
		}
		for i := 1; i < n-1; i++ {
			a[i] = 0.33333 * (b[i-1] + b[i] + b[i+1])
		}
	}
}

// Jacobi2D averages five neighbours.
//
// Try: k, n, matrix(n, n), matrix(n, n)
// Time: 1300, 0, 60
// Expect: halo
func Jacobi2D(steps, n int, a, b [][]float64) {
	for t := 0; t < steps; t++ {
		for i := 1; i < n-1; i++ {
			for j := 1; j < n-1; j++ {
				b[i][j] = 0.2 * (a[i][j] + a[i][j-1] + a[i][j+1] + a[i+1][j] + a[i-1][j])
			}
		}
		for i := 1; i < n-1; i++ {
			for j := 1; j < n-1; j++ {
				a[i][j] = 0.2 * (b[i][j] + b[i][j-1] + b[i][j+1] + b[i+1][j] + b[i-1][j])
			}
		}
	}
}

// Seidel2D averages nine neighbours in place.
//
// Try: k, n, matrix(n, n)
// Time: 2000, 0, 8
// Expect: pipeline
func Seidel2D(steps, n int, a [][]float64) {
	for t := 0; t < steps; t++ {
		for i := 1; i <= n-2; i++ {
			for j := 1; j <= n-2; j++ {
				a[i][j] = (a[i-1][j-1] + a[i-1][j] + a[i-1][j+1] + a[i][j-1] + a[i][j] + a[i][j+1] + a[i+1][j-1] + a[i+1][j] + a[i+1][j+1]) / 9
			}
		}
	}
}
