#define _GNU_SOURCE
#include <dlfcn.h>
#include <fenv.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>

#include "../stack/stack.h"
#include "native.h"
#include "private.h"

__thread femode_t trine_native_go_modes;
__thread int trine_native_called_from_go;

trine_native_frame *trine_native_new_frame(void *handle) {
	trine_native_frame *f = calloc(1, sizeof *f);
	if (!f)
		return NULL;
	for (int i = 0; i < TRINE_NATIVE_MAX_ARGS; i++)
		f->ffi_values[i] = f->values[i];
	f->flush_fortran = dlsym(handle, "_gfortran_flush_i4");
	return f;
}

/* Integers and addresses each fill one register or stack slot, and the caller
   pops the stack. So one prototype serves every routine that takes only those,
   at a fraction of libffi's cost. */
enum { DIRECT_ARGS = 32 };
#define EIGHT(X, i) X(i), X(i + 1), X(i + 2), X(i + 3), X(i + 4), X(i + 5), X(i + 6), X(i + 7)
#define ALL(X) EIGHT(X, 0), EIGHT(X, 8), EIGHT(X, 16), EIGHT(X, 24)
#define PARAMETER(i) uint64_t
#define ARGUMENT(i) f->values[i][0]
#define CALL_RETURNING(T)                                           \
	do {                                                        \
		T value = ((T(*)(ALL(PARAMETER)))function)(ALL(ARGUMENT)); \
		memcpy(f->result, &value, sizeof value);            \
	} while (0)

static void call_directly(trine_native_frame *f, void *function, int result) {
	switch (result) {
	case TRINE_NATIVE_FLOAT32: CALL_RETURNING(float); break;
	case TRINE_NATIVE_FLOAT64: CALL_RETURNING(double); break;
	case TRINE_NATIVE_COMPLEX64: CALL_RETURNING(float _Complex); break;
	case TRINE_NATIVE_COMPLEX128: CALL_RETURNING(double _Complex); break;
	default: CALL_RETURNING(uint64_t);
	}
}

ffi_type *const trine_native_ffi_type[] = {
	[TRINE_NATIVE_VOID] = &ffi_type_void,
	[TRINE_NATIVE_BYTE] = &ffi_type_uint8,
	[TRINE_NATIVE_INT32] = &ffi_type_sint32,
	[TRINE_NATIVE_INT64] = &ffi_type_sint64,
	[TRINE_NATIVE_FLOAT32] = &ffi_type_float,
	[TRINE_NATIVE_FLOAT64] = &ffi_type_double,
	[TRINE_NATIVE_COMPLEX64] = &ffi_type_complex_float,
	[TRINE_NATIVE_COMPLEX128] = &ffi_type_complex_double,
};

static void call_through_ffi(trine_native_frame *f, void *function, int count, int result) {
	int prepared = f->cif.nargs == (unsigned)count && f->cif.rtype == trine_native_ffi_type[result];
	for (int i = 0; i < count; i++) {
		prepared &= f->ffi_types[i] == trine_native_ffi_type[f->types[i]];
		f->ffi_types[i] = trine_native_ffi_type[f->types[i]];
	}
	/* This fails only for an unknown ABI or a malformed struct type. */
	if (!prepared)
		ffi_prep_cif(&f->cif, FFI_DEFAULT_ABI, count, trine_native_ffi_type[result], f->ffi_types);
	ffi_call(&f->cif, FFI_FN(function), f->result, f->ffi_values);
}

typedef struct {
	trine_native_frame *frame;
	void *function;
	int count, result, has_floats;
} call;

static void make_call(void *data) {
	call *c = data;
	if (c->has_floats || c->count > DIRECT_ARGS)
		call_through_ffi(c->frame, c->function, c->count, c->result);
	else
		call_directly(c->frame, c->function, c->result);
}

void trine_native_call(uintptr_t frame, uintptr_t stack, uintptr_t code, int count, int result, int has_floats) {
	trine_native_frame *f = (trine_native_frame *)frame;

	/* Only the modes matter to Go, and they are far cheaper to save than fenv_t. */
	femode_t before = {0}, after = {0};
	fegetmode(&before);
	trine_native_go_modes = before;
	trine_native_called_from_go = 1;

	trine_stack_run((trine_stack *)stack, make_call, &(call){f, (void *)code, count, result, has_floats});

	fegetmode(&after);
	if (memcmp(&before, &after, sizeof before) != 0)
		fesetmode(&before);

	/* Go exits without running C's exit handlers. Fortran goes first because
	   it flushes stdout before each write: what C still holds came later. */
	if (f->flush_fortran)
		f->flush_fortran(NULL);
	if (__fpending(stdout))
		fflush(stdout);
}
