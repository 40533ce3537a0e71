package scalapack

import (
	"math"

	"github.com/trine-hpc/trine/internal/base/raw"
)

// An Arg is one or more of a routine's arguments.
type Arg interface{ push(*frame) }

type argFunc func(*frame)

func (a argFunc) push(f *frame) { a(f) }

// An Int is an INTEGER.
type Int int

func (n Int) push(f *frame) { pass(f, []int32{int32(n)}) }

// Letters are a CHARACTER argument for each of their bytes.
type Letters string

func (s Letters) push(f *frame) {
	for i := range len(s) {
		pass(f, []byte{s[i], 0})
		f.letters++
	}
}

// Slice passes values, which the routine may change.
func Slice[E Float | int32](values ...E) Arg { return argFunc(func(f *frame) { pass(f, values) }) }

// Reals passes values in the routine's precision, and takes them back.
func Reals(values ...float64) Arg {
	return argFunc(func(f *frame) {
		if !f.single {
			pass(f, values)
			return
		}
		narrow := make([]float32, len(values))
		for i, x := range values {
			narrow[i] = float32(x)
		}
		pass(f, narrow)
		f.after = append(f.after, func() {
			for i, x := range narrow {
				values[i] = float64(x)
			}
		})
	})
}

// Info is the INFO argument.
var Info Arg = argFunc(func(f *frame) {
	info := make([]int32, 1)
	pass(f, info)
	f.after = append(f.after, func() { f.info = info[0] })
})

// IfComplex is an argument that the real routines lack.
func IfComplex(a Arg) Arg {
	return argFunc(func(f *frame) {
		if f.complex {
			a.push(f)
		}
	})
}

// A Matrix is a rank's dense column-major part of a block-cyclic matrix. It is four
// arguments: storage, first row, first column and descriptor.
type Matrix[T Float] struct {
	Data                  []T
	Grid                  Grid
	Rows, Columns         int // of the whole
	RowBlock, ColumnBlock int
	LocalRows             int
}

func (m *Matrix[T]) push(f *frame) {
	pass(f, m.Data)
	Int(1).push(f)
	Int(1).push(f)
	pass(f, []int32{1, int32(m.Grid), int32(m.Rows), int32(m.Columns), int32(m.RowBlock), int32(m.ColumnBlock), 0, 0, int32(max(m.LocalRows, 1))})
}

// Work is a workspace and its length. Several routines ask for less than they need,
// and large answers overflow, so it gets the larger of the answer and Least, plus Extra.
type Work struct {
	Of           WorkType
	Least, Extra int
}

// A WorkType is what a workspace holds.
type WorkType int

// The types of workspace.
const (
	Elements  WorkType = iota
	Integers           // IWORK
	RealParts          // RWORK, which the real routines lack
)

func (w Work) used(r Routine) bool { return w.Of != RealParts || r.complex }

func (w Work) push(f *frame) {
	if !w.used(f.Routine) {
		return
	}
	integer, bytes := w.Of == Integers, 8
	if integer || f.single {
		bytes = 4
	}
	if w.Of == Elements && f.complex {
		bytes *= 2
	}
	if f.sizes != nil {
		pass(f, make([]float64, (f.sizes[0]*bytes+7)/8))
		Int(f.sizes[0]).push(f)
		f.sizes = f.sizes[1:]
		return
	}
	answer := make([]float64, 16) // checking the arguments uses a few
	pass(f, answer)
	Int(-1).push(f)
	f.after = append(f.after, func() {
		switch {
		case integer:
			f.asked = append(f.asked, w.size(float64(raw.Cast[int32](answer)[0]), false))
		case f.single:
			f.asked = append(f.asked, w.size(float64(raw.Cast[float32](answer)[0]), true))
		default:
			f.asked = append(f.asked, w.size(answer[0], false))
		}
	})
}

// size returns the length for a query's answer.
func (w Work) size(answer float64, single bool) int {
	if !(answer >= 0) { // it has overflowed
		return math.MaxInt
	}
	if single && answer >= 1<<24 { // it may have been rounded down
		answer = float64(math.Nextafter32(float32(answer), math.MaxFloat32))
	}
	return max(int(min(answer, 1<<40)), w.Least) + w.Extra
}
