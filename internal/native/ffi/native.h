#ifndef TRINE_NATIVE_H
#define TRINE_NATIVE_H

#include <ffi.h>
#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || __SIZEOF_POINTER__ != 8
#error "Trine calls native code on 64-bit little-endian processors only"
#endif

enum { TRINE_NATIVE_MAX_ARGS = 256 };

enum {
	TRINE_NATIVE_VOID,
	TRINE_NATIVE_BYTE,
	TRINE_NATIVE_INT32,
	TRINE_NATIVE_INT64,
	TRINE_NATIVE_FLOAT32,
	TRINE_NATIVE_FLOAT64,
	TRINE_NATIVE_COMPLEX64,
	TRINE_NATIVE_COMPLEX128
};

typedef struct {
	uint64_t result[2];
	uint64_t values[TRINE_NATIVE_MAX_ARGS][2];
	uint8_t types[TRINE_NATIVE_MAX_ARGS];
	void (*flush_fortran)(int32_t *unit);

	/* libffi's description of the last call that needed one. */
	ffi_cif cif;
	ffi_type *ffi_types[TRINE_NATIVE_MAX_ARGS];
	void *ffi_values[TRINE_NATIVE_MAX_ARGS];
} trine_native_frame;

trine_native_frame *trine_native_new_frame(void *handle);
/* The addresses are integers to spare each call cgo's pointer checks. */
void trine_native_call(uintptr_t frame, uintptr_t stack, uintptr_t code, int count, int result, int has_floats);

/* Returns code that runs a Go handler, or NULL. handle is the object that calls it. VOID in types is an address. */
void *trine_native_new_callback(void *handle, uintptr_t handler, const uint8_t *types, int count, int result);
uint32_t trine_native_thread(void);

#endif
