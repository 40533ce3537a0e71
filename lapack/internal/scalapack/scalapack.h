#pragma once
#include <stdint.h>

enum { MAX_ARGS = 40 };

void Cblacs_gridexit(int);
int trine_new_grid(int comm, int *ranks, int rows, int columns);

typedef void (*trine_routine)(void);

// trine_sound_routine returns what to call for the routine of that name.
trine_routine trine_sound_routine(const char *name, trine_routine usual);

// A family is one routine in the four types: single, double, and their complex forms.
typedef struct {
    const char *real_name, *complex_name;
    trine_routine routine[4];
} trine_family;

// The list ends with a null name.
const trine_family *trine_family_at(int i);

// Every argument is one word: an address, or the length of a string.
void trine_scalapack_call(trine_routine routine, const uintptr_t *args, int panel);
