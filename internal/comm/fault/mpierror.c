// MPI's own ways to end a job, neither of which would name the procedure.
#define _GNU_SOURCE
#include <mpi.h>
#include <unistd.h>

#include "private.h"

static int abort_job(const char *name, MPI_Comm comm, int code) {
    int (*next)(MPI_Comm, int) = trine_next_definition(name);
    if (trine_exit_is_premature()) {
        trine_incident incident = {TRINE_MPI_ABORT, code};
        trine_trace_here(&incident.trace, NULL);
        trine_report(&incident, "called MPI_Abort");
        // Other ranks may be waiting for these, and status 0 would pass for success.
        comm = MPI_COMM_WORLD;
        code = code % 256 ? code : TRINE_EXIT_STATUS;
    }
    return next(comm, code);
}

// Fortran's bindings call the second. Both are weak, so that a program may have its own.
__attribute__((weak)) int MPI_Abort(MPI_Comm comm, int code) { return abort_job(__func__, comm, code); }
__attribute__((weak)) int PMPI_Abort(MPI_Comm comm, int code) { return abort_job(__func__, comm, code); }

static void on_error(MPI_Comm *comm, int *code, ...) {
    (void)comm;
    char text[MPI_MAX_ERROR_STRING] = "";
    int class = MPI_ERR_UNKNOWN, length;
    MPI_Error_class(*code, &class); // MPICH's text for the code itself is a stack of lines
    MPI_Error_string(class, text, &length);
    trine_incident incident = {.kind = TRINE_MPI_ERROR, .text = text};
    trine_trace_here(&incident.trace, NULL);
    trine_report(&incident, "met an MPI error");
#ifndef MPICH // whose handlers must not call MPI
    MPI_Abort(MPI_COMM_WORLD, 1);
#endif
    trine_end_job(1);
}

void trine_report_errors(int handle) {
    MPI_Comm comm = MPI_Comm_f2c(handle);
    MPI_Errhandler old, ours;
    if (MPI_Comm_get_errhandler(comm, &old) != MPI_SUCCESS) return;
    if (old == MPI_ERRORS_ARE_FATAL && MPI_Comm_create_errhandler(on_error, &ours) == MPI_SUCCESS) {
        MPI_Comm_set_errhandler(comm, ours);
        MPI_Errhandler_free(&ours);
    }
    MPI_Errhandler_free(&old);
}
