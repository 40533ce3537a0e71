// Package metis calls METIS 5. It loads the library on first use, so that nothing
// needs it to build.
package metis

/*
#include <signal.h>
#include <stdlib.h>

typedef int kway_function(void *, void *, void *, void *, void *, void *, void *, void *, void *, void *, void *, void *, void *);

// The width of an index is chosen when METIS is built. It shows in how far the 40
// default options, all -1, reach.
static int is_wide(void *set_defaults) {
	int options[256] = {0};
	((int (*)(void *))set_defaults)(options);
	return options[79] != 0;
}

// METIS reseeds rand(), so it gets a generator of its own. It also borrows two signals
// and hands them back without their flags, which Go's handlers cannot run without.
static int partition(void *kway, void *nodes, void *constraints, void *start, void *adjacent, void *parts, void *cut, void *owner) {
	struct sigaction on_abort, on_term;
	static int generator[32];
	sigaction(SIGABRT, NULL, &on_abort);
	sigaction(SIGTERM, NULL, &on_term);
	char *callers = initstate(1, (char *)generator, sizeof generator);
	int status = ((kway_function *)kway)(nodes, constraints, start, adjacent, NULL, NULL, NULL, parts, NULL, NULL, NULL, cut, owner);
	setstate(callers);
	sigaction(SIGABRT, &on_abort, NULL);
	sigaction(SIGTERM, &on_term, NULL);
	return status;
}
*/
import "C"

import (
	"fmt"
	"math"
	"sync"
	"unsafe"

	"github.com/trine-hpc/trine/internal/native/optional"
)

// Calls share the random generator and the signal handlers.
var calling sync.Mutex

// Partition divides a symmetric graph without loops, in compressed rows, into at
// least 2 parts by the k-way method with its default options and seed.
func Partition(start []int, adjacent []int32, parts int) ([]int32, error) {
	library, err := optional.METIS.Load()
	if err != nil {
		return nil, err
	}
	calling.Lock()
	defer calling.Unlock()
	kway := library.Symbol("METIS_PartGraphKway")
	if C.is_wide(library.Symbol("METIS_SetDefaultOptions")) != 0 {
		owner, err := call(kway, convert[int64](start), convert[int64](adjacent), int64(parts))
		return convert[int32](owner), err
	}
	if len(adjacent) > math.MaxInt32 {
		return nil, fmt.Errorf("the mesh has %d edges, too many for a METIS with 32-bit indices; use one built with 64", len(adjacent)/2)
	}
	return call(kway, convert[int32](start), adjacent, int32(parts))
}

func call[I int32 | int64](kway unsafe.Pointer, start, adjacent []I, parts I) ([]I, error) {
	const ok, noMemory = 1, -3
	nodes, constraints, cut := I(len(start)-1), I(1), I(0)
	owner := make([]I, nodes)
	switch status := C.partition(kway, unsafe.Pointer(&nodes), unsafe.Pointer(&constraints), unsafe.Pointer(unsafe.SliceData(start)),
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
