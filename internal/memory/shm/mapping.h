#pragma once
#include <stdint.h>
#include <sys/types.h>

// TRINE_MAX_BLOCKS keeps well under Linux's usual 65,530 mappings a process. A block
// takes two, as it also splits the mapping of Go's heap.
enum { TRINE_MAX_BLOCKS = 12288 };

// Each replaces pages, and returns whether it could.
int trine_map_shared(char *at, size_t bytes, int fd, off_t offset, int flags);
int trine_map_private(char *at, size_t bytes);

// trine_forget has MPI drop its registrations of two bytes or more.
void trine_forget(uintptr_t at, size_t bytes);
