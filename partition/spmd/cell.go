package spmd

import (
	"fmt"
	"reflect"
	"time"

	"github.com/trine-hpc/trine/mpi"
)

// The caller may have other names for the memory that a variable reaches. So a changed variable is not sent as one
// value. Each rank lists its cells beforehand, gets the new contents of each, and points a pointer or slice that rank 0
// has moved at its own counterpart of the new target.

type cellKind int

const (
	valueCell     cellKind = iota // is sent as it is
	elementsCell                  // is a slice that stands for its elements, which have no pointers
	referenceCell                 // is a pointer or a slice
	foreignCell                   // is left alone, or goes to sendForeign if it has changed
)

// A cell is a part of a variable, or of what it reaches, that is sent whole.
type cell struct {
	kind   cellKind
	value  reflect.Value
	before uint64 // the fingerprint of a foreign cell
}

// appendCells appends those of an addressable value, without following its references.
func appendCells(cells []cell, v reflect.Value) []cell {
	switch t := v.Type(); {
	case !hasPointers(t), t.Kind() == reflect.String:
		return append(cells, cell{kind: valueCell, value: v})
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Pointer && !belongsToLibrary(t.Elem()):
		return append(cells, cell{kind: referenceCell, value: v})
	case t.Kind() == reflect.Array:
		for i := range v.Len() {
			cells = appendCells(cells, v.Index(i))
		}
		return cells
	case t.Kind() == reflect.Struct && !belongsToLibrary(t):
		for i := range v.NumField() {
			cells = appendCells(cells, field(v, i))
		}
		return cells
	}
	return append(cells, cell{kind: foreignCell, value: v, before: fingerprintOf(v)})
}

// appendTarget appends the cells of what a pointer or slice refers to.
func appendTarget(cells []cell, target reflect.Value) []cell {
	switch {
	case target.Kind() == reflect.Pointer:
		return appendCells(cells, target.Elem())
	case !hasPointers(target.Type().Elem()):
		return append(cells, cell{kind: elementsCell, value: target})
	}
	for i := range target.Len() {
		cells = appendCells(cells, target.Index(i))
	}
	return cells
}

// targets numbers the values of pointers and slices, in the same way on all ranks.
type targets struct {
	list  []reflect.Value
	index map[reference]int
}

func (t *targets) add(target reflect.Value) {
	if t.index == nil {
		t.index = map[reference]int{}
	}
	t.index[referenceOf(target)] = len(t.list)
	t.list = append(t.list, target)
}

// A survey is all that a variable reached at one time.
type survey struct {
	cells   []cell
	own     int // how many of the cells are in the variable itself
	targets targets
	shape   int // equal on ranks whose cells and targets correspond
}

func surveyOf(v reflect.Value) *survey {
	s := &survey{cells: appendCells(nil, v)}
	s.own = len(s.cells)
	for i := 0; i < len(s.cells); i++ {
		c := s.cells[i]
		if c.kind != referenceCell || c.value.IsNil() {
			continue
		}
		at := referenceOf(c.value)
		if _, seen := s.targets.index[at]; !seen {
			target := copyOf(c.value)
			s.targets.add(target)
			s.cells = appendTarget(s.cells, target)
			s.shape = (s.shape*1_000_003+i+1)*1_000_003 + at.length
		}
	}
	return s
}

// A sender gives all ranks the cells of rank 0.
type sender struct {
	*Rank
	known targets
	name  string // of the variable in hand
}

// send is collective. Fresh cells are in memory that the other ranks have just made.
func (s *sender) send(cells []cell, fresh bool) {
	for _, c := range cells {
		switch c.kind {
		case valueCell:
			broadcastValue(s.comm, 0, c.value)
		case elementsCell:
			broadcastElements(s.comm, 0, c.value)
		case referenceCell:
			s.sendReference(c.value)
		case foreignCell:
			changed := fresh && !c.value.IsZero() || fingerprintOf(c.value) != c.before
			if broadcast(s.comm, 0, &changed); changed {
				s.sendForeign(c.value)
			}
		}
	}
}

// sendForeign sends an error or a time, and fails for anything else.
func (s *sender) sendForeign(v reflect.Value) {
	switch pointer := v.Addr().Interface().(type) {
	case *error:
		s.shareError(pointer)
	case *time.Time:
		encoded, err := pointer.MarshalBinary()
		s.shareError(&err)
		check(err)
		if broadcast(s.comm, 0, &encoded); s.comm.Rank() > 0 {
			check(pointer.UnmarshalBinary(encoded))
		}
	default:
		check(fmt.Errorf("serial code has changed the global %s on rank 0, and its %v cannot be sent to the other ranks; "+
			"make it a local variable, or change it outside this function", s.name, v.Type()))
	}
}

func (s *sender) sendReference(v reflect.Value) {
	const none, unknown = -1, -2
	header := []int{none, 0} // which target, and its length
	if !v.IsNil() {
		at := referenceOf(v)
		header = []int{unknown, at.length}
		if i, ok := s.known.index[at]; ok {
			header[0] = i
		}
	}
	check(mpi.Bcast(s.comm, header, 0))
	switch {
	case s.comm.Rank() == 0:
	case header[0] == none:
		v.SetZero()
	case header[0] != unknown:
		v.Set(s.known.list[header[0]])
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
	default:
		v.Set(reflect.MakeSlice(v.Type(), header[1], header[1]))
	}
	if header[0] == unknown {
		target := copyOf(v)
		s.known.add(target)
		s.send(appendTarget(nil, target), true)
	}
}
