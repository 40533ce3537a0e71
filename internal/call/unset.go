package call

import (
	"errors"

	"github.com/trine-hpc/trine/internal/raw"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/storage"
)

// What a body leaves unset in an output keeps its value, as it does in place. To spare a
// second move, the temporary starts out holding a signalling NaN, which no arithmetic yields,
// and what still holds that is not stored. Integers and logicals have no value to spare, so
// they are copied in.

// A blank is that NaN, for reals whose bits are a W.
type blank[W uint32 | uint64] struct {
	bits W
	// loose has the bits that arithmetic on it changes: the quiet bit, and perhaps the sign.
	loose W
}

var (
	blank32 = blank[uint32]{0x7f9d_a63b, 1<<31 | 1<<22}
	blank64 = blank[uint64]{0x7ff5_c3a9_6e1d_47b3, 1<<63 | 1<<51}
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

// blanksFor returns nil for a type that has none.
func blanksFor[T storage.Element]() blanks {
	switch any(*new(T)).(type) {
	case float32, complex64:
		return &blank32
	case float64, complex128:
		return &blank64
	}
	return nil
}

func (b *blank[W]) fill(memory []byte) {
	words := raw.Cast[W](memory)
	// Copying from a start that stays in the cache runs at the speed of clearing.
	start := words[:min(len(words), 2048)]
	for i := range start {
		start[i] = b.bits
	}
	for done := len(start); done < len(words); {
		done += copy(words[done:], start)
	}
}

func (b *blank[W]) scan(memory []byte) trace {
	words, loose, like, found := raw.Cast[W](memory), b.loose, b.bits|b.loose, allSet
	for len(words) > 0 {
		for len(words) >= 4 && words[0]|loose != like && words[1]|loose != like && words[2]|loose != like && words[3]|loose != like {
			words = words[4:]
		}
		few := words[:min(len(words), 16)]
		for _, w := range few {
			if w == b.bits {
				found = someUnset
			} else if w|loose == like {
				return someRead
			}
		}
		words = words[len(few):]
	}
	return found
}

func (b *blank[W]) storeSet(dst, src []byte) {
	words, loose, like := raw.Cast[W](dst), b.loose, b.bits|b.loose
	for i, w := range raw.Cast[W](src)[:len(words)] {
		if w|loose != like {
			words[i] = w
		}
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
