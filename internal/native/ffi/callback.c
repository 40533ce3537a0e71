#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "_cgo_export.h"
#include "private.h"

typedef struct {
	uintptr_t handler;
	int (*parallel_level)(void);
	ffi_cif cif;
	ffi_type *types[];
} callback;

uintptr_t trine_native_thread(void) { return (uintptr_t)pthread_self(); }

static void enter(ffi_cif *cif, void *result, void **args, void *data) {
	callback *c = data;
	int alone = trine_native_called_from_go && !(c->parallel_level && c->parallel_level());

	/* Go needs its own modes, and keeps them if a panic never comes back here. */
	femode_t modes;
	fegetmode(&modes);
	fesetmode(trine_native_called_from_go ? &trine_native_go_modes : FE_DFL_MODE);
	uint64_t value[2] = {0};
	trine_native_handle(c->handler, args, cif->nargs, value, trine_native_thread(), alone);
	fesetmode(&modes);

	if (cif->rtype != &ffi_type_void) {
		int widened = cif->rtype != &ffi_type_float && cif->rtype->size < sizeof(ffi_arg);
		memcpy(result, value, widened ? sizeof(ffi_arg) : cif->rtype->size);
	}
}

void *trine_native_new_callback(void *handle, uintptr_t handler, const uint8_t *types, int count, int result) {
	void *code;
	callback *c = malloc(sizeof *c + count * sizeof c->types[0]);
	ffi_closure *closure = ffi_closure_alloc(sizeof *closure, &code);
	if (c && closure) {
		c->handler = handler;
		c->parallel_level = dlsym(handle, "omp_get_level");
		for (int i = 0; i < count; i++)
			c->types[i] = trine_native_ffi_type[types[i]];
		if (ffi_prep_cif(&c->cif, FFI_DEFAULT_ABI, count, trine_native_ffi_type[result], c->types) == FFI_OK &&
		    ffi_prep_closure_loc(closure, &c->cif, enter, c, code) == FFI_OK)
			return code;
	}
	if (closure)
		ffi_closure_free(closure);
	free(c);
	return NULL;
}
