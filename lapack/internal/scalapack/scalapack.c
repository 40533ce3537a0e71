#define _GNU_SOURCE
#include "scalapack.h"
#include <dlfcn.h>
#include <mpi.h>

int Csys2blacs_handle(MPI_Comm);
void Cfree_blacs_system_handle(int);
void Cblacs_gridmap(int *, int *, int, int, int);

int trine_new_grid(int comm, int *ranks, int rows, int columns) {
    int system = Csys2blacs_handle(MPI_Comm_f2c(comm)), grid = system;
    Cblacs_gridmap(&grid, ranks, rows, rows, columns);
    Cfree_blacs_system_handle(system);
    return grid;
}

#define FAMILIES(F) \
    F(gemm, gemm) F(gemv, gemv) F(syrk, herk) F(trsm, trsm) F(gemr2d, gemr2d) \
    F(getrf, getrf) F(getrs, getrs) F(getri, getri) \
    F(potrf, potrf) F(potrs, potrs) F(potri, potri) \
    F(geqrf, geqrf) F(ormqr, unmqr) F(orgqr, ungqr) \
    F(syevd, heevd) F(syevx, heevx) F(sygst, hegst) F(gesvd, gesvd)

#define DECLARE(r, c) void ps##r##_(void), pd##r##_(void), pc##c##_(void), pz##c##_(void);
#define LIST(r, c) {#r, #c, {ps##r##_, pd##r##_, pc##c##_, pz##c##_}},
FAMILIES(DECLARE)
static const trine_family families[] = {FAMILIES(LIST){0}};

const trine_family *trine_family_at(int i) { return &families[i]; }

static __thread int panel_width;

// PBLAS asks this for the width of the panels that it multiplies. Its own answer, 32,
// keeps BLAS far from its peak. Calls that are not ours still get that one.
int pilaenv_(int *context, char *type) {
    if (panel_width) return panel_width;
    int (*usual)(int *, char *) = dlsym(RTLD_NEXT, "pilaenv_");
    return usual ? usual(context, type) : 32;
}

#define EIGHT(F, i) F(i), F(i + 1), F(i + 2), F(i + 3), F(i + 4), F(i + 5), F(i + 6), F(i + 7)
#define FORTY(F) EIGHT(F, 0), EIGHT(F, 8), EIGHT(F, 16), EIGHT(F, 24), EIGHT(F, 32)
#define TYPE(i) uintptr_t
#define VALUE(i) args[i]

void pb_topget_(int *context, const char *operation, const char *scope, char *topology);
void pb_topset_(int *context, const char *operation, const char *scope, const char *topology);

// PBLAS keeps the patterns of its broadcasts and sums for the process, not the grid, and
// some routines leave them changed. Ranks that were outside that grid then disagree with
// the others, and hang. So a call starts from the defaults, and puts back what it found.
static void swap_topologies(char topologies[6]) {
    for (int i = 0, unused = 0; i < 6; i++) {
        const char operation[2] = {"BC"[i / 3]}, scope[2] = {"RCA"[i % 3]}, next[2] = {topologies[i]};
        pb_topget_(&unused, operation, scope, &topologies[i]);
        pb_topset_(&unused, operation, scope, next);
    }
}

// A routine ignores the words beyond its own, as the caller removes them.
void trine_scalapack_call(trine_routine routine, const uintptr_t *args, int panel) {
    char topologies[] = "      ";
    swap_topologies(topologies);
    panel_width = panel;
    ((void (*)(FORTY(TYPE)))routine)(FORTY(VALUE));
    panel_width = 0;
    swap_topologies(topologies);
}
