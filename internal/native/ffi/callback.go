package ffi

// #include "native.h"
import "C"

import (
	"errors"
	"runtime/cgo"
	"unsafe"

	"github.com/trine-hpc/trine/internal/native/dl"
)

// An Invocation is one call from native code to Go.
type Invocation struct {
	Args   []unsafe.Pointer // the address of each argument
	Result *Cell            // zero on entry; an integer must fill the first word
	Thread uintptr
	// Alone says that Go made the call that led here, on this thread, and that no
	// parallel region is open. Only then may a panic discard the native frames.
	Alone bool
}

// NewCallback returns code for h to call, which runs handler. It is never freed.
func NewCallback(h dl.Handle, params []Type, result Type, handler func(Invocation)) (Function, error) {
	id := cgo.NewHandle(handler)
	code := C.trine_native_new_callback(h.Pointer(), C.uintptr_t(id), (*C.uint8_t)(unsafe.SliceData(params)), C.int(len(params)), C.int(result))
	if code == nil {
		id.Delete()
		return 0, errors.New("libffi got no executable memory for a callback; allow it in the system's security policy, or set LIBFFI_TMPDIR to a directory that does")
	}
	return Function(code), nil
}

// Thread identifies the calling thread, as in an [Invocation].
func Thread() uintptr { return uintptr(C.trine_native_thread()) }

//export trine_native_handle
func trine_native_handle(id C.uintptr_t, args *unsafe.Pointer, count C.int, result *C.uint64_t, thread C.uintptr_t, alone C.int) {
	handler := cgo.Handle(id).Value().(func(Invocation))
	handler(Invocation{unsafe.Slice(args, count), (*Cell)(unsafe.Pointer(result)), uintptr(thread), alone != 0})
}
