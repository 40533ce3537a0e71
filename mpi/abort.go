package mpi

/*
#include <sys/ioctl.h>
#include <sys/stat.h>
#include "shim.h"

static int unread(int fd) {
	struct stat s;
	int bytes = 0;
	return fstat(fd, &s) == 0 && S_ISFIFO(s.st_mode) && ioctl(fd, FIONREAD, &bytes) == 0 ? bytes : 0;
}
*/
import "C"

import (
	"os"
	"time"
)

// Abort ends every rank of the job with the given exit status, once the launcher
// has taken what this rank has printed. It does not return.
//
// Not collective.
func Abort(status int) {
	// A lone rank has nobody to stop, and so is spared MPI's own report.
	if library.ready.Load() && library.world.size > 1 {
		awaitLauncher()
		// On a host that is cut off, MPI_Abort waits for a launcher that it cannot reach.
		time.AfterFunc(5*time.Second, func() { os.Exit(status) })
		C.MPI_Abort(C.trine_world(), C.int(status))
	}
	os.Exit(status)
}

// awaitLauncher waits for the output pipes to empty. MPICH's launcher drops what
// it has not read when an abort reaches it.
func awaitLauncher() {
	for start := time.Now(); C.unread(1)+C.unread(2) > 0 && time.Since(start) < 2*time.Second; {
		time.Sleep(time.Millisecond)
	}
}
