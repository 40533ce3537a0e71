/* Compiled with the module, because each Fortran compiler has descriptors of its own. */
#include <ISO_Fortran_binding.h>

#include "trine.h"

int trine_private_type_of(const CFI_cdesc_t *x) {
    switch (x->type) {
    case CFI_type_float: return TRINE_FLOAT32;
    case CFI_type_double: return TRINE_FLOAT64;
    case CFI_type_float_Complex: return TRINE_COMPLEX64;
    case CFI_type_double_Complex: return TRINE_COMPLEX128;
    case CFI_type_int32_t: return TRINE_INT32;
    case CFI_type_int64_t: return TRINE_INT64;
    default: return 0;
    }
}
