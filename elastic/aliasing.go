package elastic

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
)

// A span is memory that a field of the state refers to.
type span struct {
	lo, end uintptr
	field   string
}

// A spanList lists the spans of a state.
type spanList struct {
	spans   []span
	entered map[uintptr]bool // so that a value which contains itself is walked once
}

// checkUnshared refuses slices and maps that share memory. Their copies would not, so
// a write to one would silently stop showing in the other.
func checkUnshared(state reflect.Value) error {
	s := spanList{entered: map[uintptr]bool{}}
	for i := range state.NumField() {
		v, name := state.Field(i), state.Type().Field(i).Name
		s.add(name, v.UnsafeAddr(), v.Type().Size())
		s.walk(name, v)
	}
	slices.SortStableFunc(s.spans, func(a, b span) int { return cmp.Compare(a.lo, b.lo) })
	for i := 1; i < len(s.spans); i++ {
		if a, b := s.spans[i-1], s.spans[i]; b.lo < a.end {
			return fmt.Errorf("state.%s shares memory with state.%s, which their copies would not; "+
				"keep one, and derive the other in each call", b.field, a.field)
		}
	}
	return nil
}

func (s *spanList) add(field string, lo, bytes uintptr) {
	if lo != 0 && bytes > 0 {
		s.spans = append(s.spans, span{lo, lo + bytes, field})
	}
}

// enter adds a slice's or map's memory, and reports whether it is new.
func (s *spanList) enter(field string, lo, bytes uintptr) bool {
	if bytes == 0 {
		return false
	}
	s.add(field, lo, bytes)
	known := s.entered[lo]
	s.entered[lo] = true
	return !known
}

func (s *spanList) walk(field string, v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			s.walk(field, v.Field(i))
		}
	case kind == reflect.Map && s.enter(field, v.Pointer(), 1):
		for _, value := range v.Seq2() {
			s.walk(field, value)
		}
	case kind == reflect.Array, kind == reflect.Slice && s.enter(field, v.Pointer(), uintptr(v.Len())*v.Type().Elem().Size()):
		if !isScalar(v.Type().Elem()) {
			eachElement(v, func(element reflect.Value) { s.walk(field, element) })
		}
	}
}
