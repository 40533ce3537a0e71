package spmd

import (
	"hash/maphash"
	"reflect"
	"runtime/debug"
	"strings"
	"sync"
	"time"
	"unsafe"
)

var fingerprintSeed = maphash.MakeSeed()

// fingerprintOf tells whether a variable, or anything that it reaches, has changed within one process.
func fingerprintOf(v reflect.Value) uint64 {
	return mix(hashMemory(v.Addr().UnsafePointer(), v.Type().Size()), hashReached(v))
}

func hashMemory(p unsafe.Pointer, size uintptr) uint64 {
	return maphash.Bytes(fingerprintSeed, unsafe.Slice((*byte)(p), size))
}

func mix(x, y uint64) uint64 { return maphash.Comparable(fingerprintSeed, [2]uint64{x, y}) }

// A hasher adds up the hashes of all memory that it reaches, so that neither cycles nor the order of a map matter.
type hasher struct {
	seen    map[reference]bool
	pending []reflect.Value
}

type reference struct {
	to     unsafe.Pointer
	typ    reflect.Type
	length int
}

func referenceOf(v reflect.Value) reference {
	at := reference{to: v.UnsafePointer(), typ: v.Type()}
	if v.Kind() == reflect.Slice {
		at.length = v.Len()
	}
	return at
}

func hashReached(v reflect.Value) uint64 {
	w := &hasher{seen: map[reference]bool{}}
	sum := w.hash(v)
	for len(w.pending) > 0 {
		next := w.pending[len(w.pending)-1]
		w.pending = w.pending[:len(w.pending)-1]
		sum += mix(uint64(next.Pointer()), w.hashTarget(next))
	}
	return sum
}

// hash returns that of a value itself, and records what it refers to.
func (w *hasher) hash(v reflect.Value) (sum uint64) {
	if !v.CanAddr() {
		v = copyOf(v)
	}
	switch kind := v.Kind(); {
	case !hasPointers(v.Type()), v.Type() == reflect.TypeFor[time.Time]():
		return hashMemory(v.Addr().UnsafePointer(), v.Type().Size())
	case kind == reflect.String:
		return maphash.String(fingerprintSeed, v.String())
	case kind == reflect.Struct && !belongsToLibrary(v.Type()):
		for i := range v.NumField() {
			sum = mix(sum, w.hash(field(v, i)))
		}
	case kind == reflect.Array:
		return w.hashTarget(v)
	case kind == reflect.Interface && !v.IsNil():
		return mix(1, w.hash(v.Elem()))
	case (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map) && !v.IsNil():
		at := referenceOf(v)
		if !w.seen[at] {
			w.seen[at], w.pending = true, append(w.pending, v)
		}
		return mix(uint64(v.Pointer()), uint64(at.length))
	}
	return sum
}

// hashTarget is hash for what a pointer points to, or for the elements of a container.
func (w *hasher) hashTarget(v reflect.Value) (sum uint64) {
	switch {
	case v.Kind() == reflect.Pointer:
		return w.hash(v.Elem())
	case v.Kind() == reflect.Map:
		for key, value := range v.Seq2() {
			sum += mix(w.hash(key), w.hash(value))
		}
	case !hasPointers(v.Type().Elem()):
		return hashMemory(v.UnsafePointer(), uintptr(v.Len())*v.Type().Elem().Size())
	default:
		for i := range v.Len() {
			sum = mix(sum, w.hash(v.Index(i)))
		}
	}
	return sum
}

var mainModule = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Path
	}
	return ""
})

// belongsToLibrary reports whether a type is the standard library's or Trine's, and holds more than data.
// Files, teams and the like are each rank's own.
func belongsToLibrary(t reflect.Type) bool {
	first, _, _ := strings.Cut(t.PkgPath(), "/")
	if t.PkgPath() == "math/big" || first == "image" || first == "container" {
		return false
	}
	own, _, _ := strings.Cut(mainModule(), "/")
	standard := !strings.Contains(first, ".") && first != "" && first != "main" && first != own && first != "command-line-arguments"
	return standard || strings.HasPrefix(t.PkgPath(), "github.com/trine-hpc/trine/")
}
