package main

func Twice(x, y []float64) {
	for i := range x {
		y[i] = 2 * x[i]
	}
}

var memo = map[int]float64{}

// Try: 0, vector(n)
func Remembers(k int, x []float64) {
	if k > 0 {
		memo[k]++
	}
	addTo(x, 1)
}

// Try: 1, vector(n)
func ComputedLimit(k int, x []float64) {
	limit := 0
	limit += 2 * k
	for i := 0; i < len(x) && i <= limit; i++ {
		x[i] = 0
	}
}
