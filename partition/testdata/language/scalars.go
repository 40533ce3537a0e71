package main

import "math"

// Try: vector(n), vector(n)
// Expect: serial
// Report: flow dependence from sum (line 12) to sum (line 12); that is a sum, which --reassociate
func Dot(x, y []float64) float64 {
	sum := 0.0
	// Only this order gives these bits.
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

// Try: matrix(n, m), vector(m)
// Option: reassociate
// Expect: broadcast
func Moments(a [][]float64, columns []float64) (sum, product float64) {
	sum, product = 10, 2
	for _, row := range a {
		for j, x := range row {
			sum = sum + x*x - x
			product *= 1 + x/1e4
			columns[j] += x
		}
	}
	return
}

// Try: matrix(n, m), table(n, m, 100)
// Expect: broadcast
func Exact(a [][]float64, t [][]int) (int, int, float64, float64, float64, bool) {
	count, total, least, most, first, found := 5, 0, math.Inf(1), 0.0, 0.0, false
	for i := range a {
		for j := range a[i] {
			if a[i][j] > 1.5 {
				count++
			}
			total += t[i][j]
			least = math.Min(least, a[i][j])
			most = max(a[i][j], most)
			if d := math.Abs(a[i][j] - 1.5); d > first {
				first = d
			}
			if t[i][j] == 7 {
				found = true
			}
		}
	}
	return count, total, least, most, first, found
}

// Of equal zeros the first stays, whatever its sign.
//
// Try: n, vector(n)
func SignOfZero(n int, a []float64) float64 {
	for i := range n {
		a[i] = math.Copysign(0, a[i]-1.5)
	}
	top := -1.0
	for i := n - 1; i >= 0; i-- {
		if a[i] > top {
			top = a[i]
		}
	}
	return top
}

// Try: indices(n, 7), indices(7, 3)
// Report: counts is a reduction (sum)
func Histogram(bins, counts []int) {
	for _, b := range bins {
		for range 200 {
			counts[b]++
		}
	}
}

// Try: vector(n)
// Expect: serial
func ArgMax(a []float64) int {
	at := 0
	for i := range a {
		if a[i] > a[at] {
			at = i
		}
	}
	return at
}

// Try: n, vector(n), vector(n)
// Expect: broadcast
// Report: the last value of t
func LastValue(n int, a, b []float64) float64 {
	t := -1.0
	for i := 0; i < n; i++ {
		t = 2 * a[i]
		b[i] = t * t
	}
	for i := n - 1; i >= 0; i-- {
		t = b[i] + 1
		a[i] = t * t
	}
	return t
}

// Try: n, vector(n), vector(n)
// Expect: serial
func Carried(n int, a, b []float64) {
	t := 0.0
	for i := range n {
		if a[i] > 1.5 {
			t = a[i]
		}
		b[i] = t
	}
}

// Try: n, vector(n), vector(n)
// Expect: none
func EitherWay(n int, a, b []float64) {
	var t float64
	for i := range n {
		if a[i] > 1.6 {
			t = a[i]
		} else if a[i] > 1.3 {
			t = 0
		} else {
			t = -a[i]
		}
		switch {
		case t > 0:
			b[i] = t
		case t < 0:
			b[i] *= t
		}
	}
}

// Try: n * 100
// Expect: broadcast
func NoArrays(n int) (hits int) {
	for i := range n {
		if x := math.Sin(float64(i)); x*x < 0.5 {
			hits++
		}
	}
	return hits
}

// Try: n, m, table(n, m, 1)
// Expect: none
func Mandelbrot(n, m int, counts [][]int) {
	const limit = 20
	for i := range n {
		for j := range m {
			c, z := complex(float64(i)/10-2, float64(j)/10-1), 0i
			k := 0
			for ; k < limit; k++ {
				if z = z*z + c; real(z)*real(z)+imag(z)*imag(z) > 4 {
					break
				}
			}
			counts[i][j] = k
		}
	}
}

func starts(n int) []int {
	s := make([]int, n+1)
	for i := range s {
		s[i] = 3 * i
	}
	return s
}

// Try: starts(n), indices(3*n, n), vector(3*n), vector(n), vector(n)
// Expect: none
// Report: is not affine
func SparseProduct(start, column []int, value, x, y []float64) {
	for i := range y {
		sum := 0.0
		for k := start[i]; k < start[i+1]; k++ {
			sum += value[k] * x[column[k]]
		}
		y[i] = sum
	}
}

// Try: indices(n, n), vector(n), vector(n)
// Expect: serial
// Report: output dependence from to[...]
func Scatter(index []int, from, to []float64) {
	for i, at := range index {
		to[at] = from[i]
	}
}

type settings struct {
	N    int
	Rate float64
}

var gain = 1.25

type celsius float64

// Try: settings{n, 0.5}, &settings{m, 0.25}, matrix(n, m), 3.0
// Expect: none
func Settings(s settings, p *settings, a [][]float64, base celsius) {
	var i, j int
	weights := [2]float64{s.Rate, p.Rate}
	for i = 0; i < s.N; i++ {
		for j = 0; j < p.N; j++ {
			a[i][j] = gain*weights[j%2]*a[i][j] + float64(base)
		}
	}
}

// The names are those that the output would like to use.
//
// Try: n, vector(n), vector(n), 2.0, 3.0
// Expect: none
func Names(min int, rank, team []float64, spmd, runtime float64) (err float64) {
	for part := range min {
		template := rank[part] * spmd
		rank[part] = template + runtime
	}
	for len := 1; len < min; len++ {
		rankArray := rank[len-1]
		team[len] = rankArray
	}
	return spmd
}

// Try: n+2, m+2, k, matrix(n+2, m+2), matrix(n+2, m+2), matrix(n+2, m+2)
// Expect: broadcast
// Report: change is a reduction (maximum)
// Report: high is a reduction (sum)
func RoundObstacles(n, m, steps int, u, v, solid [][]float64) (change float64, open, high int) {
	for range steps {
		for i := 1; i < n-1; i++ {
			for j := 1; j < m-1; j++ {
				if solid[i][j] > 1.7 {
					continue
				}
				open++
				v[i][j] = 0.25 * (u[i-1][j] + u[i+1][j] + u[i][j-1] + u[i][j+1])
				if d := math.Abs(v[i][j] - u[i][j]); d > change {
					change = d
				}
				if v[i][j] > 1.5 {
					high += 2
				} else {
					high--
				}
			}
		}
		u, v = v, u
	}
	return
}

// Try: vector(n)
// Expect: serial
func Capped(x []float64) (count, other int) {
	for i := range x {
		if count++; x[i]*10 > float64(count) {
			other++
			x[i] = 0
		}
	}
	return
}

// Try: vector(n), indices(n, 5), indices(5, 5)
// Expect: broadcast
func Drained(x []float64, bin, h []int) (total int) {
	for i := range x {
		if x[i] > 1.5 {
			h[bin[i]]++
			x[i] = 0
			total += bin[i]
			h[0] += 2
		}
	}
	return
}
