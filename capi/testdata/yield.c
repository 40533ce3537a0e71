/* Keeps MPICH from spinning on more ranks than cores, as package runtest does. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>

unsigned ucp_worker_progress(void *worker) {
    static unsigned (*real)(void *);
    if (!real) real = dlsym(RTLD_NEXT, "ucp_worker_progress");
    unsigned done = real(worker);
    return done ? done : (sched_yield(), 0);
}
