package arrayio

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/arrayio/internal/ckpt"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/files/teamfile"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/storage"
)

// recordLayout gives each rank one contiguous range of a record's elements.
func recordLayout(t *team.Team, r ckpt.Record) (*layout.Layout, error) {
	return contiguousLayout(t.Comm().Size(), layout.ColumnMajor, r.Shape)
}

// readRange fills this rank's view of a recordLayout. Collective.
func readRange[T runtime.Element](s *source, r ckpt.Record, l *layout.Layout, v storage.View[T]) error {
	return s.read(r, raw.Cast[byte](v.Data()), rangeStart(l.Part(s.team.Comm().Rank()))*raw.Size[T]())
}

// An array is the value of an item that is restored in place.
type array[T runtime.Element] struct{ *dist.Array[T] }

func (a array[T]) check(t *team.Team, _ direction) error { return a.Usable(t) }
func (a array[T]) describe(direction) string             { return a.Describe() }
func (a array[T]) agree(*team.Team, string) error        { return nil }
func (a array[T]) inPlace() bool                         { return true }

func (a array[T]) record() ckpt.Record {
	return ckpt.Record{Type: raw.Name[T](), Shape: a.Layout().Shape(), Bytes: a.Layout().Size() * raw.Size[T]()}
}

func (a array[T]) write(s *sink, r ckpt.Record) (crc uint32, err error) {
	to, err := recordLayout(s.team, r)
	if err != nil {
		return 0, err
	}
	err = withElements(a.Array, to, func(mine []T) (err error) {
		crc, err = s.write(r, raw.Cast[byte](mine), rangeStart(to.Part(s.team.Comm().Rank()))*raw.Size[T]())
		return err
	})
	return crc, err
}

func (a array[T]) accept(_ *team.Team, r ckpt.Record) error {
	if mine := a.record(); r.Type != mine.Type || !slices.Equal(r.Shape, mine.Shape) {
		return mismatchError(r, mine.Type+" "+human.Shape(mine.Shape))
	}
	return nil
}

func (a array[T]) read(s *source, r ckpt.Record) (assign func(), err error) {
	from, err := recordLayout(s.team, r)
	if err != nil {
		return nil, err
	}
	stage, err := dist.Borrow[T](from.Part(s.team.Comm().Rank()), false)
	defer dist.Return(stage)
	if err = teamfile.Share(s.team, err); err == nil {
		err = readRange(s, r, from, stage)
	}
	if err == nil {
		err = redistribute.Copy(s.team.Mover(), a.View(), a.Layout(), stage, from)
	}
	return func() {}, err
}

// An arrayVariable is that of [Variable].
type arrayVariable[T runtime.Element] struct{ pointer **runtime.Array[T] }

func (v arrayVariable[T]) held() value { return array[T]{(*dist.Array[T])(*v.pointer)} }

// A fixedArray is the value of [Array].
type fixedArray[T runtime.Element] struct {
	array[T]
	swaps dist.SwapMark
}

func (k fixedArray[T]) check(t *team.Team, d direction) error {
	if err := k.array.check(t, d); err != nil || !k.swaps.SwappedOut() {
		return err
	}
	return errors.New("since the item was made, its array has been swapped with another, which holds the newer state; " +
		"make it with arrayio.Variable(name, &variable) in place of arrayio.Array")
}

// A newArray is the value of [NewArray].
type newArray[T runtime.Element] struct {
	variable **runtime.Array[T]
	mapping  layout.Mapping
}

func (n newArray[T]) held() array[T]                 { return array[T]{(*dist.Array[T])(*n.variable)} }
func (n newArray[T]) agree(*team.Team, string) error { return nil }
func (n newArray[T]) record() ckpt.Record            { return n.held().record() }
func (n newArray[T]) inPlace() bool                  { return false }

func (n newArray[T]) write(s *sink, r ckpt.Record) (uint32, error) { return n.held().write(s, r) }

var errNilPointer = errors.New("the pointer is nil; pass the address of a variable")

func (n newArray[T]) check(t *team.Team, d direction) error {
	switch {
	case n.variable == nil:
		return errNilPointer
	case d == saving:
		return n.held().Usable(t)
	}
	return nil
}

func (n newArray[T]) describe(d direction) string {
	if d == saving {
		return n.held().Describe()
	}
	return "a new array of " + raw.Name[T]() + " " + n.mapping.String()
}

func (n newArray[T]) accept(t *team.Team, r ckpt.Record) error {
	if r.Type != raw.Name[T]() {
		return mismatchError(r, "an array of "+raw.Name[T]())
	}
	if _, err := layout.New(n.mapping, t.Comm().Size(), r.Shape...); err != nil {
		return fmt.Errorf("%q: %w", r.Name, err)
	}
	return nil
}

func (n newArray[T]) read(s *source, r ckpt.Record) (assign func(), err error) {
	l, err := layout.New(n.mapping, s.team.Comm().Size(), r.Shape...)
	if err != nil {
		return nil, err
	}
	from, err := recordLayout(s.team, r)
	if err != nil {
		return nil, err
	}
	a, err := newFilledArray(s.team, l, from, func(v storage.View[T]) error { return readRange(s, r, from, v) })
	return func() { *n.variable = (*runtime.Array[T])(a) }, err
}
