package ffi

// #include "native.h"
import "C"

import (
	"errors"
	"runtime/cgo"
	"unsafe"

	"github.com/trine-hpc/trine/internal/native/dl"
)

// Address is the Type of a callback's argument that is passed by reference.
const Address Type = C.TRINE_NATIVE_VOID

// Addresses are those of the data of each of a callback's arguments, and then that
// of its result, which is a zero [Cell] on entry.
type Addresses = *[MaxArgs + 1]unsafe.Pointer

// A Handler runs one call from native code to Go. Alone says that Go made the call that led here, on
// this thread, and that no parallel region is open. Only then may a panic discard the native frames.
type Handler func(args Addresses, thread uint32, alone bool)

// NewCallback returns code for h to call, which runs handler. It takes at most [MaxArgs] params, and is never freed.
func NewCallback(h dl.Handle, params []Type, result Type, handler Handler) (Function, error) {
	// The handle only keeps the handler alive. Its address is quicker to follow, and the heap does not move.
	kept := cgo.NewHandle(&handler)
	code := C.trine_native_new_callback(h.Pointer(), C.uintptr_t(uintptr(unsafe.Pointer(&handler))),
		(*C.uint8_t)(unsafe.SliceData(params)), C.int(len(params)), C.int(result))
	if code == nil {
		kept.Delete()
		return 0, errors.New("libffi got no executable memory for a callback; allow it in the system's security policy, or set LIBFFI_TMPDIR to a directory that does")
	}
	return Function(code), nil
}

// Thread identifies the calling thread, as a [Handler] is told it. It is never 0.
func Thread() uint32 { return uint32(C.trine_native_thread()) }

//export trine_native_handle
func trine_native_handle(handler, addresses unsafe.Pointer, thread C.uint32_t, alone C.int) {
	(*(*Handler)(handler))(Addresses(addresses), uint32(thread), alone != 0)
}
