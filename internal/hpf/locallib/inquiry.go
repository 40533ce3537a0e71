package locallib

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/layout"
)

const (
	allAxes = -1 // as DIM
	self    = -1 // as PROC
)

// An inquiry is one call of a routine, in whichever language.
type inquiry struct {
	routine string
	*argument
}

func ask(routine string, handle int32) inquiry {
	q := inquiry{routine, find(handle)}
	if q.argument == nil {
		q.fail("ARRAY is %d, which is not a live handle; pass the INTEGER that HANDLE(a) supplied to this call", handle)
	}
	return q
}

// fail ends the job: the routines have no status, and other ranks cannot be told.
func (q inquiry) fail(format string, args ...any) {
	fault.Abort(2, "trine_"+q.routine+": "+fmt.Sprintf(format, args...))
}

// choose turns an axis counted from 1 into one counted from 0.
func (q inquiry) choose(name string, dim int32, axes int, of string) int {
	if dim < 1 || int(dim) > axes {
		q.fail("%s is %d, but the %s has %s, counted from 1", name, dim, of, human.Count(axes, "axis", "axes"))
	}
	return int(dim) - 1
}

func (q inquiry) axis(dim int32) int { return q.choose("DIM", dim, q.layout.Axes(), "array") }

// axes returns the range of axes that a DIM which may be allAxes selects.
func (q inquiry) axes(dim int32) (lo, hi int) {
	if dim == allAxes {
		return 0, q.layout.Axes()
	}
	return q.axis(dim), int(dim)
}

func (q inquiry) partOf(proc int32) layout.Part {
	if proc == self {
		return q.part
	}
	if proc < 0 || int(proc) >= q.layout.Ranks() {
		q.fail("PROC is %d, but the processors run from 0 to %d", proc, q.layout.Ranks()-1)
	}
	return q.layout.Part(int(proc))
}

func (q inquiry) narrow(name string, value int) int32 {
	if value < math.MinInt32 || value > math.MaxInt32 {
		q.fail("%s would be %d, which does not fit a 32-bit INTEGER", name, value)
	}
	return int32(value)
}

// A vector is a caller's array, or scalar. With no base it is an absent argument.
type vector struct {
	base   unsafe.Pointer
	stride int // in bytes
	length int
}

const unknownLength = math.MaxInt32

// assumed is an array of INTEGER or LOGICAL whose length the caller cannot pass.
func assumed(p *int32) vector { return sized(p, unknownLength) }

func sized(p *int32, length int32) vector { return vector{unsafe.Pointer(p), 4, int(length)} }

func (v vector) at(i int) *int32 { return (*int32)(unsafe.Add(v.base, i*v.stride)) }

// wanted reports whether an output is present, having checked that n values fit.
func (q inquiry) wanted(name string, v vector, n int) bool {
	if v.base != nil && v.length < n {
		q.fail("%s has room for %s, but needs %d", name, human.Count(max(v.length, 0), "element", "elements"), n)
	}
	return v.base != nil
}

// fill stores value(0) to value(n-1) in an output, if it is present.
func (q inquiry) fill(name string, v vector, n int, value func(i int) int) {
	if q.wanted(name, v, n) {
		for i := range n {
			*v.at(i) = q.narrow(name, value(i))
		}
	}
}

func (q inquiry) set(name string, p *int32, value int) {
	if p != nil {
		*p = q.narrow(name, value)
	}
}

func (q inquiry) setLogical(name string, p *int32, value bool) {
	if value {
		q.set(name, p, 1)
	} else {
		q.set(name, p, 0)
	}
}

// given checks that an input holds n subscripts.
func (q inquiry) given(name string, v vector, n int) {
	if n > 0 && v.base == nil {
		q.fail("%s is missing", name)
	} else if n > 0 && v.length < n {
		q.fail("%s has %s, but needs %d", name, human.Count(v.length, "element", "elements"), n)
	}
}

// subscript returns element k of an input, counted from 0.
func (q inquiry) subscript(name string, v vector, k, extent int) int {
	i := int(*v.at(k))
	if i < 1 || i > extent {
		q.fail("%s(%d) is %d, outside 1:%d", name, k+1, i, extent)
	}
	return i - 1
}

// texts is a caller's array of strings of one width.
type texts struct {
	vector
	width int
	pad   byte
}

func (q inquiry) fillTexts(name string, t texts, n int, value func(i int) string) {
	if !q.wanted(name, t.vector, n) {
		return
	}
	for i := range n {
		word, room := value(i), unsafe.Slice((*byte)(unsafe.Add(t.base, i*t.stride)), t.width)
		if len(word) > t.width {
			q.fail("%s is CHARACTER(%d), too short for %s; make it CHARACTER(10)", name, t.width, word)
		}
		for k := copy(room, word); k < t.width; k++ {
			room[k] = t.pad
		}
	}
}
