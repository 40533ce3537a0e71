#include <stdio.h>
#include <string.h>

#include "private.h"

static _Thread_local char latest[4096];

const char *trine_error(void) { return latest; }
void capi_set_error(const char *text) { snprintf(latest, sizeof latest, "%s", text); }

int capi_mpi_running(void) {
    int started, ended;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started && !ended;
}

// A program built for the other MPI links and loads, and its MPI then answers our calls.
int capi_mpi_matches(void) {
    char version[8192] = ""; // the longer of the two limits
    int length;
    MPI_Get_library_version(version, &length);
#ifdef OPEN_MPI
    return !strstr(version, "MPICH");
#else
    return !strstr(version, "Open MPI");
#endif
}

int trine_team_create(MPI_Comm comm, trine_team *team) {
    // Otherwise even converting the handle would end the process.
    int usable = capi_mpi_running() && capi_mpi_matches();
    return trine_private_team_create(usable ? MPI_Comm_c2f(comm) : 0, 0, team);
}

// As a pointer, one that was freed already could upset Go's collector.
int trine_free(void *memory) { return capi_free((uintptr_t)memory); }

// Go's code expects no traps, no flushing to zero, and rounding to nearest.
fenv_t capi_hold_arithmetic(void) {
    fenv_t saved;
    fegetenv(&saved);
    fesetenv(FE_DFL_ENV);
    return saved;
}

void capi_restore_arithmetic(fenv_t saved) { fesetenv(&saved); }
