package main

// Try: 2, vector(n + 4)
// Fails: 4, vector(4)
// Expect: none
func Window(k int, x []float64) {
	w := x[0:2]
	for i := 0; i < k; i++ {
		w[i] = 9
	}
}

// Try: 0, vector(n + 4)
// Fails: -1, vector(4)
func BeforeWindow(k int, x []float64) { x[1:][k] = 9 }

// Try: 2, 3, vector(n + 4)
// Fails: 3, 2, vector(4)
// Fails: -1, 0, vector(4)
// Fails: 5, 5, vector(4)
func SliceBounds(lo, hi int, x []float64) int { return len(x[lo:hi]) }

// Try: 4, vector(n + 4)
// Fails: 5, vector(4)
func BoundsHint(k int, x []float64) {
	x = x[:k]
	for i := range 2 {
		x[i] = 0
	}
}

// Try: vector(n + 4)
func WindowGrows(x []float64) {
	w := x[1:2]
	addTo(w[:3], 1)
}

// Try: matrix(n+1, m)
// Fails: matrix(0, 0)
func WidthOfFirst(a [][]float64) int { return len(a[0]) }

// Try: matrix(n, m)
// Expect: none
func GuardedWidth(a [][]float64) int {
	for i := range len(a) + 2 {
		if i < len(a) && len(a[i]) > 0 {
			a[i][0] = 1
		}
	}
	if len(a) == 0 || len(a[0]) == 0 {
		return 0
	}
	return len(a[0])
}

// Try: n, matrix(n, m)
// Fails: 3, matrix(2, 0)
func UnusedRow(k int, a [][]float64) {
	for i := range k {
		addTo(a[i], 1)
	}
}

// Try: n, matrix(n, m)
// Fails: 3, matrix(2, 2)
func RowsLike(k int, a [][]float64) [][]float64 {
	c := make([][]float64, k)
	for i := range c {
		c[i] = make([]float64, len(a[i]))
	}
	return c
}

// Try: 2, vector(n)
// Fails: -1, vector(3)
func NegativeScratch(k int, x []float64) {
	for i := range x {
		w := make([]float64, k)
		for j := range k {
			w[j] = x[i]
			x[i] += w[j]
		}
	}
}

// Try: 0, n, m, flat(n, m)
// Fails: 1, 3, 9, flat(3, 9)
// Expect: none
func FlatRows(extra, n, m int, x []float64) {
	for i := range n {
		row := x[i*m : (i+1)*m-extra]
		for j := range m - 1 {
			row[j] = float64(i)
		}
		if m > 0 && extra > 0 {
			row[m-1] = 0
		}
	}
}

// Try: n, n, m, flat(n, m)
// Fails: 2, 3, 9, flat(3, 9)
// Expect: none
func FlatResliced(k, n, m int, x []float64) {
	x = x[:k*m]
	for i := range n {
		for j := range m {
			x[i*m+j] *= 2
		}
	}
}

// Try: 1, vector(n + 4), vector(n + 4)
// Panics: 3, vector(9), vector(9)
// Expect: none
func WindowInBranch(k int, x, y []float64) {
	w := y[:len(y)-1]
	for i := range len(x) - 2 {
		if x[i] > 0 {
			w[i+k-1] = 9
		}
	}
}

// Try: vector(n + 4), vector(n + 4)
// Expect: none
func WindowNeverReached(x, y []float64) {
	for i := range x {
		if x[i] < 0 || x[i] > 5 && len(y[i+9:]) > 0 {
			w := y[i+9:]
			x[i] = w[3]
		} else if x[i] > 7 && y[:2][i] > 0 {
			x[i] = 0
		}
	}
}

// Try: indices(n, 2), vector(n), vector(n + 4)
// Panics: []int{0, 2}, vector(2), vector(4)
// Expect: none
func IndirectWindow(idx []int, x, y []float64) {
	w := y[1:3]
	for i := range x {
		x[i] = w[idx[i]]
	}
}

// Try: indices(n, n), vector(n), matrix(n, m)
// Panics: []int{0, 2}, vector(2), matrix(2, 2)
// Expect: none
func IndirectRow(idx []int, x []float64, a [][]float64) {
	for i := range x {
		p := idx[i]
		x[i] = largest(a[p]) + float64(len(a[p]))
	}
}

// Try: 0, matrix(n, n)
// Panics: 1, matrix(5, 5)
func PastRow(k int, a [][]float64) {
	for i := range a {
		for j := range len(a) + k {
			a[i][j] = 0
		}
	}
}

// Try: 5.0, vector(n)
// Panics: 1.0, vector(9)
func OwnPanic(limit float64, x []float64) {
	for i := range x {
		if x[i] > limit {
			panic("too large")
		}
		x[i]++
	}
}

// Try: 1<<57, 1<<57+n+9
// Try: -1<<57, -1<<57+n+9
func FarIterations(first, end int) (sum int) {
	for i := first; i < end; i++ {
		sum += i % 7
	}
	return sum
}
