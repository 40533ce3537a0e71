package spmd

import (
	"fmt"
	"reflect"
	"time"
	"unsafe"

	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// The caller may have other names for the memory that a variable reaches. So a changed variable is not sent as one
// value. Each rank lists its cells beforehand, gets the new contents of each, and points a pointer or slice that rank 0
// has moved at its own counterpart of the new target.

type cellKind int

const (
	valueCell cellKind = iota // is sent as it is
	stringCell
	elementsCell  // is a slice that stands for its elements, which have no pointers
	referenceCell // is a pointer or a slice
	opaqueCell    // is left alone, or goes to sendOpaque if it has changed
)

// A cell is a part of a variable, or of what it reaches, that is sent whole.
type cell struct {
	kind   cellKind
	value  reflect.Value
	before uint64 // the fingerprint of an opaque cell
	fresh  bool   // it is in memory that the other ranks have just made
}

// appendCells appends those of an addressable value, without following its references.
func appendCells(cells []cell, v reflect.Value) []cell {
	switch t := v.Type(); {
	case !hasPointers(t):
		return append(cells, cell{kind: valueCell, value: v})
	case t.Kind() == reflect.String:
		return append(cells, cell{kind: stringCell, value: v})
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Pointer && (!hasPointers(t.Elem()) || !belongsToLibrary(t.Elem())):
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
	return append(cells, cell{kind: opaqueCell, value: v, before: fingerprintOf(v)})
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

// find returns the number of a reference's target. A nil list has none.
func (t *targets) find(v reflect.Value) (i int, ok bool) {
	if t != nil {
		i, ok = t.index[referenceOf(v)]
	}
	return i, ok
}

func (t *targets) add(target reflect.Value) {
	if t.index == nil {
		t.index = map[reference]int{}
	}
	t.index[referenceOf(target)] = len(t.list)
	t.list = append(t.list, target)
}

// A snapshot is the cells and targets that a variable reached at one time.
type snapshot struct {
	cells   []cell
	own     int // how many of the cells are in the variable itself
	targets targets
	shape   int // equal on ranks whose cells and targets correspond
}

func snapshotOf(v reflect.Value) *snapshot {
	s := &snapshot{cells: appendCells(nil, v)}
	s.own = len(s.cells)
	for i := 0; i < len(s.cells); i++ {
		c := s.cells[i]
		if c.kind != referenceCell || c.value.IsNil() {
			continue
		}
		if _, seen := s.targets.find(c.value); !seen {
			target := copyOf(c.value)
			s.targets.add(target)
			s.cells = appendTarget(s.cells, target)
			s.shape = (s.shape*1_000_003+i+1)*1_000_003 + referenceOf(target).length
		}
	}
	return s
}

// A sender gives all ranks the cells of root.
type sender struct {
	*Rank
	root  int
	known *targets // if nil, references are not matched up, and keep their memory where it fits
	name  string   // of the variable being sent
}

// send is collective.
func (s *sender) send(cells []cell) {
	for _, c := range cells {
		switch v := c.value; c.kind {
		case valueCell:
			s.sendMemory(v.Addr().UnsafePointer(), v.Type().Size())
		case elementsCell:
			s.sendMemory(v.UnsafePointer(), uintptr(v.Len())*v.Type().Elem().Size())
		case stringCell:
			text := []byte(v.String())
			broadcast(s.Rank, s.root, &text)
			v.SetString(string(text))
		case referenceCell:
			s.sendReference(v)
		case opaqueCell:
			changed := c.fresh && !v.IsZero() || fingerprintOf(v) != c.before
			broadcast(s.Rank, s.root, &changed)
			if changed {
				s.sendOpaque(v)
			}
		}
	}
}

func (s *sender) sendMemory(p unsafe.Pointer, size uintptr) {
	runtime.Check(mpi.Bcast(s.comm, unsafe.Slice((*byte)(p), size), s.root))
}

// sendOpaque sends an error or a time, and fails for anything else.
func (s *sender) sendOpaque(v reflect.Value) {
	switch pointer := v.Addr().Interface().(type) {
	case *error:
		s.shareError(pointer)
	case *time.Time:
		encoded, err := pointer.MarshalBinary()
		s.shareError(&err)
		runtime.Check(err)
		broadcast(s.Rank, 0, &encoded)
		if s.comm.Rank() > 0 {
			runtime.Check(pointer.UnmarshalBinary(encoded))
		}
	default:
		runtime.Check(fmt.Errorf("serial code has changed the global %s on rank 0, and its %v cannot be sent to the other ranks; "+
			"make it a local variable, or change it outside this function", s.name, v.Type()))
	}
}

// sendReference sends a pointer or a slice, and its target unless the ranks already have counterparts of that.
func (s *sender) sendReference(v reflect.Value) {
	const none, unknown = -1, -2
	header := struct{ target, length int }{target: none}
	if !v.IsNil() {
		header.target, header.length = unknown, referenceOf(v).length
		if i, ok := s.known.find(v); ok {
			header.target = i
		}
	}
	broadcast(s.Rank, s.root, &header)
	switch {
	case s.comm.Rank() == s.root:
	case header.target == none:
		v.SetZero()
	case header.target != unknown:
		v.Set(s.known.list[header.target])
	case s.known == nil && !v.IsNil() && referenceOf(v).length == header.length:
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
	default:
		v.Set(reflect.MakeSlice(v.Type(), header.length, header.length))
	}
	if header.target != unknown {
		return
	}
	target := copyOf(v)
	if s.known != nil {
		s.known.add(target)
	}
	cells := appendTarget(nil, target)
	for i := range cells {
		cells[i].fresh = true
	}
	s.send(cells)
}
