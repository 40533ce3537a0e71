package call

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/storage"
)

// What a body leaves unset in an output keeps its value, as it does in place. To spare a
// second move, the temporary starts out holding a signalling NaN, which no arithmetic yields,
// and what still holds that is not stored.

// chooseBlanks returns nil if an output is to be copied in instead. Integers and logicals have no
// value to spare. And on one host, out of cache, filling and scanning take longer than a move.
func chooseBlanks[T storage.Element](t *team.Team, l *layout.Layout) blanks {
	if ranks := t.Comm().Size(); len(t.Neighbours()) == ranks && l.Size()*raw.Size[T]() > ranks*kernel.StreamBytes {
		return nil
	}
	switch any(*new(T)).(type) {
	case float32, complex64:
		return &blank32
	case float64, complex128:
		return &blank64
	}
	return nil
}

// A blank is that NaN, for reals whose bits are a W.
type blank[W uint32 | uint64] struct {
	bits W
	// loose has the bits that arithmetic on it changes: the quiet bit, and perhaps the sign.
	loose W
	// sum is a vectorised function that gives NaN if any of the words is one.
	sum func(words []W) float64
}

var (
	blank32 = blank[uint32]{0x7f9d_a63b, 1<<31 | 1<<22, func(words []uint32) float64 {
		v := blas32.Vector{N: len(words), Inc: 1, Data: raw.Cast[float32](words)}
		return float64(blas32.Dot(v, v))
	}}
	blank64 = blank[uint64]{0x7ff5_c3a9_6e1d_47b3, 1<<63 | 1<<51, func(words []uint64) float64 {
		return floats.Sum(raw.Cast[float64](words))
	}}
)

// blanks is a blank of either width.
type blanks interface {
	fill(memory []byte)
	scan(memory []byte) trace
	// storeSet copies all but the blanks, and what was computed from them.
	storeSet(dst, src []byte)
}

// A trace says what has become of the blanks. The greater counts for the team.
type trace = uint8

const (
	allSet trace = iota
	someUnset
	someRead
)

func (b *blank[W]) fill(memory []byte) {
	const longestCopy = 2 << 20 // stays in cache as a source, and is written past it
	done := copy(memory, raw.Cast[byte]([]W{b.bits}))
	for done < len(memory) {
		done += copy(memory[done:], memory[:min(done, longestCopy)])
	}
}

// screened is how many words are tested for a NaN at once, before any is looked at.
const screened = 256

func (b *blank[W]) scan(memory []byte) trace {
	loose, like, found := b.loose, b.bits|b.loose, allSet
	for words := range slices.Chunk(raw.Cast[W](memory), screened) {
		if !math.IsNaN(b.sum(words)) {
			continue
		}
		for _, w := range words {
			if w|loose != like {
				continue
			}
			if found = someUnset; w != b.bits {
				return someRead
			}
		}
	}
	return found
}

func (b *blank[W]) storeSet(dst, src []byte) {
	targets, loose, like := raw.Cast[W](dst), b.loose, b.bits|b.loose
	for words := range slices.Chunk(raw.Cast[W](src), screened) {
		if !math.IsNaN(b.sum(words)) {
			copy(targets, words)
		} else {
			for i, w := range words {
				if w|loose != like {
					targets[i] = w
				}
			}
		}
		targets = targets[len(words):]
	}
}

var errReadUnset = errors.New("it is an output, but the procedure read elements that it had not set; declare it INOUT")

// findUnset learns whether any rank has blanks left. Collective.
func (s *Array[T]) findUnset(c *Call) error {
	s.trace[0] = s.blanks.scan(bytesOf(s.View))
	if err := mpi.Allreduce(c.team.Comm(), s.trace[:], mpi.Max); err != nil || s.trace[0] != someRead {
		return err
	}
	return errReadUnset
}

// storeSet is copyBack for the elements that the body has set. Collective.
func (s *Array[T]) storeSet(c *Call) error {
	return s.mergeBack(c, func(dst, src []T) { s.blanks.storeSet(raw.Cast[byte](dst), raw.Cast[byte](src)) })
}
