// Package ffi is the cgo layer: it loads shared objects and calls into them.
//
// It makes the program export its C symbols, so that those objects find the guards
// on starting and ending MPI.
package ffi

/*
#cgo pkg-config: libffi
#cgo LDFLAGS: -ldl -lm -rdynamic
#include <dlfcn.h>
#include <stdlib.h>
#include "native.h"
*/
import "C"

import (
	"errors"
	"strings"
	"unsafe"

	"github.com/trine-hpc/trine/internal/native/stack"
)

// A Handle is a loaded shared object. Handles of the same object are equal.
type Handle struct{ pointer unsafe.Pointer }

// A Function is the address of native code.
type Function uintptr

// Open loads a shared object for good. It binds all its symbols at once, and
// shows none of them to other objects.
func Open(path string) (h Handle, err error) {
	err = stack.Load(func() (err error) {
		h, err = open(path, C.RTLD_LOCAL)
		return err
	})
	return h, err
}

// OpenGlobal shows an object's symbols to all that are loaded later. Like the
// loader, it prefers an object already loaded under that name to the one at path.
func OpenGlobal(name, path string) error {
	if _, err := open(name, C.RTLD_GLOBAL|C.RTLD_NOLOAD); err == nil {
		return nil
	}
	_, err := open(path, C.RTLD_GLOBAL)
	return err
}

func open(path string, mode C.int) (Handle, error) {
	cpath := C.CString(path)
	defer C.free(unsafe.Pointer(cpath))
	var reason *C.char
	handle := C.trine_native_open(cpath, mode, &reason)
	if handle == nil {
		defer C.free(unsafe.Pointer(reason))
		return Handle{}, errors.New(strings.TrimPrefix(C.GoString(reason), path+": "))
	}
	return Handle{handle}, nil
}

// Function finds code, but not data, in the object or its dependencies.
func (h Handle) Function(symbol string) (f Function, found bool) {
	if strings.ContainsRune(symbol, 0) {
		return 0, false
	}
	csymbol := C.CString(symbol)
	defer C.free(unsafe.Pointer(csymbol))
	address := C.trine_native_function(h.pointer, csymbol)
	return Function(address), address != nil
}

// Data returns the address of a variable in the object or its dependencies, or nil.
func (h Handle) Data(symbol string) unsafe.Pointer {
	csymbol := C.CString(symbol)
	defer C.free(unsafe.Pointer(csymbol))
	return C.dlsym(h.pointer, csymbol)
}

// Object returns the path of the shared object that holds f.
func (f Function) Object() string { return C.GoString(C.trine_native_object(C.uintptr_t(f))) }
