package main

//go:generate go run github.com/trine-hpc/trine/cmd/trine parallelize jacobi.go --func Jacobi -o jacobi_parallel.go

// Jacobi relaxes u. After an even number of steps the result is there again.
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
