// Package raw treats slices of pointer-free elements as memory.
package raw

import (
	"reflect"
	"unsafe"
)

// Size returns the bytes in one T.
func Size[T any]() int { return int(unsafe.Sizeof(*new(T))) }

// Cast returns the same memory as elements of another type.
func Cast[To, From any](s []From) []To {
	if len(s) == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(&s[0])), cap(s)*Size[From]()/Size[To]())[:len(s)*Size[From]()/Size[To]()]
}

// Overlap reports whether two slices have memory in common.
func Overlap[T any](a, b []T) bool {
	if len(a) == 0 || len(b) == 0 {
		return false
	}
	address := func(p *T) uintptr { return uintptr(unsafe.Pointer(p)) }
	return address(&a[0]) <= address(&b[len(b)-1]) && address(&b[0]) <= address(&a[len(a)-1])
}

// Name returns T's name, such as "float64".
func Name[T any]() string { return reflect.TypeFor[T]().String() }
