package spmd

import (
	"reflect"
	"unsafe"

	"github.com/trine-hpc/trine/mpi"
)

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
	broadcast(r.comm, 0, variable)
}

// pointIntoArguments makes a nil slice the same part of an argument as it is on rank 0, if any. Collective.
func (r *Rank) pointIntoArguments(v reflect.Value) {
	var wholes []reflect.Value
	for _, a := range r.arrays {
		wholes = append(wholes, a.slicesOf(v.Type().Elem())...)
	}
	type position struct{ whole, from, length, capacity int }
	var part *position
	for i, whole := range wholes {
		size, offset := v.Type().Elem().Size(), v.Pointer()-whole.Pointer()
		if v.Len() > 0 && offset < uintptr(whole.Len())*size && int(offset/size)+v.Len() <= whole.Len() {
			part = &position{i, int(offset / size), v.Len(), v.Cap()}
		}
	}
	if broadcast(r.comm, 0, &part); part != nil && v.IsNil() {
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
		for _, rows := range append([][][]T{t.rows}, t.planes...) {
			all = append(all, reflect.ValueOf(rows))
		}
	case element == reflect.TypeFor[[][]T]():
		all = append(all, reflect.ValueOf(t.planes))
	}
	return all
}

func broadcast[T any](c *mpi.Comm, root int, variable *T) {
	broadcastValue(c, root, reflect.ValueOf(variable).Elem())
}

func broadcastValue(c *mpi.Comm, root int, v reflect.Value) {
	length := func(n int, isNil bool) int {
		header := []int{n}
		if isNil {
			header[0] = -1
		}
		check(mpi.Bcast(c, header, root))
		return header[0]
	}
	if !hasPointers(v.Type()) {
		check(mpi.Bcast(c, unsafe.Slice((*byte)(v.Addr().UnsafePointer()), v.Type().Size()), root))
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			broadcastValue(c, root, field(v, i))
		}
	case reflect.Array:
		for i := range v.Len() {
			broadcastValue(c, root, v.Index(i))
		}
	case reflect.String:
		text := []byte(v.String())
		broadcast(c, root, &text)
		v.SetString(string(text))
	case reflect.Pointer:
		if length(0, v.IsNil()) < 0 {
			v.SetZero()
			return
		}
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		broadcastValue(c, root, v.Elem())
	case reflect.Slice:
		n := length(v.Len(), v.IsNil())
		if n < 0 {
			v.SetZero()
			return
		}
		if v.IsNil() || v.Len() != n {
			v.Set(reflect.MakeSlice(v.Type(), n, n))
		}
		if !hasPointers(v.Type().Elem()) {
			broadcastElements(c, root, v)
			return
		}
		for i := range n {
			broadcastValue(c, root, v.Index(i))
		}
	}
}

// broadcastElements sends those of a slice, which have no pointers.
func broadcastElements(c *mpi.Comm, root int, v reflect.Value) {
	check(mpi.Bcast(c, unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*int(v.Type().Elem().Size())), root))
}

// copyOf returns an addressable value that later assignments to v leave alone.
func copyOf(v reflect.Value) reflect.Value {
	held := reflect.New(v.Type()).Elem()
	held.Set(v)
	return held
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
