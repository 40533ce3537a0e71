package global

import (
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/models/global/internal/loops"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A table has the operators and the innermost loops that there are for one type.
type table[T runtime.Element] struct {
	add, multiply, maximum, minimum, and, or, xor, first, last Rule[T]

	fill   func(out []T, value T)
	choose func(out, x []T, mask []bool)
	index  func(x []T, value T) int
	dot    func(x, y []T) T // with x conjugated
}

var (
	floatNorms, doubleNorms = loops.NormsOf[float32](), loops.NormsOf[float64]()

	float32s, float64s = realTable[float32](), realTable[float64]()
	int32s, int64s     = integerTable[int32](), integerTable[int64]()
	uint8s, bools      = integerTable[uint8](), logicalTable()
	complex64s         = complexTable(floatNorms, func(re, im float32) complex64 { return complex(re, im) })
	complex128s        = complexTable(doubleNorms, func(re, im float64) complex128 { return complex(re, im) })
)

func tableOf[T runtime.Element]() *table[T] {
	var t any
	switch any((*T)(nil)).(type) {
	case *float32:
		t = float32s
	case *float64:
		t = float64s
	case *complex64:
		t = complex64s
	case *complex128:
		t = complex128s
	case *int32:
		t = int32s
	case *int64:
		t = int64s
	case *uint8:
		t = uint8s
	case *bool:
		t = bools
	}
	return t.(*table[T])
}

func fill[T runtime.Element](values []T, value T) { tableOf[T]().fill(values, value) }

func newTable[T runtime.Element]() *table[T] {
	var zero T
	t := &table[T]{index: slices.Index[[]T], first: newRule("First", zero, func(x, _ T) T { return x }), last: newRule("Last", zero, func(_, y T) T { return y })}
	t.first.ordered, t.last.ordered = true, true
	return t
}

func numberTable[T Number]() *table[T] {
	t, vector := newTable[T](), loops.ArithmeticOf[T]()
	t.add, t.multiply = addition(vector), newRule("Multiply", 1, func(x, y T) T { return x * y })
	t.fill, t.choose, t.dot = vector.Fill, vector.Choose, vector.Dot
	return t
}

func realTable[T Real]() *table[T] {
	t, vector := numberTable[T](), loops.OrderOf[T]()
	t.maximum, t.minimum = extremes(vector)
	t.index = vector.Index
	return t
}

func complexTable[T complex64 | complex128, F loops.Float](pairs loops.Norms[F], join func(re, im F) T) *table[T] {
	t := numberTable[T]()
	t.dot = func(x, y []T) T { return join(pairs.ConjugateDot(raw.Cast[F](x), raw.Cast[F](y))) }
	return t
}

func integerTable[T int32 | int64 | uint8]() *table[T] {
	t := realTable[T]()
	t.setLogic(^T(0), func(x, y T) T { return x & y }, func(x, y T) T { return x | y }, func(x, y T) T { return x ^ y })
	return t
}

func (t *table[T]) setLogic(ones T, and, or, xor func(x, y T) T) {
	var zero T
	t.and, t.or, t.xor = newRule("And", ones, and), newRule("Or", zero, or), newRule("Xor", zero, xor)
	t.and.builtin, t.or.builtin = mpi.And, mpi.Or
}

func logicalTable() *table[bool] {
	t, bytes := newTable[bool](), loops.ArithmeticOf[uint8]()
	t.setLogic(true, func(x, y bool) bool { return x && y }, func(x, y bool) bool { return x || y }, func(x, y bool) bool { return x != y })
	t.and.fold = func(flags []bool) bool { return countTrue(flags) == len(flags) }
	t.or.fold = func(flags []bool) bool { return countTrue(flags) > 0 }
	t.fill = func(out []bool, value bool) { bytes.Fill(raw.Cast[uint8](out), raw.Cast[uint8]([]bool{value})[0]) }
	t.choose = func(out, x, mask []bool) { bytes.Choose(raw.Cast[uint8](out), raw.Cast[uint8](x), mask) }
	return t
}

func countTrue(flags []bool) (n int) {
	for part := range slices.Chunk(raw.Cast[uint8](flags), 1<<30) {
		n += int(loops.Other.Count(part))
	}
	return n
}
