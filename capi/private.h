/* What libtrine's own parts call. None of it is a promise to users. */
#ifndef TRINE_PRIVATE_H
#define TRINE_PRIVATE_H

#include <fenv.h>

#include "trine.h"

/* cgo drops const from an exported function's prototype, but keeps a typedef. */
typedef const char const_char;
typedef const int const_int;
typedef const int64_t const_int64;
typedef const void *const_pointer;

/* Makes a team whose axes and indices count from origin. */
int trine_private_team_create(int comm, int origin, trine_team *team);

/* Fails a call with a mistake that only the Fortran module can see. It stands in for the
 * collective call of that name, unless team is 0. */
int trine_private_refuse(trine_team team, const char *name, const char *mistake);

/* One matrix of p?gemr2d, as one rank sees it. Row is negative outside its grid. */
typedef struct {
    void *data;
    const int *descriptor;
    int i, j, row, column, rows, columns;
} trine_matrix;

/* Carries out p?gemr2d on a communicator, or ends the job. */
void trine_private_gemr2d(const char *name, int comm, int type, int m, int n, trine_matrix *a, trine_matrix *b);

/* These stay inside the library. */
void capi_set_error(const char *text);
int capi_free(uintptr_t address);
int capi_mpi_running(void);
int capi_mpi_matches(void);
fenv_t capi_hold_arithmetic(void);
void capi_restore_arithmetic(fenv_t saved);

#endif
