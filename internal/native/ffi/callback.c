#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "_cgo_export.h"
#include "private.h"

typedef struct {
	void *handler;
	int (*parallel_level)(void);
	int count, result, has_values;
	uint8_t params[TRINE_NATIVE_MAX_ARGS];
	ffi_cif cif;
	ffi_type *types[];
} callback;

uint32_t trine_native_thread(void) {
	static _Atomic uint32_t last;
	static __thread uint32_t id;
	while (!id)
		id = ++last;
	return id;
}

/* Reading the modes is far cheaper than setting them, and few routines change them. */
#ifdef __x86_64__
static inline int has_modes(const femode_t *modes) {
	enum { EXCEPTION_FLAGS = 0x3f }; /* Go has no use for the x87 unit */
	return !((__builtin_ia32_stmxcsr() ^ modes->__mxcsr) & ~EXCEPTION_FLAGS);
}
#else
static inline int has_modes(const femode_t *modes) {
	femode_t now = {0};
	fegetmode(&now);
	return memcmp(&now, modes, sizeof now) == 0;
}
#endif

/* addresses has room for that of the result, after those of the arguments. */
static inline void enter(callback *c, void **addresses, uint64_t result[2]) {
	int from_go = trine_native_called_from_go;
	int alone = from_go && !(c->parallel_level && c->parallel_level());
	addresses[c->count] = result;

	/* Go needs its own modes, and keeps them if a panic never comes back here. */
	femode_t modes;
	int changed = !from_go || !has_modes(&trine_native_go_modes);
	if (changed) {
		fegetmode(&modes);
		fesetmode(from_go ? &trine_native_go_modes : FE_DFL_MODE);
	}
	trine_native_handle(c->handler, addresses, trine_native_thread(), alone);
	if (changed)
		fesetmode(&modes);
}

/* Integers and addresses take one set of registers and then the stack, and reals another set. So one
   prototype serves nearly all callbacks, at a fraction of the cost of a libffi closure. Each needs an
   address of its own, and there is a fixed number of those. */
enum { WORDS = 14, REALS = 4, ENTRIES = 64 };
static callback *direct[ENTRIES];

static __attribute__((noinline)) uint64_t enter_directly(callback *c, void **words, double *reals) {
	void *addresses[WORDS + REALS + 1];
	for (int i = 0; c->has_values && i < c->count; i++) {
		int type = c->params[i];
		addresses[i] = type == TRINE_NATIVE_VOID ? *words++ : type >= TRINE_NATIVE_FLOAT32 ? (void *)reals++ : words++;
	}
	uint64_t result[2] = {0};
	enter(c, c->has_values ? addresses : words, result);
	return result[0];
}

#define ENTRY(T, name, i)                                                                                      \
	static T name(void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *j, void *k, \
	              void *l, void *m, void *n, void *o, double w, double x, double y, double z) {            \
		void *words[WORDS + 1] = {a, b, c, d, e, f, g, h, j, k, l, m, n, o};                           \
		union { uint64_t bits; T value; } result = {enter_directly(direct[i], words, (double[]){w, x, y, z})}; \
		return result.value;                                                                           \
	}
#define DEFINE(i) ENTRY(uint64_t, word_entry##i, i) ENTRY(double, real_entry##i, i)
#define LIST(i) {word_entry##i, real_entry##i},
#define EIGHT(X, octal) X(octal##0) X(octal##1) X(octal##2) X(octal##3) X(octal##4) X(octal##5) X(octal##6) X(octal##7)
#define ALL(X) EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) EIGHT(X, 04) EIGHT(X, 05) EIGHT(X, 06) EIGHT(X, 07)
ALL(DEFINE)
static const struct { void *word, *real; } entries[ENTRIES] = {ALL(LIST)};

/* direct_entry returns NULL if c does not fit the prototype, or all are taken. */
static void *direct_entry(callback *c) {
	static _Atomic int taken;
	int reals = 0;
	for (int i = 0; i < c->count; i++) {
		if (c->params[i] >= TRINE_NATIVE_COMPLEX64)
			return NULL;
		reals += c->params[i] >= TRINE_NATIVE_FLOAT32;
	}
	if (c->result >= TRINE_NATIVE_COMPLEX64 || reals > REALS || c->count - reals > WORDS)
		return NULL;
	int i = taken++;
	if (i >= ENTRIES)
		return NULL;
	direct[i] = c;
	return c->result >= TRINE_NATIVE_FLOAT32 ? entries[i].real : entries[i].word;
}

static void enter_closure(ffi_cif *cif, void *result, void **args, void *data) {
	callback *c = data;
	void *addresses[c->count + 1];
	for (int i = 0; i < c->count; i++)
		addresses[i] = c->params[i] == TRINE_NATIVE_VOID ? *(void **)args[i] : args[i];
	uint64_t value[2] = {0};
	enter(c, addresses, value);

	if (c->result == TRINE_NATIVE_INT32)
		value[0] = (int32_t)value[0];
	if (c->result != TRINE_NATIVE_VOID) /* libffi wants an integer to fill a word */
		memcpy(result, value, c->result < TRINE_NATIVE_FLOAT32 ? sizeof(ffi_arg) : cif->rtype->size);
}

static void *new_closure(callback *c) {
	void *code;
	ffi_closure *closure = ffi_closure_alloc(sizeof *closure, &code);
	if (!closure)
		return NULL;
	for (int i = 0; i < c->count; i++)
		c->types[i] = c->params[i] == TRINE_NATIVE_VOID ? &ffi_type_pointer : trine_native_ffi_type[c->params[i]];
	if (ffi_prep_cif(&c->cif, FFI_DEFAULT_ABI, c->count, trine_native_ffi_type[c->result], c->types) == FFI_OK &&
	    ffi_prep_closure_loc(closure, &c->cif, enter_closure, c, code) == FFI_OK)
		return code;
	ffi_closure_free(closure);
	return NULL;
}

void *trine_native_new_callback(void *handle, uintptr_t handler, const uint8_t *types, int count, int result) {
	callback *c = calloc(1, sizeof *c + count * sizeof c->types[0]);
	if (!c)
		return NULL;
	c->handler = (void *)handler, c->count = count, c->result = result;
	c->parallel_level = dlsym(handle, "omp_get_level");
	for (int i = 0; i < count; i++)
		c->has_values |= c->params[i] = types[i];
	void *code = direct_entry(c);
	if (!code && !(code = new_closure(c)))
		free(c);
	return code;
}
