package call

import (
	"errors"
	"math"
	"slices"
	"unsafe"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/storage"
)

// An output starts out holding a mark, so that what the body leaves unset can be told afterwards.
// An unchecked call marks the temporary of a real or complex output, to spare copying it in, and does
// not store what still holds the mark. The checking mode marks every output, and reports what does.

// A mark is the value of an unset element, in words of type W. For reals it is a signalling NaN,
// which no arithmetic yields. Arithmetic passes its payload on, so a sum that starts from it shows too.
type mark[W uint8 | uint32 | uint64] struct {
	words [markPeriod]W
	// ignored has the bits that arithmetic on a NaN changes: the quiet bit, and perhaps the sign.
	ignored W
	// run is how many words in a row must hold the mark, for chance to be ruled out.
	run int
	// sum, if there is one, is a vectorised function that gives NaN if any of the words is one.
	sum func(words []W) float64
}

const markPeriod = 8

func repeated[W uint8 | uint32 | uint64](w W) [markPeriod]W {
	return [markPeriod]W{w, w, w, w, w, w, w, w}
}

var (
	float32Mark = mark[uint32]{words: repeated[uint32](0x7f9d_a63b), ignored: 1<<31 | 1<<22, run: 1, sum: func(words []uint32) float64 {
		v := blas32.Vector{N: len(words), Inc: 1, Data: raw.Cast[float32](words)}
		return float64(blas32.Dot(v, v))
	}}
	float64Mark = mark[uint64]{words: repeated[uint64](0x7ff5_c3a9_6e1d_47b3), ignored: 1<<63 | 1<<51, run: 1, sum: func(words []uint64) float64 {
		return floats.Sum(raw.Cast[float64](words))
	}}
	int64Mark = mark[uint64]{words: float64Mark.words, run: 1}
	int32Mark = mark[uint32]{words: repeated[uint32](2147310171), run: 1}
	// Any word is a fair result among enough random ones, and so is any byte.
	longInt32Mark = mark[uint32]{words: int32Mark.words, run: 2}
	byteMark      = mark[uint8]{words: [...]uint8{0x5b, 0x5a, 0xfd, 0x7f, 0x69, 0x3c, 0xfc, 0x7f}, run: 8}
	boolMark      = mark[uint8]{words: repeated[uint8](0xa5), run: 1} // neither of the values that compilers store
)

// A marker is a mark of any width.
type marker interface {
	fill(memory []byte)
	// scan also returns the offset of the first mark, unless all is set.
	scan(memory []byte) (state markState, offset int)
	// storeSet copies all but the marks, and what was computed from them.
	storeSet(dst, src []byte)
}

// markFor returns the mark for n elements.
func markFor[T Value](n int) marker {
	switch any(*new(T)).(type) {
	case float32, complex64:
		return &float32Mark
	case float64, complex128:
		return &float64Mark
	case bool:
		return &boolMark
	case uint8:
		return &byteMark
	case int32:
		if n > 1<<16 {
			return &longInt32Mark
		}
		return &int32Mark
	}
	return &int64Mark
}

// markForTemporary returns nil if an output is to be copied in instead. Integers and logicals have no
// value to spare. And on one host, out of cache, filling and scanning take longer than a move.
func markForTemporary[T storage.Element](t *team.Team, l *layout.Layout) marker {
	if ranks := t.Comm().Size(); len(t.Neighbours()) == ranks && l.Size()*raw.Size[T]() > ranks*kernel.StreamBytes {
		return nil
	}
	if m := markFor[T](0); m == &float32Mark || m == &float64Mark {
		return m
	}
	return nil
}

// A markState says what has become of the marks. The greatest counts for the team.
type markState = uint8

const (
	allSet markState = iota
	someUnset
	someRead
)

func (m *mark[W]) fill(memory []byte) {
	const longestCopy = 2 << 20 // stays in cache as a source, and is written past it
	done := copy(memory, raw.Cast[byte](m.words[:]))
	for done < len(memory) {
		done += copy(memory[done:], memory[:min(done, longestCopy)])
	}
}

// chunk is how many words are tested for a NaN at once, before any is looked at.
const chunk = 32 * markPeriod

func (m *mark[W]) mayBeIn(words []W) bool { return m.sum == nil || math.IsNaN(m.sum(words)) }

func (m *mark[W]) scan(memory []byte) (state markState, offset int) {
	all, ignored, run := raw.Cast[W](memory), m.ignored, 0
	for start := 0; start < len(all); start += chunk {
		words := all[start:min(start+chunk, len(all))]
		if !m.mayBeIn(words) {
			continue
		}
		for i, w := range words {
			changed := w ^ m.words[uint(i)%markPeriod]
			if run++; changed&^ignored != 0 {
				run = 0
				continue
			}
			if state == allSet && run >= m.run {
				state, offset = someUnset, (start+i+1-m.run)*int(unsafe.Sizeof(w))
			}
			if changed != 0 {
				return someRead, offset
			}
		}
	}
	return state, offset
}

func (m *mark[W]) storeSet(dst, src []byte) {
	targets, ignored := raw.Cast[W](dst), m.ignored
	for words := range slices.Chunk(raw.Cast[W](src), chunk) {
		if !m.mayBeIn(words) {
			copy(targets, words)
		} else {
			for i, w := range words {
				if (w^m.words[uint(i)%markPeriod])&^ignored != 0 {
					targets[i] = w
				}
			}
		}
		targets = targets[len(words):]
	}
}

var errReadUnset = errors.New("it is an output, but the procedure read elements that it had not set; declare it INOUT")

// findUnset learns whether any rank has marks left. Collective.
func (s *Array[T]) findUnset(c *Call) error {
	s.marks[0], _ = s.mark.scan(bytesOf(s.View))
	if err := mpi.Allreduce(c.team.Comm(), s.marks[:], mpi.Max); err != nil || s.marks[0] != someRead {
		return err
	}
	return errReadUnset
}

// storeSet is copyBack for the elements that the body has set. Collective.
func (s *Array[T]) storeSet(c *Call) error {
	return s.mergeBack(c, func(dst, src []T) { s.mark.storeSet(raw.Cast[byte](dst), raw.Cast[byte](src)) })
}
