package mpibuild

import (
	"errors"
	"sync/atomic"
	"syscall"
)

// OnlyThread is the one thread that may call MPI, or 0 if any may. Package mpi sets it.
var OnlyThread atomic.Int64

// ErrWrongThread is the error of a call from another.
var ErrWrongThread = errors.New("MPI runs below MPI_THREAD_SERIALIZED, so only the thread that started it may call it; " +
	"make this call from that thread's goroutine, or start MPI at a higher level")

// CheckThread returns [ErrWrongThread] or nil. The one thread has its goroutine locked to it, so the answer lasts.
func CheckThread() error {
	if only := OnlyThread.Load(); only != 0 && only != int64(syscall.Gettid()) {
		return ErrWrongThread
	}
	return nil
}
