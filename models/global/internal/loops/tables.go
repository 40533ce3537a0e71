package loops

import (
	"math"
	"reflect"
)

// ArithmeticOf returns the vectorised loops for a type.
func ArithmeticOf[T Number]() Arithmetic[T] { return arithmeticVector[T]() }

// OrderOf is like [ArithmeticOf].
func OrderOf[T Real]() Order[T] { return orderVector[T]() }

// NormsOf is like [ArithmeticOf].
func NormsOf[T Float]() Norms[T] { return normsVector[T]() }

// Other has the rest.
var Other = functionsVector()

func codeOf(f func(float64) float64) uintptr { return reflect.ValueOf(f).Pointer() }

var byCode = map[uintptr]func(out, x []float64){
	codeOf(math.Exp): Other.Exp, codeOf(math.Log): Other.Log, codeOf(math.Sin): Other.Sin,
	codeOf(math.Cos): Other.Cos, codeOf(math.Sqrt): Other.Sqrt, codeOf(math.Abs): Other.Abs,
}

// Vectorized returns the loop for a function of package math, or nil for any other.
func Vectorized[T, S any](f func(S) T) (loop func(out []T, x []S)) {
	if real, ok := any(f).(func(float64) float64); ok {
		loop, _ = any(byCode[codeOf(real)]).(func([]T, []S))
	}
	return loop
}
