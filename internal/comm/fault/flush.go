package fault

/*
#include <stdio.h>

static void flush_output(void *gfortran_flush) {
	fflush(stdout);
	void (*flush)(int *unit) = gfortran_flush;
	if (flush) flush(NULL);
	fflush(NULL);
}
*/
import "C"

import (
	"time"
	"unsafe"

	"github.com/trine-hpc/trine/internal/native/dl"
)

// FlushOutput saves what native code has printed or written, since Go exits without doing so. It
// cannot wait for ever: a failure inside a PRINT statement holds that unit's lock.
func FlushOutput() {
	done := make(chan struct{})
	go func() {
		var flush unsafe.Pointer
		if gfortran, found := dl.Loaded("libgfortran.so.5"); found {
			flush = gfortran.Symbol("_gfortran_flush_i4")
		}
		C.flush_output(flush)
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(time.Second):
	}
}
