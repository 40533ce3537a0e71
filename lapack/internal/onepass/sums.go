// Package onepass finds all that a solve needs to know of a column in one reading.
package onepass

import "math"

//go:generate go run github.com/trine-hpc/trine/cmd/trine vectorize sums.go --func sums --reassociate -o sums_vector.go

// Sums returns Σ|x|, Σx·u and Σ|x·u|, and adds factor·x to y.
// Both u and y are as long as x, or both are nil.
func Sums[T float32 | float64](x []T, u, y []float64, factor float64) (size, dot, weight float64) {
	singles, _ := any(x).([]float32)
	doubles, _ := any(x).([]float64)
	return sumsVector(singles, doubles, u, y, factor)
}

// sums takes x in one of the two precisions, since a kernel is for one type.
func sums(singles []float32, doubles, u, y []float64, factor float64) (size, dot, weight float64) {
	if u == nil {
		for _, x := range singles {
			size += math.Abs(float64(x))
		}
		for _, x := range doubles {
			size += math.Abs(x)
		}
		return size, 0, 0
	}
	for i, x := range singles {
		size, dot, weight, y[i] = add(size, dot, weight, y[i], float64(x), u[i], factor)
	}
	for i, x := range doubles {
		size, dot, weight, y[i] = add(size, dot, weight, y[i], x, u[i], factor)
	}
	return size, dot, weight
}

func add(size, dot, weight, y, x, u, factor float64) (_, _, _, _ float64) {
	return size + math.Abs(x), dot + x*u, weight + math.Abs(x*u), y + x*factor
}
