#pragma once
#include <stddef.h>

typedef struct trine_stack trine_stack;

// trine_stack_new maps a stack above a guard, at hint if that is free. It returns NULL and sets errno if it cannot.
trine_stack *trine_stack_new(size_t hint, size_t bytes, size_t guard);
int trine_stack_allow_code(trine_stack *s);

// trine_stack_run runs job on s. It is weak because cgo first links each package by itself.
__attribute__((weak)) void trine_stack_run(trine_stack *s, void (*job)(void *), void *data);

// trine_stack_size_threads gives the size and guard of the threads that native code starts from now on.
void trine_stack_size_threads(size_t bytes, size_t guard);
