/* What the C test programs share. A failure on any rank ends the job. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int rank, ranks;
static char context[512]; /* the case in hand */

#define REQUIRE(condition)                                                                                   \
    do {                                                                                                     \
        if (!(condition)) {                                                                                  \
            fprintf(stderr, "%s:%d: rank %d: %s is false; %s\n", __FILE__, __LINE__, rank, #condition, context); \
            exit(3);                                                                                         \
        }                                                                                                    \
    } while (0)

static inline void start(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
}

/* All ranks draw the same numbers, from 0 to n - 1. */
static inline int draw(int n) {
    static uint64_t state = 2024;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 33) % n;
}

static inline void shuffle(int *values, int n) {
    for (int i = 1; i < n; i++) {
        int j = draw(i + 1), old = values[i];
        values[i] = values[j], values[j] = old;
    }
}

/* The global index at a local one, along a block-cyclic axis. */
static inline int64_t cyclic(int64_t local, int block, int place, int first, int processors) {
    return (local / block * processors + (place - first + processors) % processors) * block + local % block;
}
