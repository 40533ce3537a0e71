package redistribute

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/memory/access"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/storage"
)

// Copy moves an array from src, this rank's part under the layout from, to dst,
// its part under to. The views may have any strides but must not overlap. The
// shadows of dst are left alone.
//
// Collective: all ranks pass the same layouts and element type. Wrong arguments
// on any rank give the same error on all, and nothing moves.
func Copy[T storage.Element](m *Mover, dst storage.View[T], to *layout.Layout, src storage.View[T], from *layout.Layout) error {
	return CopyAll(m, NewPair(dst, to, src, from))
}

// A Pair is the target and the source of one array in [CopyAll].
type Pair struct {
	source, target []byte
	ready          func(*Mover) (request, func() error, error)
}

// NewPair takes the arguments of [Copy].
//
// Not collective.
func NewPair[T storage.Element](dst storage.View[T], to *layout.Layout, src storage.View[T], from *layout.Layout) Pair {
	return Pair{raw.Cast[byte](src.Data()), raw.Cast[byte](dst.Data()), func(m *Mover) (r request, finish func() error, err error) {
		r = requestFor[T](to, from)
		refusal := cmp.Or(hidden.Of(dst).Refusal(access.Writing), hidden.Of(src).Refusal(access.Reading))
		if err = cmp.Or(checkView(m, "source", src, from), checkView(m, "target", dst, to), refusal); err != nil {
			return r, nil, err
		}
		// The kernels need strides, so a view with none goes through a dense copy.
		source, target := src, dst
		if err = conform(from, to); err == nil && !src.Strided() {
			if source, err = dense(src, from); err == nil {
				err = storage.Copy(source, src)
			}
		}
		if err == nil && !dst.Strided() {
			target, err = dense(dst, to)
			finish = func() error { return storage.Copy(dst, target) }
		}
		if err == nil {
			r.src, r.dst = kernel.SideOf[T](source), kernel.SideOf[T](target)
		}
		return r, finish, err
	}}
}

const opCopy = "Copy"

var errZeroPair = errors.New("it was not made by NewPair")

// CopyAll is [Copy] for several arrays, of any types and layouts, in one exchange: the
// ranks agree once, and small parts for one rank share a message. No target may share
// memory with another view.
//
// Collective, like Copy.
func CopyAll(m *Mover, pairs ...Pair) error {
	var failure error
	requests, finishes := make([]request, len(pairs)), make([]func() error, len(pairs))
	for i := range pairs {
		err := errZeroPair
		if p := &pairs[i]; p.ready != nil {
			requests[i], finishes[i], err = p.ready(m)
			err = cmp.Or(err, checkApart(pairs, i))
		}
		if err != nil && len(pairs) > 1 {
			err = fmt.Errorf("pair %d: %w", i, err)
		}
		failure = cmp.Or(failure, err)
	}
	err := m.run(opCopy, requests, failure, planMove, m.execute)
	for _, finish := range finishes {
		if err == nil && finish != nil {
			err = finish()
		}
	}
	return err
}

func checkApart(pairs []Pair, i int) error {
	for j := range pairs {
		switch target, other := pairs[i].target, &pairs[j]; {
		case j == i && raw.Overlap(target, other.source):
			return errors.New("the source and the target share memory; copy to another array")
		case j != i && (raw.Overlap(target, other.source) || raw.Overlap(target, other.target)):
			return fmt.Errorf("the target shares memory with pair %d; copy them one after the other", j)
		}
	}
	return nil
}

func dense[T storage.Element](v storage.View[T], l *layout.Layout) (storage.View[T], error) {
	return storage.Wrap(make([]T, v.Size()), l.Order(), v.Shape()...)
}

func checkView[T storage.Element](m *Mover, role string, v storage.View[T], l *layout.Layout) error {
	if l == nil {
		return fmt.Errorf("the layout of the %s is nil", role)
	}
	if l.Ranks() != m.comm.Size() {
		return fmt.Errorf("the %s is laid out for %d ranks, but the communicator has %d", role, l.Ranks(), m.comm.Size())
	}
	part := l.Part(m.comm.Rank())
	size := v.Size()
	// Equal extents imply equal sizes, so the part's is worked out only where there are none to compare.
	fits := (size == 0 || v.Axes() == l.Axes()) && (size > 0 && l.Axes() > 0 || size == part.Size())
	for k := 0; fits && size > 0 && k < l.Axes(); k++ {
		fits = v.Extent(k) == part.Indices(k).Len()
	}
	if !fits {
		return fmt.Errorf("the %s has shape %s, but this rank's part of %v has %s", role, human.Shape(v.Shape()), l, human.Shape(part.Shape()))
	}
	return nil
}
