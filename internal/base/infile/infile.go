// Package infile reads one version of a file. A descriptor keeps to its file when another
// is renamed over it, and a file that is rewritten in place gives an error.
package infile

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
)

// ErrChanged is the failure of a read during which the file was written to.
var ErrChanged = errors.New("the file changed while it was being read; wait for its writer to finish, " +
	"or have that write another file and rename it")

// A Version tells the states of a file apart. It has no device number, which differs between
// the hosts of a cluster, and no time of the last change of status, which a rename sets.
type Version struct {
	Inode, Size int64
	Modified    int64 // in nanoseconds since 1970
}

// A File is open for reading.
type File struct {
	*os.File
	Version // when it was opened
}

// Open opens a regular file. Call [File.AwaitWrites] before the first read, and [File.Unchanged] after the last.
func Open(path string) (*File, error) {
	// Opening a pipe could wait for ever.
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, atomicfile.ErrNotRegular
	}
	plain, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{File: plain}
	if f.Version, err = f.currentVersion(); err != nil {
		_ = plain.Close() // it was only opened
		return nil, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return f, nil
}

// Read opens a regular file for read, whose own error yields to [ErrChanged].
func Read(path string, read func(*File) error) error {
	f, err := Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }() // it was only read
	f.AwaitWrites()
	err = read(f)
	return cmp.Or(f.Unchanged(), err)
}

// ReadStream is [Read] for a reader that needs no seeking, and so takes a pipe too.
func ReadStream(path string, read func(io.Reader) error) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return Read(path, func(f *File) error { return read(f) })
	}
	pipe, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = pipe.Close() }() // it was only read
	return read(pipe)
}

func (f *File) currentVersion() (Version, error) {
	var s unix.Statx_t
	// A network file system must ask its server, and not answer from its cache.
	err := unix.Statx(int(f.Fd()), "", unix.AT_EMPTY_PATH|unix.AT_STATX_FORCE_SYNC, unix.STATX_INO|unix.STATX_SIZE|unix.STATX_MTIME, &s)
	return Version{int64(s.Ino), int64(s.Size), s.Mtime.Sec*int64(time.Second) + int64(s.Mtime.Nsec)}, err
}

// AwaitWrites returns once the writes that the file's version cannot reveal are over.
func (f *File) AwaitWrites() {
	// Times come from a clock that ticks at least every 10 ms, and some file systems keep whole seconds.
	resolution, longest := int64(1), 20*time.Millisecond
	if f.Modified%int64(time.Second) == 0 {
		resolution, longest = int64(time.Second), longest+time.Second
	}
	for {
		var now unix.Timespec
		_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) // the clock is valid
		if left := time.Duration(f.Modified + resolution - now.Nano()); left <= 0 || left > longest {
			break // a time far ahead is from another clock
		}
		time.Sleep(250 * time.Microsecond)
	}
	// A write sets the time first, and then holds a lock that this search needs and a read does not.
	_, _ = f.Seek(0, unix.SEEK_DATA) // the file may have none
	_, _ = f.Seek(0, unix.SEEK_SET)  // a regular file can always seek
}

// Unchanged returns [ErrChanged] if the file has been written to since it was opened.
func (f *File) Unchanged() error {
	now, err := f.currentVersion()
	if err == nil && now != f.Version {
		return ErrChanged
	}
	return err
}

// WithoutPath drops the name that the system puts in its errors, which would
// repeat the user's or show a temporary one.
func WithoutPath(err error) error {
	switch e := err.(type) { //nolint:errorlint // a wrapper's own words must stay
	case *fs.PathError:
		return e.Err
	case *os.LinkError:
		return e.Err
	}
	return err
}
