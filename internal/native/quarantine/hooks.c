/* A library whose memory is watched calls these in place of free and realloc. They
   enter Go only for a block that holds a watched address. */
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "_cgo_export.h"

pthread_rwlock_t trine_watched_lock = PTHREAD_RWLOCK_INITIALIZER;
uintptr_t *trine_watched; /* in order */
size_t trine_watched_count;

static int is_watched(void *block) {
	if (!block || !__atomic_load_n(&trine_watched_count, __ATOMIC_RELAXED))
		return 0;
	pthread_rwlock_rdlock(&trine_watched_lock);
	size_t low = 0, high = trine_watched_count;
	while (low < high) {
		size_t middle = (low + high) / 2;
		if (trine_watched[middle] < (uintptr_t)block)
			low = middle + 1;
		else
			high = middle;
	}
	int found = low < trine_watched_count && trine_watched[low] - (uintptr_t)block < malloc_usable_size(block);
	pthread_rwlock_unlock(&trine_watched_lock);
	return found;
}

void trine_watching_free(void *block) {
	if (is_watched(block))
		trine_quarantine(block, malloc_usable_size(block));
	else
		free(block);
}

void *trine_watching_realloc(void *block, size_t size) {
	if (!is_watched(block))
		return realloc(block, size);
	size_t old = malloc_usable_size(block);
	void *moved = malloc(size);
	if (moved) {
		memcpy(moved, block, size < old ? size : old);
		trine_quarantine(block, old);
	}
	return moved;
}
