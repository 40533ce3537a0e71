package elastic

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/trine-hpc/trine/internal/core/list"
)

// checkState refuses a type of which a copy would lose something. Gob would drop
// unexported fields and the sign of zero without a word, hence the codec below.
func checkState(t reflect.Type) error {
	if t.Kind() != reflect.Struct {
		return fmt.Errorf("the state must be a struct, not %v", t)
	}
	return checkType("state", t, map[reflect.Type]bool{})
}

func checkType(path string, t reflect.Type, seen map[reflect.Type]bool) error {
	if seen[t] || isScalar(t) || t.Kind() == reflect.String || kinds[t.String()] != nil || list.ElementOf(t) != nil {
		return nil
	}
	seen[t] = true
	switch kind := t.Kind(); {
	case kind == reflect.Slice, kind == reflect.Array, kind == reflect.Map && t.Key().Kind() == reflect.String:
		return checkType(path+"[]", t.Elem(), seen)
	case kind == reflect.Struct:
		for i := range t.NumField() {
			if err := checkType(path+"."+t.Field(i).Name, t.Field(i).Type, seen); err != nil {
				return err
			}
		}
		return nil
	}
	return fmt.Errorf("%s has type %v, which cannot go to another process; a state holds *runtime.Array, *runtime.Template, *particles.List, "+
		"numbers, bools and strings, in structs, slices and maps with string keys", path, t)
}

func isScalar(t reflect.Type) bool {
	return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Complex128 && t.Kind() != reflect.Uintptr
}

// fieldOf returns a field that can be read and set, exported or not.
func fieldOf(v reflect.Value, i int) reflect.Value {
	return reflect.NewAt(v.Field(i).Type(), v.Field(i).Addr().UnsafePointer()).Elem()
}

// memoryOf returns the bytes of a scalar, or of the elements of a slice of scalars.
func memoryOf(v reflect.Value) []byte {
	if v.Kind() == reflect.Slice {
		return unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*int(v.Type().Elem().Size()))
	}
	return unsafe.Slice((*byte)(v.Addr().UnsafePointer()), v.Type().Size())
}

// An encoder turns equal values into equal bytes. A length, or the number of an
// array, is 0 for nil.
type encoder struct {
	bytes  []byte
	number func(array reflect.Value) int
}

func (e *encoder) count(n int) { e.bytes = binary.AppendUvarint(e.bytes, uint64(n)) }

func (e *encoder) text(s string) {
	e.count(len(s))
	e.bytes = append(e.bytes, s...)
}

func (e *encoder) encode(v reflect.Value) {
	switch kind := v.Kind(); {
	case isScalar(v.Type()):
		e.bytes = append(e.bytes, memoryOf(v)...)
	case kind == reflect.String:
		e.text(v.String())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			e.encode(fieldOf(v, i))
		}
	case kind == reflect.Array:
		eachElement(v, e.encode)
	case v.IsNil():
		e.count(0)
	case kind == reflect.Pointer:
		e.count(e.number(v))
	case kind == reflect.Map:
		e.count(1 + v.Len())
		keys, value := v.MapKeys(), reflect.New(v.Type().Elem()).Elem()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			e.text(key.String())
			value.Set(v.MapIndex(key))
			e.encode(value)
		}
	case isScalar(v.Type().Elem()):
		e.count(1 + v.Len())
		e.bytes = append(e.bytes, memoryOf(v)...)
	default:
		e.count(1 + v.Len())
		eachElement(v, e.encode)
	}
}

func eachElement(v reflect.Value, do func(reflect.Value)) {
	for i := range v.Len() {
		do(v.Index(i))
	}
}

// A decoder fills zero values from an encoder's bytes.
type decoder struct {
	bytes []byte
	array func(number int, pointer reflect.Type) reflect.Value
}

func (d *decoder) count() int {
	n, size := binary.Uvarint(d.bytes)
	d.bytes = d.bytes[size:]
	return int(n)
}

func (d *decoder) fill(memory []byte) []byte {
	d.bytes = d.bytes[copy(memory, d.bytes):]
	return memory
}

func (d *decoder) decode(v reflect.Value) {
	switch kind := v.Kind(); {
	case isScalar(v.Type()):
		d.fill(memoryOf(v))
	case kind == reflect.String:
		v.SetString(string(d.fill(make([]byte, d.count()))))
	case kind == reflect.Struct:
		for i := range v.NumField() {
			d.decode(fieldOf(v, i))
		}
	case kind == reflect.Array:
		eachElement(v, d.decode)
	default:
		d.reference(v, d.count())
	}
}

func (d *decoder) reference(v reflect.Value, n int) {
	switch t := v.Type(); {
	case n == 0:
	case t.Kind() == reflect.Pointer:
		v.Set(d.array(n, t))
	case t.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(t))
		for range n - 1 {
			key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			d.decode(key)
			d.decode(value)
			v.SetMapIndex(key, value)
		}
	default:
		v.Set(reflect.MakeSlice(t, n-1, n-1))
		if isScalar(t.Elem()) {
			d.fill(memoryOf(v))
		} else {
			eachElement(v, d.decode)
		}
	}
}
