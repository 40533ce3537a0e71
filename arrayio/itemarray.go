package arrayio

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/arrayio/internal/ckpt"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/storage"
)

// An array is the value of [Variable], [Array] and [NewArray].
type array[T runtime.Element] struct {
	variable **runtime.Array[T]
	swaps    dist.SwapMark   // for Array
	mapping  *layout.Mapping // for NewArray
}

func (a array[T]) held() *dist.Array[T]           { return (*dist.Array[T])(*a.variable) }
func (a array[T]) agree(*team.Team, string) error { return nil }
func (a array[T]) inPlace() bool                  { return a.mapping == nil }

var errNilPointer = errors.New("the pointer is nil; pass the address of a variable")

func (a array[T]) check(t *team.Team, d direction) error {
	switch {
	case a.variable == nil:
		return errNilPointer
	case d == restoring && !a.inPlace():
		return nil
	}
	if err := a.held().Usable(t); err != nil || !a.swaps.SwappedOut() {
		return err
	}
	return errors.New("since the item was made, its array has been swapped with another, which holds the newer state; " +
		"make it with arrayio.Variable(name, &variable) in place of arrayio.Array")
}

func (a array[T]) describe(d direction) string {
	if d == restoring && !a.inPlace() {
		return "a new array of " + raw.Name[T]() + " " + a.mapping.String()
	}
	return a.held().Describe()
}

func (a array[T]) record() ckpt.Record {
	l := a.held().Layout()
	return ckpt.Record{Type: raw.Name[T](), Shape: l.Shape(), Bytes: l.Size() * raw.Size[T]()}
}

// recordLayout gives each rank one contiguous range of a record. This rank's starts at that byte.
func recordLayout[T runtime.Element](t *team.Team, r ckpt.Record) (l *layout.Layout, start int) {
	l = collective.Must(contiguousLayout(t.Comm().Size(), layout.ColumnMajor, r.Shape))
	return l, rangeStart(l.Part(t.Comm().Rank())) * raw.Size[T]()
}

func (a array[T]) write(s *sink, r ckpt.Record) (crc uint32) {
	to, start := recordLayout[T](s.team, r)
	withElements(a.held(), to, func(mine []T) { crc = s.write(r, raw.Cast[byte](mine), start) })
	return crc
}

func (a array[T]) accept(t *team.Team, r ckpt.Record) error {
	if a.inPlace() {
		if mine := a.record(); r.Type != mine.Type || !slices.Equal(r.Shape, mine.Shape) {
			return mismatchError(r, mine.Type+" "+human.Shape(mine.Shape))
		}
		return nil
	}
	if r.Type != raw.Name[T]() {
		return mismatchError(r, "an array of "+raw.Name[T]())
	}
	if _, err := layout.New(*a.mapping, t.Comm().Size(), r.Shape...); err != nil {
		return fmt.Errorf("%q: %w", r.Name, err)
	}
	return nil
}

func (a array[T]) read(s *source, r ckpt.Record) (assign func()) {
	from, start := recordLayout[T](s.team, r)
	fill := func(v storage.View[T]) { s.read(r, raw.Cast[byte](v.Data()), start) }
	if a.inPlace() {
		fillThrough(a.held(), from, fill)
		return func() {}
	}
	l := collective.Must(layout.New(*a.mapping, s.team.Comm().Size(), r.Shape...))
	restored := newFilledArray(s.team, l, from, fill)
	return func() { *a.variable = (*runtime.Array[T])(restored) }
}
