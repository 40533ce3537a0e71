package mpi

// #include "shim.h"
import "C"

import (
	"fmt"
	"os"
	goruntime "runtime"
	"strings"
	"syscall"

	"github.com/trine-hpc/trine/internal/base/heartbeat"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
)

// The main goroutine keeps the first thread, so that an MPI which the program starts
// there, by whatever means, is still on its own thread when [Init] joins it.
func init() { goruntime.LockOSThread() }

// levelAsked returns the thread level with which to start MPI.
func levelAsked() (C.int, error) {
	switch text := os.Getenv("TRINE_MPI_THREADS"); strings.ToLower(text) {
	case "", "multiple":
		return C.MPI_THREAD_MULTIPLE, nil
	case "serialized":
		return C.MPI_THREAD_SERIALIZED, nil
	case "funneled":
		return C.MPI_THREAD_FUNNELED, nil
	default:
		return 0, fmt.Errorf("TRINE_MPI_THREADS is %q; it must be multiple, serialized or funneled", text)
	}
}

// keepToLevel makes all later calls keep to the level that was granted. The caller has locked its thread.
func keepToLevel() error {
	var level, onMain C.int
	C.MPI_Query_thread(&level)
	C.MPI_Is_thread_main(&onMain)
	if level < C.MPI_THREAD_SERIALIZED {
		if onMain == 0 {
			return fmt.Errorf("mpi: Init: %w", mpibuild.ErrWrongThread)
		}
		mpibuild.OnlyThread.Store(int64(syscall.Gettid()))
	}
	library.exclusive = level < C.MPI_THREAD_MULTIPLE
	heartbeat.Threaded.Store(!library.exclusive)
	return nil
}
