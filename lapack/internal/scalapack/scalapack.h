#pragma once
#include <stdint.h>

enum { MAX_ARGS = 40 };

void Cblacs_gridexit(int);
int trine_new_grid(int comm, int *ranks, int rows, int columns);

// A family is one routine in the four types: single, double, and their complex forms.
typedef struct {
    const char *real_name, *complex_name;
    void (*routine[4])(void);
} trine_family;

// The list ends with a null name.
const trine_family *trine_family_at(int i);

// Every argument is one word: an address, or the length of a string.
void trine_scalapack_call(void (*routine)(void), const uintptr_t *args, int panel);
