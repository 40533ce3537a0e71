package residual

import (
	"math"
	"math/cmplx"
)

func abs[T Number](v T) float64 {
	if z, ok := any(v).(complex128); ok {
		return cmplx.Abs(z)
	}
	return math.Abs(any(v).(float64))
}

func conjugate[T Number](v T) T {
	if z, ok := any(&v).(*complex128); ok {
		*z = cmplx.Conj(*z)
	}
	return v
}

func fromReal[T Number](x float64) T {
	if v, ok := any(x).(T); ok {
		return v
	}
	return any(complex(x, 0)).(T)
}

// ratio is 0 for an exact result, even of a zero matrix, and is not fooled by a
// norm that overflowed.
func ratio(misfit, norm float64) float64 {
	if misfit == 0 {
		return 0
	}
	return misfit / min(norm, math.MaxFloat64)
}
