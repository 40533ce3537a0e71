// Package metis calls METIS 5. It loads the library on first use, so that nothing
// needs it to build.
package metis

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static int (*set_defaults)(void *);
static int (*kway)(void *, void *, void *, void *, void *, void *, void *, void *, void *, void *, void *, void *, void *);

// dlerror belongs to the thread, so it is read here.
static char *load(const char *path) {
	void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (library && (set_defaults = dlsym(library, "METIS_SetDefaultOptions")) && (kway = dlsym(library, "METIS_PartGraphKway")))
		return NULL;
	const char *reason = dlerror();
	return strdup(reason ? reason : "not loaded");
}

// The width of an index is chosen when METIS is built. It shows in how far the 40
// default options, all -1, reach.
static int is_wide(void) {
	int options[256] = {0};
	set_defaults(options);
	return options[79] != 0;
}

// METIS reseeds rand(), so it gets a generator of its own. It also borrows two signals
// and hands them back without their flags, which Go's handlers cannot run without.
static int partition(void *nodes, void *constraints, void *start, void *adjacent, void *parts, void *cut, void *owner) {
	struct sigaction on_abort, on_term;
	static int generator[32];
	sigaction(SIGABRT, NULL, &on_abort);
	sigaction(SIGTERM, NULL, &on_term);
	char *callers = initstate(1, (char *)generator, sizeof generator);
	int status = kway(nodes, constraints, start, adjacent, NULL, NULL, NULL, parts, NULL, NULL, NULL, cut, owner);
	setstate(callers);
	sigaction(SIGABRT, &on_abort, NULL);
	sigaction(SIGTERM, &on_term, NULL);
	return status;
}
*/
import "C"

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"unsafe"

	"github.com/trine-hpc/trine/internal/native/solib"
)

// Load returns an error that says how to install METIS, if it cannot be loaded.
var Load = sync.OnceValue(func() error { return load("metis") })

func load(name string) error {
	const advice = "install METIS 5 (libmetis-dev on Debian and Ubuntu), or add the directory of libmetis.so to LD_LIBRARY_PATH"
	path, err := solib.Find(name)
	if err != nil {
		return errors.New("dividing a mesh among ranks needs METIS, which was not found; " + advice)
	}
	cpath := C.CString(path)
	defer C.free(unsafe.Pointer(cpath))
	if reason := C.load(cpath); reason != nil {
		defer C.free(unsafe.Pointer(reason))
		return fmt.Errorf("cannot load METIS: %s; %s", C.GoString(reason), advice)
	}
	return nil
}

// Calls share the random generator and the signal handlers.
var calling sync.Mutex

// Partition divides a symmetric graph without loops, in compressed rows, into at
// least 2 parts by the k-way method with its default options and seed.
func Partition(start []int, adjacent []int32, parts int) ([]int32, error) {
	if err := Load(); err != nil {
		return nil, err
	}
	calling.Lock()
	defer calling.Unlock()
	if C.is_wide() != 0 {
		owner, err := call(convert[int64](start), convert[int64](adjacent), int64(parts))
		return convert[int32](owner), err
	}
	if len(adjacent) > math.MaxInt32 {
		return nil, fmt.Errorf("the mesh has %d edges, too many for a METIS with 32-bit indices; use one built with 64", len(adjacent)/2)
	}
	return call(convert[int32](start), adjacent, int32(parts))
}

func call[I int32 | int64](start, adjacent []I, parts I) ([]I, error) {
	const ok, noMemory = 1, -3
	nodes, constraints, cut := I(len(start)-1), I(1), I(0)
	owner := make([]I, nodes)
	switch status := C.partition(unsafe.Pointer(&nodes), unsafe.Pointer(&constraints), unsafe.Pointer(unsafe.SliceData(start)),
		unsafe.Pointer(unsafe.SliceData(adjacent)), unsafe.Pointer(&parts), unsafe.Pointer(&cut), unsafe.Pointer(unsafe.SliceData(owner))); status {
	case ok:
		return owner, nil
	case noMemory:
		return nil, fmt.Errorf("METIS ran out of memory dividing %d nodes into %d parts", nodes, parts)
	default:
		return nil, fmt.Errorf("METIS failed with status %d dividing %d nodes into %d parts", status, nodes, parts)
	}
}

func convert[To, From int | int32 | int64](from []From) []To {
	to := make([]To, len(from))
	for i, x := range from {
		to[i] = To(x)
	}
	return to
}
