package runtime

/*
#cgo LDFLAGS: -ldl
#define _GNU_SOURCE
#include <dlfcn.h>

// swap_blas_threads returns the old count, or 0 if OpenBLAS is not loaded.
static int swap_blas_threads(int n) {
	int (*get)(void) = dlsym(RTLD_DEFAULT, "openblas_get_num_threads");
	void (*set)(int) = dlsym(RTLD_DEFAULT, "openblas_set_num_threads");
	if (!get || !set) return 0;
	int old = get();
	set(n);
	return old;
}
*/
import "C"

import (
	"os"
	"sync"
)

var blas struct {
	sync.Mutex
	teams int
	undo  []func()
}

// limitBLAS gives each rank one BLAS thread for as long as it is in a joined
// team, unless the user has asked for a number. Ranks that each start a thread
// per core run many times slower.
func limitBLAS() (restore func()) {
	blas.Lock()
	defer blas.Unlock()
	if blas.teams++; blas.teams == 1 && os.Getenv("OMP_NUM_THREADS") == "" && os.Getenv("GOTO_NUM_THREADS") == "" {
		// The variables reach libraries that are loaded later.
		for _, name := range []string{"OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"} {
			if os.Getenv(name) != "" || os.Setenv(name, "1") != nil {
				continue
			}
			blas.undo = append(blas.undo, func() { _ = os.Unsetenv(name) }) // cannot fail
			if name != "OPENBLAS_NUM_THREADS" {
				continue
			}
			if old := C.swap_blas_threads(1); old > 1 {
				blas.undo = append(blas.undo, func() { C.swap_blas_threads(old) })
			}
		}
	}
	return func() {
		blas.Lock()
		defer blas.Unlock()
		if blas.teams--; blas.teams == 0 {
			for _, undo := range blas.undo {
				undo()
			}
			blas.undo = nil
		}
	}
}
