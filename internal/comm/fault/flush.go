package fault

/*
#cgo LDFLAGS: -ldl
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

static void flush_output(void) {
	fflush(stdout);
	void *fortran = dlopen("libgfortran.so.5", RTLD_LAZY | RTLD_NOLOAD);
	void (*flush)(int *unit) = fortran ? dlsym(fortran, "_gfortran_flush_i4") : NULL;
	if (flush) flush(NULL);
	fflush(NULL);
}
*/
import "C"

import "time"

// FlushOutput saves what native code has printed or written, since Go exits without doing so. It
// cannot wait for ever: a failure inside a PRINT statement holds that unit's lock.
func FlushOutput() {
	done := make(chan struct{})
	go func() {
		C.flush_output()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(time.Second):
	}
}
