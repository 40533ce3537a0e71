package call

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/guard"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/storage"
)

// An arraySnapshot is what the checking mode keeps of an array while the body runs.
type arraySnapshot[T storage.Element] struct {
	view   storage.View[T] // that a Go body has a copy of
	before storage.View[T] // the elements on entry, if they are needed
}

// Guarded describes the array's dense storage, shadows included.
func (s *Array[T]) Guarded(c *Call) guard.Argument {
	return guard.Argument{Name: s.Name, Size: raw.Size[T](), Input: s.Intent == In,
		Element: func(position int) string { return c.storedElement(s.Name, s.Part, position) }}
}

// elements returns a dense copy of this rank's elements, in the declared order.
func (s *Array[T]) elements() storage.View[T] {
	// Neither can fail, as the shape is the view's own.
	dense, _ := storage.Wrap(make([]T, s.Part.Size()), s.Part.Layout().Order(), s.Part.Shape()...)
	_ = storage.Copy(dense, s.View)
	return dense
}

func (s *Array[T]) setElements(dense storage.View[T]) { _ = storage.Copy(s.View, dense) } // as above

func bytesOf[T storage.Element](v storage.View[T]) []byte { return raw.Cast[byte](v.Data()) }

func (s *Array[T]) beforeBody(c *Call) error {
	s.snapshot = &arraySnapshot[T]{view: s.View}
	// A GLOBAL body has the array itself, and may well fill an input's shadows.
	if s.Part.Size() > 0 && (s.Intent == Out || s.Intent == In && c.Model == Global) {
		s.snapshot.before = s.elements()
	}
	if s.Part.Size() > 0 && s.Intent == Out {
		unset := s.elements()
		markFor[T](s.Part.Size()).fill(bytesOf(unset))
		s.setElements(unset)
	}
	if n := s.Part.StoredSize(); n > 0 && !c.Native && c.Model != Global {
		a := s.Guarded(c)
		if c.team.Calls().Overreads {
			const vector = 16 // elements that a kernel may load at once
			a.Slack = (s.Part.Indices(0).Len() + vector) * a.Size
		}
		first, err := c.Guards.Copy(bytesOf(s.View), a)
		if err != nil {
			return err
		}
		s.View, _ = storage.WrapPart(unsafe.Slice((*T)(first), n), s.Part) // it has the part's size
	}
	return nil
}

func (s *Array[T]) afterBody(c *Call, failed bool) *guard.Violation {
	before := s.snapshot.before
	if s.View, s.snapshot = s.snapshot.view, nil; before.Size() == 0 {
		return nil
	}
	now := s.elements()
	owned := guard.Argument{Size: raw.Size[T](), Element: func(position int) string { return c.ownedElement(s.Name, s.Part, position) }}
	if s.Intent == In {
		offset := guard.Difference(bytesOf(before), bytesOf(now))
		if offset < 0 {
			return nil
		}
		s.setElements(before)
		return &guard.Violation{Argument: s.Name, Text: owned.Changed(offset)}
	}
	m := markFor[T](s.Part.Size())
	state, offset := m.scan(bytesOf(now))
	if state != allSet || failed { // the mark must never reach the caller
		m.storeSet(bytesOf(before), bytesOf(now))
		s.setElements(before)
	}
	if state == allSet {
		return nil
	}
	return neverSet(s.Name, owned.Element(offset/owned.Size))
}

func neverSet(argument, element string) *guard.Violation {
	return &guard.Violation{Argument: argument,
		Text: "it is an output, but the procedure never set " + element + ", or read it first; set all of it, or declare it INOUT"}
}

// marked returns the bytes of a scalar that get the mark. A Go body is promised a zero instead, and any byte is a fair result.
func (s *Scalar[T]) marked(c *Call) ([]byte, marker) {
	memory := raw.Cast[byte](s.Value[:])
	if _, isByte := any(s.Value[0]).(uint8); isByte || s.Intent != Out || !c.Native {
		memory = nil
	} else if _, isInt := any(s.Value[0]).(int); isInt {
		return memory[:4], markFor[int32](1) // the routine gets an INTEGER
	}
	return memory, markFor[T](1)
}

func (s *Scalar[T]) beforeBody(c *Call) error {
	memory, m := s.marked(c)
	m.fill(memory)
	return nil
}

func (s *Scalar[T]) afterBody(c *Call, _ bool) *guard.Violation {
	memory, m := s.marked(c)
	if state, _ := m.scan(memory); state == allSet {
		return nil
	}
	return neverSet(s.Name, "it")
}

// noteStale makes At refuse the shadows of an array that the call has written.
func (s *Array[T]) noteStale(c *Call) error {
	if !s.Intent.Written() {
		return nil
	}
	s.returnShadows()
	return Blame(s.Name, s.actual.NoteStale("the call of "+c.Name))
}

// comparedAtOnce bounds the buffer in which copies are compared.
const comparedAtOnce = 1 << 20

// inspectCopies compares each copy of a replicated output with the first.
func (s *Array[T]) inspectCopies(c *Call) (violation *guard.Violation, err error) {
	if !s.needsEqualCopies(c) {
		return nil, nil
	}
	holders, first, err := s.holders(c)
	if holders == nil {
		return nil, err
	}
	mine := bytesOf(s.elements())
	for start := 0; start < len(mine) && err == nil; start += comparedAtOnce {
		piece := mine[start:min(start+comparedAtOnce, len(mine))]
		theirs := slices.Clone(piece)
		err = mpi.Bcast(holders, theirs, 0)
		if offset := guard.Difference(piece, theirs); offset >= 0 && violation == nil {
			violation = &guard.Violation{Argument: s.Name, Text: fmt.Sprintf("it is replicated, but the procedure left it different from rank %d's copy at %s; "+
				"distribute it, or set it alike on all ranks", first, c.ownedElement(s.Name, s.Part, (start+offset)/raw.Size[T]()))}
		}
	}
	return violation, cmp.Or(err, holders.Free())
}
