//go:build mpich

package runtest

/*
#cgo LDFLAGS: -ldl
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>

// MPICH over UCX spins while it waits, so a test on more ranks than cores takes
// hundreds of times longer. This stands in for the call that it spins on.
unsigned ucp_worker_progress(void *worker) {
	static unsigned (*next)(void *);
	if (!next) next = dlsym(RTLD_NEXT, "ucp_worker_progress");
	unsigned events = next(worker);
	if (!events) sched_yield();
	return events;
}
*/
import "C"
