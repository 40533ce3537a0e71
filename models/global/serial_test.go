package global_test

import (
	"math"
	"slices"

	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// This file has the serial arithmetic, of indices and of values, for the models.

func sizeOf(shape []int) int {
	size := 1
	for _, n := range shape {
		size *= n
	}
	return size
}

func positionIn(shape, index []int) (position int) {
	for k := len(shape) - 1; k >= 0; k-- {
		position = position*shape[k] + index[k]
	}
	return position
}

func indexIn(shape []int, position int) []int {
	return tabulate(len(shape), func(k int) int { return position / sizeOf(shape[:k]) % shape[k] })
}

func without(shape []int, axis int) []int { return slices.Delete(slices.Clone(shape), axis, axis+1) }

func tabulate[E any](n int, f func(i int) E) []E {
	values := make([]E, n)
	for i := range values {
		values[i] = f(i)
	}
	return values
}

func choose[E any](values []E, positions []int) []E {
	return tabulate(len(positions), func(i int) E { return values[positions[i]] })
}

// selected returns the positions at which mask is true.
func selected(positions []int, mask []bool) []int {
	return slices.DeleteFunc(slices.Clone(positions), func(at int) bool { return !mask[at] })
}

const noAxis = -1

// linesOf returns the positions in each line along an axis. With noAxis all are one line.
func linesOf(shape []int, axis int) [][]int {
	if axis == noAxis {
		return [][]int{tabulate(sizeOf(shape), func(i int) int { return i })}
	}
	stride, n := sizeOf(shape[:axis]), shape[axis]
	return tabulate(sizeOf(without(shape, axis)), func(line int) []int {
		return tabulate(n, func(i int) int { return line%stride + (line/stride*n+i)*stride })
	})
}

func isNaN[T runtime.Element](x T) bool { y := x; return x != y }

// identical tells real zeros apart by their signs, and has NaN equal to NaN.
func identical[T runtime.Element](x, y T) bool {
	if x != y {
		return isNaN(x) && isNaN(y)
	}
	switch x := any(x).(type) {
	case float32:
		return math.Float32bits(x) == math.Float32bits(any(y).(float32))
	case float64:
		return math.Float64bits(x) == math.Float64bits(any(y).(float64))
	}
	return true
}

// fromParts gives an integer or a bool n, and any other type what it can hold of z.
func fromParts[T runtime.Element](n int, z complex128) (x T) {
	switch p := any(&x).(type) {
	case *bool:
		*p = n%2 != 0
	case *uint8:
		*p = uint8(n)
	case *int32:
		*p = int32(n)
	case *int64:
		*p = int64(n)
	case *float32:
		*p = float32(real(z))
	case *float64:
		*p = real(z)
	case *complex64:
		*p = complex64(z)
	case *complex128:
		*p = z
	}
	return x
}

func fromInt[T runtime.Element](n int) T { return fromParts[T](n, complex(float64(n), float64(n%3))) }

func extreme[T runtime.Element](p *program) T {
	return fromParts[T](oneOf(p, math.MinInt64, math.MaxInt64, math.MinInt32, math.MaxInt32, 0, -1),
		complex(oneOf(p, math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1), math.MaxFloat32, -math.MaxFloat64, 5e-324), 0))
}

// An operator is an Op and what it should do.
type operator[T runtime.Element] struct {
	name    string
	op      global.Op[T]
	combine func(x, y T) T
	empty   T
	tame    func(*program) T // if not nil, draws operands on which rounding cannot matter
}

func (o operator[T]) fold(values []T) T {
	if len(values) == 0 {
		return o.empty
	}
	result := values[0]
	for _, x := range values[1:] {
		result = o.combine(result, x)
	}
	return result
}

func orderedOperators[T runtime.Element]() []operator[T] {
	return []operator[T]{
		{name: "First", op: global.First[T], combine: func(x, _ T) T { return x }},
		{name: "Last", op: global.Last[T], combine: func(_, y T) T { return y }},
	}
}

func smallNumber[T global.Number](p *program) T { return fromInt[T](p.IntN(7) - 3) }

func arithmeticOperators[T global.Number]() []operator[T] {
	term, factor := smallNumber[T], func(p *program) T { return fromParts[T](2*p.IntN(99)-99, oneOf[complex128](p, 1, -1, 1i, -1i)) }
	if T(1)/2 == 0 {
		term = nil
	} else if fromParts[T](0, 1i) == 0 {
		factor = func(p *program) T { return fromInt[T](oneOf(p, 1, -1)) }
	}
	add := func(x, y T) T { return x + y }
	return []operator[T]{
		{"Add", global.Add[T], add, 0, term},
		{"NewOp", global.NewOp(0, add), add, 0, term},
		{"Multiply", global.Multiply[T], func(x, y T) T { return x * y }, 1, factor},
	}
}

func extremeOperators[T global.Real](lowest, highest T) []operator[T] {
	return []operator[T]{
		{"Maximum", global.Maximum[T], func(x, y T) T { return max(x, y) }, lowest, nil},
		{"Minimum", global.Minimum[T], func(x, y T) T { return min(x, y) }, highest, nil},
	}
}

func bitOperators[T int32 | int64 | uint8]() []operator[T] {
	return []operator[T]{
		{"And", global.And[T], func(x, y T) T { return x & y }, ^T(0), nil},
		{"Or", global.Or[T], func(x, y T) T { return x | y }, 0, nil},
		{"Xor", global.Xor[T], func(x, y T) T { return x ^ y }, 0, nil},
	}
}

var logicalOperators = []operator[bool]{
	{"And", global.And[bool], func(x, y bool) bool { return x && y }, true, nil},
	{"Or", global.Or[bool], func(x, y bool) bool { return x || y }, false, nil},
	{"Xor", global.Xor[bool], func(x, y bool) bool { return x != y }, false, nil},
}
