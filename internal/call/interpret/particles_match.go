package interpret

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/core/list"
	"github.com/trine-hpc/trine/internal/hpf"
)

// A match pairs the bytes of a user's struct with those of a record. It is worked out once, since
// [Pack] reflects on every value, which is too slow for millions.
type match struct {
	library    *abi.Library
	goType     reflect.Type
	nativeSize int
	stretches  []stretch
	alike      bool // the two need no conversion
}

// A stretch is bytes that are together on both sides, or one number that has another width in Go.
type stretch struct {
	inGo, native, size int
	kind               reflect.Kind // Int for an INTEGER, Bool for a default LOGICAL, or else 0
	name               string       // of those
}

func newMatch(library *abi.Library, d *hpf.Derived, t reflect.Type) (*match, error) {
	l, err := library.Layout(d)
	if err != nil {
		return nil, err
	}
	m := &match{library: library, goType: t, nativeSize: l.Size}
	if err := m.addRecord(d, t, "", 0, 0); err != nil {
		return nil, fmt.Errorf("%v does not match %v: %w; give it the same fields in the same order, or use the struct that trine bind wrote", t, d, err)
	}
	m.alike = l.Size == int(t.Size()) && !slices.ContainsFunc(m.stretches, func(p stretch) bool { return p.kind != 0 || p.inGo != p.native })
	return m, nil
}

// sameName allows for Fortran's letter case, and for Go's lack of underscores.
func sameName(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, "_", ""), strings.ReplaceAll(b, "_", ""))
}

func (m *match) addRecord(d *hpf.Derived, t reflect.Type, path string, inGo, native int) error {
	l, err := m.library.Layout(d)
	if err != nil {
		return err
	}
	var fields []reflect.StructField
	for i := range t.NumField() {
		if t.Field(i).Name != "_" {
			fields = append(fields, t.Field(i))
		}
	}
	for i, f := range d.Fields {
		if i == len(fields) {
			return fmt.Errorf("it has no field for the component %s%s", path, f.Name)
		} else if !sameName(fields[i].Name, f.Name) {
			return fmt.Errorf("it has the field %s%s in place of the component %s", path, fields[i].Name, f.Name)
		}
		if err := m.addField(d, f, fields[i].Type, path+fields[i].Name, inGo+int(fields[i].Offset), native+l.Offset(i)); err != nil {
			return err
		}
	}
	if len(fields) > len(d.Fields) {
		return fmt.Errorf("its field %s%s is not a component", path, fields[len(d.Fields)].Name)
	}
	return nil
}

func (m *match) addField(d *hpf.Derived, f *hpf.Field, t reflect.Type, path string, inGo, native int) error {
	element, fits, shape := t, true, ""
	var strides []int // in Go
	for _, extent := range GoExtents(d, f) {
		shape += fmt.Sprintf("[%d]", extent)
		if fits = fits && element.Kind() == reflect.Array && element.Len() == extent; fits {
			element = element.Elem()
			strides = append(strides, int(element.Size()))
		}
	}
	want, width := reflect.Struct, abi.PackedWidth(&f.Arg)
	if f.Derived == nil {
		want = abi.Element(f.Type).Kind()
	} else if l, err := m.library.Layout(f.Derived); err == nil { // or else addRecord fails
		width = l.Size
	}
	if isInt := element.Kind() == reflect.Int && (want == reflect.Int32 || want == reflect.Int64); !fits || element.Kind() != want && !isInt {
		return fmt.Errorf("its field %s is %v, but the component is %s, which is %s%v in Go", path, t, f.Spelling(), shape, want)
	}
	if d.InC() {
		slices.Reverse(strides)
	}
	for position := range f.Count() {
		p := stretch{inGo: inGo, native: native + position*width, size: width}
		for k, rest := 0, position; k < len(strides); k++ {
			p.inGo, rest = p.inGo+rest%f.Declared.Extents[k]*strides[k], rest/f.Declared.Extents[k]
		}
		if f.Derived != nil {
			if err := m.addRecord(f.Derived, element, path+".", p.inGo, p.native); err != nil {
				return err
			}
			continue
		} else if width != int(element.Size()) {
			p.kind, p.name = element.Kind(), path
		}
		m.add(p)
	}
	return nil
}

func (m *match) add(p stretch) {
	if n := len(m.stretches); n > 0 {
		if last := &m.stretches[n-1]; last.kind == 0 && p.kind == 0 && last.inGo+last.size == p.inGo && last.native+last.size == p.native {
			last.size += p.size
			return
		}
	}
	m.stretches = append(m.stretches, p)
}

func valueAt[T int | int32 | bool](memory []byte) *T { return (*T)(unsafe.Pointer(&memory[0])) }

// toNative converts n particles into zeros.
func (m *match) toNative(native, data []byte, n int) error {
	for i, size := 0, int(m.goType.Size()); i < n; i++ {
		for _, p := range m.stretches {
			switch to, from := native[i*m.nativeSize+p.native:][:p.size], data[i*size+p.inGo:]; p.kind {
			case reflect.Int:
				if err := call.CheckInteger(*valueAt[int](from)); err != nil {
					return fmt.Errorf("the field %s of a particle: %w", p.name, err)
				}
				*valueAt[int32](to) = int32(*valueAt[int](from))
			case reflect.Bool:
				*valueAt[int32](to) = int32(from[0])
			default:
				copy(to, from)
			}
		}
	}
	return nil
}

// fromNative returns n particles, in new memory.
func (m *match) fromNative(native []byte, n int) []byte {
	size := int(m.goType.Size())
	data := list.Alloc(n * size)
	for i := range n {
		for _, p := range m.stretches {
			switch to, from := data[i*size+p.inGo:], native[i*m.nativeSize+p.native:][:p.size]; p.kind {
			case reflect.Int:
				*valueAt[int](to) = int(*valueAt[int32](from))
			case reflect.Bool:
				*valueAt[bool](to) = *valueAt[int32](from) != 0
			default:
				copy(to, from)
			}
		}
	}
	return data
}
