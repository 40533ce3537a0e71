package global

import (
	"fmt"
	"iter"
	"math"
	"math/cmplx"
	"slices"

	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// Real is an element type that has an order.
type Real interface {
	float32 | float64 | int32 | int64 | uint8
}

// Number is an element type that has arithmetic.
type Number interface{ Real | complex64 | complex128 }

// owned yields this rank's share of the elements, so that over the team each
// comes once, however many ranks hold it.
func owned[T runtime.Element](a *runtime.Array[T]) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		if a.Part().Replica() != 0 {
			return
		}
		for _, run := range stretches(a.Local()) {
			if !yield(run) {
				return
			}
		}
	}
}

// combine reduces one value from each rank of a's team.
func combine[T Number, E runtime.Element](a *runtime.Array[E], mine T, op mpi.Op) (T, error) {
	values := []T{mine}
	err := mpi.Allreduce(inner(a).Team().Comm(), values, op)
	return values[0], err
}

// A cascade adds in pairs, so that its rounding error grows with the logarithm
// of the count. Level k holds the sum of 2^k terms, like a binary counter.
type cascade[T Number] struct {
	levels [64]T
	terms  int
}

const leaf = 64 // terms that are added in a plain loop

func (c *cascade[T]) add(x T) {
	k := 0
	for ; c.terms>>k&1 == 1; k++ {
		x, c.levels[k] = x+c.levels[k], 0
	}
	c.levels[k] = x
	c.terms++
}

func total[T Number](terms []T) (sum T) {
	for _, x := range terms {
		sum += x
	}
	return sum
}

// Sum returns the sum of the elements, or 0 if there are none. Integers wrap
// round as in Go. The last bits of a floating-point sum depend on the layout.
//
// Collective; all ranks get the result.
func Sum[T Number](a *runtime.Array[T]) (sum T, err error) {
	err = inner(a).Do("global.Sum", "", nil, func() error {
		var c cascade[T]
		for run := range owned(a) {
			for terms := range slices.Chunk(run, leaf) {
				c.add(total(terms))
			}
		}
		sum, err = combine(a, total(c.levels[:]), mpi.Sum)
		return err
	})
	return sum, err
}

// Max returns the largest element, or NaN if any is NaN. As in Fortran, an empty
// array gives the lowest finite value of its type.
//
// Collective; all ranks get the result.
func Max[T Real](a *runtime.Array[T]) (T, error) { return extreme("global.Max", a, mpi.Max) }

// Min returns the smallest element, or NaN if any is NaN. As in Fortran, an empty
// array gives the highest finite value of its type.
//
// Collective; all ranks get the result.
func Min[T Real](a *runtime.Array[T]) (T, error) { return extreme("global.Min", a, mpi.Min) }

func extreme[T Real](name string, a *runtime.Array[T], op mpi.Op) (best T, err error) {
	err = inner(a).Do(name, "", nil, func() error {
		best = worst[T](op, a.Layout().Size() == 0)
		for run := range owned(a) {
			if len(run) > 0 && op == mpi.Max {
				best = max(best, slices.Max(run))
			} else if len(run) > 0 {
				best = min(best, slices.Min(run))
			}
		}
		best, err = combine(a, best, op)
		return err
	})
	return best, err
}

// worst returns the value of T that any other beats under op.
func worst[T Real](op mpi.Op, finite bool) T {
	var lowest, highest T
	switch p := any(&highest).(type) {
	case *float32:
		*p = math.MaxFloat32
	case *float64:
		*p = math.MaxFloat64
	case *int32:
		*p = math.MaxInt32
	case *int64:
		*p = math.MaxInt64
	case *uint8:
		*p = math.MaxUint8
	}
	if lowest = -highest - 1; T(1)/2 != 0 && !finite {
		lowest, highest = T(math.Inf(-1)), T(math.Inf(1))
	}
	if op == mpi.Max {
		return lowest
	}
	return highest
}

// Norm returns the p-norm of the elements, taken as one vector: p is 1, 2 or
// math.Inf(1). For a matrix, 2 gives the Frobenius norm. No intermediate result
// overflows or underflows, and any NaN gives NaN.
//
// Collective; all ranks get the result.
func Norm[T Number](a *runtime.Array[T], p float64) (norm float64, err error) {
	if p != 1 && p != 2 && !math.IsInf(p, 1) {
		err = fmt.Errorf("p is %v; it must be 1, 2 or math.Inf(1)", p)
	}
	err = inner(a).Do("global.Norm", fmt.Sprint("p = ", p), err, func() (err error) {
		for sizes := range magnitudes(a) {
			norm = max(norm, slices.Max(sizes))
		}
		norm, err = combine(a, norm, mpi.Max)
		if err != nil || p > 2 || norm == 0 || math.IsInf(norm, 0) || math.IsNaN(norm) {
			return err
		}
		// A power of two scales without rounding.
		_, exponent := math.Frexp(norm)
		scale := math.Ldexp(1, -max(exponent, -1000))
		var c cascade[float64]
		for sizes := range magnitudes(a) {
			for i, x := range sizes {
				if sizes[i] = x * scale; p == 2 {
					sizes[i] *= sizes[i]
				}
			}
			c.add(total(sizes))
		}
		if norm, err = combine(a, total(c.levels[:]), mpi.Sum); p == 2 {
			norm = math.Sqrt(norm)
		}
		norm /= scale
		return err
	})
	return norm, err
}

// magnitudes yields the absolute values of this rank's share, a few at a time.
func magnitudes[T Number](a *runtime.Array[T]) iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		sizes := make([]float64, leaf)
		for run := range owned(a) {
			for chunk := range slices.Chunk(run, leaf) {
				switch values := any(chunk).(type) {
				case []float32:
					absolute(sizes, values)
				case []float64:
					absolute(sizes, values)
				case []int32:
					absolute(sizes, values)
				case []int64:
					absolute(sizes, values)
				case []uint8:
					absolute(sizes, values)
				case []complex64:
					modulus(sizes, values)
				case []complex128:
					modulus(sizes, values)
				}
				if !yield(sizes[:len(chunk)]) {
					return
				}
			}
		}
	}
}

func absolute[T Real](sizes []float64, values []T) {
	for i, x := range values {
		sizes[i] = math.Abs(float64(x))
	}
}

func modulus[T complex64 | complex128](sizes []float64, values []T) {
	for i, x := range values {
		z := complex128(x)
		sizes[i] = max(cmplx.Abs(z), real(z), imag(z)) // Abs lets an infinity hide a NaN
	}
}
