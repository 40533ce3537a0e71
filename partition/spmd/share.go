package spmd

import "reflect"

// Share gives all ranks the value that a variable has on rank 0. That is an error, or is made of
// numbers, strings, arrays, structs, slices and pointers. Slices of the right length keep their memory,
// and a part of an argument becomes the same part on all ranks.
//
// Collective.
func Share[T any](r *Rank, variable *T) {
	if err, ok := any(variable).(*error); ok {
		r.shareError(err)
		return
	}
	if v := reflect.ValueOf(variable).Elem(); v.Kind() == reflect.Slice {
		r.pointIntoArguments(v)
	}
	broadcast(r, 0, variable)
}

// pointIntoArguments makes a nil slice the same part of an argument as it is on rank 0, if it is one there. Collective.
func (r *Rank) pointIntoArguments(v reflect.Value) {
	var wholes []reflect.Value
	for _, a := range r.arrays {
		wholes = append(wholes, a.slicesOf(v.Type().Elem())...)
	}
	type position = struct{ whole, from, length, capacity int }
	var part *position
	for i, whole := range wholes {
		size, offset := v.Type().Elem().Size(), v.Pointer()-whole.Pointer()
		if v.Len() > 0 && offset < uintptr(whole.Len())*size && int(offset/size)+v.Len() <= whole.Len() {
			part = &position{i, int(offset / size), v.Len(), v.Cap()}
		}
	}
	broadcast(r, 0, &part)
	if part != nil && v.IsNil() {
		whole := wholes[part.whole]
		v.Set(whole.Slice3(part.from, part.from+part.length, min(part.from+part.capacity, whole.Cap())))
	}
}

// slicesOf returns the caller's slices, at any level, that have elements of a type.
func (a *state[T]) slicesOf(element reflect.Type) (all []reflect.Value) {
	switch t := a.original; {
	case t == nil:
	case element == reflect.TypeFor[T]():
		for _, line := range t.lines() {
			all = append(all, reflect.ValueOf(line))
		}
	case element == reflect.TypeFor[[]T]():
		for _, rows := range t.planes {
			all = append(all, reflect.ValueOf(rows))
		}
	case element == reflect.TypeFor[[][]T]():
		all = append(all, reflect.ValueOf(t.planes))
	}
	return all
}

// broadcast gives all ranks the value that a variable has on root. Pointers, and slices of the right length, keep their memory.
func broadcast[T any](r *Rank, root int, variable *T) {
	s := &sender{Rank: r, root: root}
	s.send(appendCells(nil, reflect.ValueOf(variable).Elem()))
}

// copyOf returns an addressable value that later assignments to v leave alone.
func copyOf(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}

// field returns a field of an addressable struct, even one that is not exported.
func field(v reflect.Value, i int) reflect.Value {
	return reflect.NewAt(v.Field(i).Type(), v.Field(i).Addr().UnsafePointer()).Elem()
}

func hasPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return hasPointers(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if hasPointers(t.Field(i).Type) {
				return true
			}
		}
		return false
	case reflect.Chan, reflect.Func, reflect.Interface, reflect.Map, reflect.Pointer, reflect.Slice, reflect.String, reflect.UnsafePointer:
		return true
	}
	return false
}
