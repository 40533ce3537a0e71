// LOCAL_TO_GLOBAL, which kernels call for every element. Entering Go costs many times
// what the conversion does, so only mistakes and unlisted indices go there.
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "_cgo_export.h"

static atomic_ulong frees;

// An entry is good until any indices are freed.
enum { CACHED = 16 };
static _Thread_local struct entry {
    int handle;
    unsigned long frees;
    const trine_indices *indices;
} cache[CACHED];

void trine_free_indices(trine_indices *indices) {
    frees++;
    for (int k = 0; k < indices->axes; k++) free(indices->axis[k].table);
    free(indices);
}

typedef struct {
    int *base;
    ptrdiff_t stride, length;
} vector;

static inline int converted(int handle, vector local, vector global) {
    struct entry *e = &cache[(unsigned)handle % CACHED];
    unsigned long now = frees;
    if (!e->indices || e->handle != handle || e->frees != now) *e = (struct entry){handle, now, trine_list_indices(handle)};
    const trine_axis_indices *axis = e->indices->axis;
    int axes = e->indices->axes;
    if (!local.base || !global.base || local.length < axes || global.length < axes) return 0;
    // Nothing is stored until all is checked, as the two may be one array.
    for (int k = 0; k < axes; k++)
        if ((unsigned)local.base[k * local.stride] - 1 >= (unsigned)axis[k].extent) return 0;
    for (int k = 0; k < axes; k++) {
        int i = local.base[k * local.stride] - 1;
        global.base[k * global.stride] = axis[k].table ? axis[k].table[i] : axis[k].first + i;
    }
    return 1;
}

void trine_local_to_global(int array, int *local, int *global) {
    if (!converted(array, (vector){local, 1, INT_MAX}, (vector){global, 1, INT_MAX})) trine_convert(array, local, global);
}

void trine_local_to_global_(const int *array, int *local, int *global) { trine_local_to_global(*array, local, global); }

static inline vector shaped(const trine_descriptor *d) {
    return (vector){d->base, d->stride ? d->stride : 1, d->upper - d->lower + 1};
}

void trine_f90_local_to_global_(const int *array, trine_descriptor *local, trine_descriptor *global) {
    if (!converted(*array, shaped(local), shaped(global))) trine_convert_shaped(*array, local, global);
}
