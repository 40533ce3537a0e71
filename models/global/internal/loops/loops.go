// Package loops holds the innermost loops of package global, in plain Go, and their vectorised copies.
// A loop over two slices takes its length from the first.
package loops

import "math"

//go:generate go run github.com/trine-hpc/trine/cmd/trine vectorize loops.go --func arithmetic --reassociate -o arithmetic_vector.go
//go:generate go run github.com/trine-hpc/trine/cmd/trine vectorize loops.go --func order -o order_vector.go
//go:generate go run github.com/trine-hpc/trine/cmd/trine vectorize loops.go --func norms --reassociate -o norms_vector.go
//go:generate go run github.com/trine-hpc/trine/cmd/trine vectorize loops.go --func functions -o functions_vector.go

// The kinds of element.
type (
	Float  interface{ float32 | float64 }
	Real   interface{ Float | int32 | int64 | uint8 }
	Number interface{ Real | complex64 | complex128 }
)

// Arithmetic is the loops for any number. Its sums are in no stated order.
type Arithmetic[T Number] struct {
	Fill    func(out []T, value T)
	Sum     func(x []T, start T) T
	Dot     func(x, y []T) T
	AddInto func(out, x []T)
	AddFour func(out, a, b, c, d []T)
	// Choose sets out to x where the mask is true, and elsewhere writes it as it is.
	Choose func(out, x []T, mask []bool)
}

func arithmetic[T Number]() Arithmetic[T] {
	return Arithmetic[T]{
		Fill: func(out []T, value T) {
			for i := range out {
				out[i] = value
			}
		},
		Sum: func(x []T, sum T) T {
			for _, v := range x {
				sum += v
			}
			return sum
		},
		Dot: func(x, y []T) (sum T) {
			for i := range x {
				sum += x[i] * y[i]
			}
			return sum
		},
		AddInto: func(out, x []T) {
			for i := range out {
				out[i] += x[i]
			}
		},
		AddFour: func(out, a, b, c, d []T) {
			for i := range out {
				out[i] = out[i] + a[i] + b[i] + c[i] + d[i]
			}
		},
		Choose: func(out, x []T, mask []bool) {
			for i := range out {
				v, other := out[i], x[i]
				if mask[i] {
					v = other
				}
				out[i] = v
			}
		},
	}
}

// Order is the loops that compare.
type Order[T Real] struct {
	Max, Min         func(x []T, start T) T
	MaxInto, MinInto func(out, x []T)
	MaxFour, MinFour func(out, a, b, c, d []T)
	Index            func(x []T, value T) int
}

func order[T Real]() Order[T] {
	return Order[T]{
		Max: func(x []T, most T) T {
			for _, v := range x {
				most = max(most, v)
			}
			return most
		},
		Min: func(x []T, least T) T {
			for _, v := range x {
				least = min(least, v)
			}
			return least
		},
		MaxInto: func(out, x []T) {
			for i := range out {
				out[i] = max(out[i], x[i])
			}
		},
		MinInto: func(out, x []T) {
			for i := range out {
				out[i] = min(out[i], x[i])
			}
		},
		MaxFour: func(out, a, b, c, d []T) {
			for i := range out {
				out[i] = max(out[i], max(a[i], b[i]), max(c[i], d[i]))
			}
		},
		MinFour: func(out, a, b, c, d []T) {
			for i := range out {
				out[i] = min(out[i], min(a[i], b[i]), min(c[i], d[i]))
			}
		},
		Index: func(x []T, value T) int {
			for i, v := range x {
				if v == value {
					return i
				}
			}
			return -1
		},
	}
}

// Norms is the loops for the norms of floats, and for complex numbers as pairs of them.
type Norms[T Float] struct {
	SumOfSizes, SumOfSquares, Largest func(x []T) float64
	ConjugateDot                      func(x, y []T) (re, im T)
}

func norms[T Float]() Norms[T] {
	return Norms[T]{
		SumOfSizes: func(x []T) (sum float64) {
			for _, v := range x {
				sum += math.Abs(float64(v))
			}
			return sum
		},
		SumOfSquares: func(x []T) (sum float64) {
			for _, v := range x {
				sum += float64(v) * float64(v)
			}
			return sum
		},
		Largest: func(x []T) (most float64) {
			for _, v := range x {
				most = max(most, math.Abs(float64(v)))
			}
			return most
		},
		ConjugateDot: func(x, y []T) (re, im T) {
			for i := range len(x) / 2 {
				re += x[2*i]*y[2*i] + x[2*i+1]*y[2*i+1]
				im += x[2*i]*y[2*i+1] - x[2*i+1]*y[2*i]
			}
			return re, im
		},
	}
}

// Others is the loops for one type each. The functions round as those of package math do.
type Others struct {
	Exp, Log, Sin, Cos, Sqrt, Abs func(out, x []float64)
	Count                         func(flags []uint8) int32
}

func functions() Others {
	return Others{
		Exp: func(out, x []float64) {
			for i := range out {
				out[i] = math.Exp(x[i])
			}
		},
		Log: func(out, x []float64) {
			for i := range out {
				out[i] = math.Log(x[i])
			}
		},
		Sin: func(out, x []float64) {
			for i := range out {
				out[i] = math.Sin(x[i])
			}
		},
		Cos: func(out, x []float64) {
			for i := range out {
				out[i] = math.Cos(x[i])
			}
		},
		Sqrt: func(out, x []float64) {
			for i := range out {
				out[i] = math.Sqrt(x[i])
			}
		},
		Abs: func(out, x []float64) {
			for i := range out {
				out[i] = math.Abs(x[i])
			}
		},
		Count: func(flags []uint8) (n int32) {
			for _, flag := range flags {
				n += int32(flag)
			}
			return n
		},
	}
}
