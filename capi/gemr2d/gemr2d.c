/* Stands in for ScaLAPACK's p?gemr2d. It only asks the program's own BLACS about the grids;
 * the work is libtrine's, so a process that links both still has one Go runtime. */
#include "private.h"

void blacs_get_(const int *context, const int *what, int *value);
void Cblacs_gridinfo(int context, int *rows, int *columns, int *row, int *column);

static trine_matrix locate(void *data, int i, int j, const int *descriptor) {
    trine_matrix x = {data, descriptor, i, j, -1, -1, 0, 0};
    if (descriptor[1] >= 0) Cblacs_gridinfo(descriptor[1], &x.rows, &x.columns, &x.row, &x.column);
    if (x.row >= x.rows || x.column >= x.columns) x.row = x.column = -1;
    return x;
}

static void move(const char *name, int type, int m, int n, trine_matrix a, trine_matrix b, int context) {
    trine_matrix all = locate(NULL, 0, 0, (int[]){0, context});
    if (all.row < 0 && a.row < 0 && b.row < 0) return;
    /* Asked from Fortran, BLACS gives the context's communicator and keeps no record of it. */
    int comm = MPI_Comm_c2f(MPI_COMM_SELF);
    if (all.row >= 0) blacs_get_(&context, &(int){10}, &comm);
    trine_private_gemr2d(name, comm, type, m, n, &a, &b);
}

#define ROUTINE(name, type)                                                                                   \
    void C##name(int m, int n, void *a, int ia, int ja, const int *desca, void *b, int ib, int jb,            \
                 const int *descb, int context) {                                                             \
        if (m && n) move(#name, type, m, n, locate(a, ia, ja, desca), locate(b, ib, jb, descb), context);     \
    }                                                                                                         \
    void name##_(const int *m, const int *n, void *a, const int *ia, const int *ja, const int *desca, void *b, \
                 const int *ib, const int *jb, const int *descb, const int *context) {                        \
        C##name(*m, *n, a, *ia, *ja, desca, b, *ib, *jb, descb, *context);                                    \
    }

ROUTINE(psgemr2d, TRINE_FLOAT32)
ROUTINE(pdgemr2d, TRINE_FLOAT64)
ROUTINE(pcgemr2d, TRINE_COMPLEX64)
ROUTINE(pzgemr2d, TRINE_COMPLEX128)
ROUTINE(pigemr2d, TRINE_INT32)
