// Package mpiio reads and writes stretches of a file through MPI-IO. It needs a
// running MPI, and nothing in it is collective.
//
// Each rank opens the file on its own. Callers have already moved the data so that
// a rank has one long stretch, which is all that collective I/O would do for them,
// and a failure on one rank then cannot strand the others inside MPI.
//
// MPI gets the name of an open descriptor, never the user's path: ROMIO takes a
// colon for a driver's prefix, and Open MPI overruns a buffer on a long path and
// puts test files beside the real one.
package mpiio

// #include "mpiio.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
)

// maxTransfer keeps a count within MPI's int.
const maxTransfer = 1 << 30

// calls keeps goroutines from overlapping on MPI_COMM_SELF.
var calls sync.Mutex

// A File is a regular file that this rank has open.
type File struct {
	handle  C.MPI_File
	written *os.File // nil if the file is only read
}

// Reader reads the file that plain has open, which stays the caller's to close.
func Reader(plain *os.File) (*File, error) { return open(plain, false) }

// Update opens an existing regular file for writing.
func Update(path string) (*File, error) {
	plain, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	f, err := open(plain, true)
	if err != nil {
		_ = plain.Close() // it is unchanged
		return nil, err
	}
	f.written = plain
	return f, nil
}

func open(plain *os.File, writable bool) (*File, error) {
	calls.Lock()
	defer calls.Unlock()
	var handle C.MPI_File
	if err := failure(C.trine_io_open(C.int(plain.Fd()), flag(writable), &handle)); err != nil {
		return nil, err
	}
	return &File{handle: handle}, nil
}

// ReadAt fills buf or says why not, as an [io.ReaderAt] does.
func (f *File) ReadAt(buf []byte, offset int64) (int, error) {
	return f.transfer(buf, offset, false, io.EOF)
}

// WriteAt writes all of buf or says why not, as an [io.WriterAt] does.
func (f *File) WriteAt(buf []byte, offset int64) (int, error) {
	// Open MPI prints its own message, on every rank, when it runs out of room.
	if !mpibuild.MPICH && len(buf) > 0 {
		switch err := syscall.Fallocate(int(f.written.Fd()), 0, offset, int64(len(buf))); err {
		case syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG:
			return 0, err
		}
	}
	return f.transfer(buf, offset, true, io.ErrShortWrite)
}

// transfer goes by counts, because Open MPI returns success from a call that failed.
func (f *File) transfer(buf []byte, offset int64, writing bool, short error) (done int, err error) {
	calls.Lock()
	defer calls.Unlock()
	for done < len(buf) {
		r := C.trine_io_transfer(f.handle, flag(writing), C.int64_t(offset+int64(done)),
			(*C.char)(unsafe.Pointer(&buf[done])), C.int(min(len(buf)-done, maxTransfer)))
		switch {
		case r.code == C.MPI_SUCCESS && r.bytes > 0:
			done += int(r.bytes)
		case r.cause != 0:
			return done, syscall.Errno(r.cause)
		default:
			return done, cmp.Or(failure(r), short)
		}
	}
	return done, nil
}

// Close releases the file, once all that was written has reached the disk. It
// does nothing to nil.
func (f *File) Close() error {
	if f == nil {
		return nil
	}
	calls.Lock()
	err := failure(C.trine_io_close(f.handle))
	calls.Unlock()
	if f.written == nil {
		return err
	}
	// This descriptor is older than MPI's, so it learns of any delayed write that failed.
	if err == nil {
		err = f.written.Sync()
	}
	return cmp.Or(err, f.written.Close())
}

func flag(set bool) C.int {
	if set {
		return 1
	}
	return 0
}

func failure(r C.trine_io_result) error {
	if r.code == C.MPI_SUCCESS {
		return nil
	}
	var text [C.MPI_MAX_ERROR_STRING]C.char
	var n C.int
	if C.MPI_Error_string(r.code, &text[0], &n) != C.MPI_SUCCESS {
		return fmt.Errorf("MPI-IO failed with error %d", r.code)
	}
	return errors.New("MPI-IO failed: " + strings.Join(strings.Fields(C.GoString(&text[0])), " "))
}
