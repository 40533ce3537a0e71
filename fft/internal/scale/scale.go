// Package scale has the arithmetic that package fft does itself.
package scale

//go:generate go run github.com/trine-hpc/trine/cmd/trine vectorize scale.go --func by -o by_vector.go
//go:generate go run github.com/trine-hpc/trine/cmd/trine vectorize scale.go --func rotate -o rotate_vector.go

// By multiplies numbers of either precision by a factor.
func By(double []float64, single []float32, factor float64) { byVector(double, single, factor) }

// Rotate multiplies element i, of either precision, by factor·each[i].
func Rotate(double []complex128, single []complex64, factor complex128, each []complex128) {
	rotateVector(double, single, factor, each)
}

func by(double []float64, single []float32, factor float64) {
	for i := range double {
		double[i] *= factor
	}
	for i := range single {
		single[i] *= float32(factor)
	}
}

func rotate(double []complex128, single []complex64, factor complex128, each []complex128) {
	for i := range double {
		double[i] *= factor * each[i]
	}
	for i := range single {
		single[i] = complex64(complex128(single[i]) * (factor * each[i]))
	}
}
