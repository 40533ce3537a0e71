/* What the package's C files share, and Go has no use for. */
#pragma once
#include <fenv.h>
#include <ffi.h>

extern ffi_type *const trine_native_ffi_type[];

/* Set by each call from Go, for the callbacks on its thread. */
extern __thread femode_t trine_native_go_modes;
extern __thread int trine_native_called_from_go;
