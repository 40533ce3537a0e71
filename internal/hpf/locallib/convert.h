#pragma once
#include <stddef.h>

// An array of one axis, as gfortran has passed it since version 8.
typedef struct {
    void *base;
    size_t offset, element_size;
    int version;
    signed char rank, category;
    short attribute;
    ptrdiff_t span, stride, lower, upper;
} trine_descriptor;

// Local indices 1 to extent stand for those in the table or, without one, for
// first, first+1 and so on.
typedef struct {
    int extent, first;
    int *table;
} trine_axis_indices;

typedef struct {
    int axes;
    trine_axis_indices axis[7];
} trine_indices;

// Frees indices that any thread may have cached.
void trine_free_indices(trine_indices *indices);
