/* Works round the UCX under MPICH. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fenv.h>
#include <sched.h>

/* UCX 1.22 raises a floating-point exception within MPI_Init, and the Fortran programs trap those. */
int ucp_worker_create(void *context, const void *parameters, void **worker) {
    int (*real)(void *, const void *, void **) = dlsym(RTLD_NEXT, "ucp_worker_create");
    fenv_t saved;
    feholdexcept(&saved);
    int status = real(context, parameters, worker);
    fesetenv(&saved);
    return status;
}

/* This keeps it from spinning on more ranks than cores, as package runtest does. */
unsigned ucp_worker_progress(void *worker) {
    static unsigned (*real)(void *);
    if (!real) real = dlsym(RTLD_NEXT, "ucp_worker_progress");
    unsigned done = real(worker);
    return done ? done : (sched_yield(), 0);
}
