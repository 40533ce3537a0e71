package arrayio

import (
	"fmt"

	"github.com/trine-hpc/trine/arrayio/internal/ckpt"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// An Item names one of a program's variables in a checkpoint. The same items serve
// [Save] and [Restore], any number of times. A name is 1 to 255 bytes of UTF-8.
type Item struct {
	name  string
	value value
}

// Variable stands for a variable that holds an array or a section. Each [Save] takes
// the array that it holds at the time, without its shadows, so a program may swap arrays.
// [Restore] overwrites that array's elements, and needs the type and shape that were saved.
//
// Not collective.
func Variable[T runtime.Element](name string, a **runtime.Array[T]) Item {
	return Item{name, array[T]{variable: a}}
}

// Array is [Variable] for one fixed array or section. It suits an item that is
// made in the call of [Save] or [Restore]. An older item is refused if the array is seen to
// have been swapped with another since, which is then the newer.
//
// Not collective.
func Array[T runtime.Element](name string, a *runtime.Array[T]) Item {
	return Item{name, array[T]{variable: &a, swaps: (*dist.Array[T])(a).WatchSwaps()}}
}

// NewArray stands for a variable that holds an array. [Restore] sets it to a new
// array, with the saved shape and the mapping m. [Save] takes the array that it
// holds at the time.
//
// Not collective.
func NewArray[T runtime.Element](name string, a **runtime.Array[T], m layout.Mapping) Item {
	return Item{name, array[T]{variable: a, mapping: &m}}
}

// Scalar stands for a variable that has the same value on all ranks. A string can
// have up to 16 MiB.
//
// Not collective.
func Scalar[T runtime.Element | int | string](name string, p *T) Item {
	return Item{name, scalar[T]{p}}
}

// A direction says whether items go to a file or come from it.
type direction int

const (
	saving direction = iota
	restoring
)

// A value is an item's variable, with its type hidden.
type value interface {
	// check says why the variable cannot be used. The rest rely on it.
	check(t *team.Team, d direction) error
	// describe returns what must be the same on all ranks.
	describe(d direction) string

	// agree fails unless the ranks mean the same value. Collective.
	agree(t *team.Team, name string) error
	// record returns the type, shape and length.
	record() ckpt.Record
	// write returns the checksum. Collective.
	write(s *sink, r ckpt.Record) uint32

	// accept says, alike on all ranks, why the variable cannot take a record.
	accept(t *team.Team, r ckpt.Record) error
	// inPlace reports whether read itself changes the variable, once the data has
	// proved sound. Otherwise only assign does.
	inPlace() bool
	// read is collective.
	read(s *source, r ckpt.Record) (assign func())
}

// mismatchError describes the difference between a saved item and the variable for it.
func mismatchError(r ckpt.Record, wanted string) error {
	return fmt.Errorf("%q was saved as %s %s, but is restored into %s; types and shapes must match",
		r.Name, r.Type, human.Shape(r.Shape), wanted)
}
