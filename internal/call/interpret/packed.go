package interpret

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/hpf"
)

// GoType returns the type of one element of d in Go. For a record it has the fields of the struct that trine bind writes.
func GoType(d *hpf.Arg) reflect.Type {
	if d.Type != hpf.Record {
		return abi.Scalar(d.Type)
	}
	var fields []reflect.StructField
	for i, f := range d.Derived.Fields {
		t := GoType(&f.Arg)
		if f.Dims != nil && f.Derived == nil {
			t = abi.Element(f.Type)
		}
		for _, extent := range slices.Backward(GoExtents(d.Derived, f)) {
			t = reflect.ArrayOf(extent, t)
		}
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", i), Type: t})
	}
	return reflect.StructOf(fields)
}

// GoExtents returns those of a component in the order that its language, and so Go, writes subscripts.
func GoExtents(d *hpf.Derived, f *hpf.Field) []int {
	extents := slices.Clone(f.Declared.Extents)
	if d.InC() {
		slices.Reverse(extents)
	}
	return extents
}

// eachElement visits the elements of a record's components in their packed order.
func eachElement(d *hpf.Derived, record reflect.Value, packed []byte, visit func(*hpf.Arg, reflect.Value, []byte) error) error {
	for i, f := range d.Fields {
		extents, width := f.Declared.Extents, abi.PackedWidth(&f.Arg)
		for position := range f.Count() {
			var index [16]int
			for k, rest := 0, position; k < len(extents); k++ {
				index[k], rest = rest%extents[k], rest/extents[k]
			}
			if d.InC() {
				slices.Reverse(index[:len(extents)])
			}
			element := record.Field(i)
			for _, n := range index[:len(extents)] {
				element = element.Index(n)
			}
			if err := visit(&f.Arg, element, packed[:width]); err != nil {
				return fmt.Errorf("component %s: %w", f.Name, err)
			}
			packed = packed[width:]
		}
	}
	return nil
}

// Pack writes an addressable Go value as one element of d.
func Pack(d *hpf.Arg, v reflect.Value, packed []byte) error {
	switch v.Kind() {
	case reflect.Struct:
		return eachElement(d.Derived, v, packed, Pack)
	case reflect.String:
		if text := v.String(); len(text) > len(packed) {
			if n := len(bytes.TrimRight([]byte(text), " ")); n > len(packed) {
				return fmt.Errorf("it has %d characters, but there is room for %d; shorten it", n, len(packed))
			}
		}
		abi.Pad(packed, v.String())
	case reflect.Int:
		copy(packed, memoryOf(v))
		return call.CheckInteger(int(v.Int()))
	default:
		clear(packed[copy(packed, memoryOf(v)):])
	}
	return nil
}

// Unpack is the reverse of [Pack]. It cannot fail.
func Unpack(d *hpf.Arg, v reflect.Value, packed []byte) error {
	switch v.Kind() {
	case reflect.Struct:
		return eachElement(d.Derived, v, packed, Unpack)
	case reflect.String:
		if d.IsDynamic() && d.Length == 0 && d.Dims == nil { // the routine chose its length, so its blanks are not padding
			v.SetString(string(packed))
		} else {
			v.SetString(trimmed(packed))
		}
	case reflect.Int:
		v.SetInt(int64(*(*int32)(unsafe.Pointer(&packed[0]))))
	case reflect.Bool:
		v.SetBool(slices.Max(packed) != 0)
	default:
		copy(memoryOf(v), packed)
	}
	return nil
}

// trimmed drops trailing blanks, and the zeros of a string that was never set.
func trimmed(text []byte) string { return string(bytes.TrimRight(text, " \x00")) }

func memoryOf(v reflect.Value) []byte {
	return unsafe.Slice((*byte)(v.Addr().UnsafePointer()), v.Type().Size())
}

// Default sets a Go struct to a record's default initialisation. It loads the library.
func Default(library *abi.Library, d *hpf.Derived, record reflect.Value) error {
	l, err := library.Layout(d)
	if err != nil {
		return err
	}
	return Unpack(&hpf.Arg{Derived: d}, record, l.Default())
}
