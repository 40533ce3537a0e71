package abi

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// findComponent locates an integer component that a bound uses: in the packed form of a record, or in an
// object's own memory. It reports false for one that is private, or that is reached through a pointer or an allocatable.
func (r *Routine) findComponent(variable *fsource.Static) (b staticBound, ok bool) {
	arg := r.At(variable.Argument)
	if arg == nil || arg.Derived == nil || arg.Dims != nil || arg.Intent == hpf.Out {
		return b, false
	}
	b = staticBound{Static: variable, within: r.params[arg.Index]}
	for _, step := range variable.Path {
		of := arg.Derived
		if of == nil {
			return b, false
		}
		i := slices.IndexFunc(of.Fields, func(f *hpf.Field) bool { return strings.EqualFold(f.Name, step.Name) })
		if i < 0 && of.Parent != nil && of.Parent.Name == step.Name {
			continue // its components are among the fields
		} else if i < 0 || of.Fields[i].IsDynamic() {
			return b, false
		}
		offset, width, known := r.placeOf(of, i, b.within.Type == hpf.Record)
		element, inside := elementOf(of.Fields[i].Declared, step.Subscripts)
		if !known || !inside {
			return b, false
		}
		arg, b.offset, b.size = &of.Fields[i].Arg, b.offset+offset+element*width, width
	}
	return b, arg.Type == hpf.Int32 || arg.Type == hpf.Int64
}

// placeOf returns where component i of a type starts, and the bytes in each of its elements.
func (r *Routine) placeOf(d *hpf.Derived, i int, packed bool) (offset, width int, known bool) {
	f := d.Fields[i]
	if packed {
		return PackedSize(&hpf.Derived{Fields: d.Fields[:i]}), PackedWidth(&f.Arg), true
	}
	outer, err := r.library.Layout(d)
	if err != nil || d.Abstract {
		return 0, 0, false
	} else if f.Derived == nil {
		return outer.offsets[i], PackedWidth(&f.Arg), true
	}
	inner, err := r.library.Layout(f.Derived)
	if err != nil {
		return 0, 0, false
	}
	return outer.offsets[i], inner.Size, true
}

// elementOf returns the position of an element in a component of fixed shape.
func elementOf(v fsource.Variable, subscripts []int) (position int, inside bool) {
	if len(subscripts) != len(v.Extents) {
		return 0, false
	}
	for k, i := range slices.Backward(subscripts) {
		if i -= v.Lower[k]; i < 0 || i >= v.Extents[k] {
			return 0, false
		}
		position = position*v.Extents[k] + i
	}
	return position, true
}

// component returns the address of the component in this call, or nil if its argument has no value.
func (s staticBound) component(args []Value) unsafe.Pointer {
	switch v := &args[s.within.slot]; {
	case v.Absent || v.Block == nil || len(v.Block.Bytes) == 0:
		return nil
	case s.within.Type == hpf.Record:
		return unsafe.Pointer(&v.Block.Bytes[s.offset])
	case v.Block.Instance(0).Address == 0:
		return nil
	default:
		return unsafe.Add(pointerTo(v.Block.Instance(0).Address), s.offset)
	}
}
