package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// ErrNotRegular refuses a path that is not a plain file.
var ErrNotRegular = errors.New("it is a directory, pipe or device, not a regular file")

// abandonedAfter is how long a hidden file must go unwritten for its writer to count as dead.
// One that is alive after all gets an error from Commit, and harms no file.
const abandonedAfter = time.Minute

// A Pending is a temporary file that will replace another, or be removed.
type Pending struct {
	file   *os.File
	dir    string // of the target, with any ".." left for the kernel to follow
	target string
	hidden string // its name beside the target, which an unnamed file gets only in Commit
	named  bool
}

// Create starts a file that will replace path. It has no name (O_TMPFILE), so the kernel removes
// it if the process dies. On a file system without such files, it is that of [CreateNamed].
func Create(path string) (*Pending, error) {
	if p, err := create(path, &Pending{}); err == nil {
		return p, nil
	}
	return CreateNamed(path)
}

// CreateNamed starts a hidden file that will replace path, and that other hosts can open.
// It removes those that killed writers of path have left.
func CreateNamed(path string) (*Pending, error) { return create(path, &Pending{named: true}) }

func create(path string, p *Pending) (*Pending, error) {
	target, old, err := resolve(path)
	if err != nil {
		return nil, err
	}
	dir, base := filepath.Split(target)
	prefix := fmt.Sprintf(".%.50s.trine-", base) // short enough for any file name to fit
	p.dir, p.target, p.hidden = dir+".", target, dir+prefix+rand.Text()
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	if p.named {
		removeAbandoned(dir, prefix)
		p.file, err = os.OpenFile(p.hidden, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	} else {
		p.file, err = os.OpenFile(p.dir, os.O_WRONLY|unix.O_TMPFILE, mode)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot create a file in %s: %w", filepath.Dir(target), errors.Unwrap(err))
	}
	if old != nil {
		_ = p.file.Chmod(mode) // undoes the umask, unless the file system has no modes
	}
	return p, nil
}

// resolve follows symbolic links, and describes the file to be replaced, if there is one.
// It refuses what a rename would replace without complaint, such as a device or a read-only file.
func resolve(path string) (target string, old fs.FileInfo, err error) {
	if path == "" {
		return "", nil, errors.New("the name is empty")
	}
	if old, err = os.Stat(path); err != nil {
		if link, notLink := os.Readlink(path); notLink == nil {
			return "", nil, fmt.Errorf("it is a symbolic link to %s, which does not exist; create that file, or name it instead", link)
		}
		if errors.Is(err, unix.ENAMETOOLONG) {
			return "", nil, err
		}
		return path, nil, nil
	}
	if !old.Mode().IsRegular() {
		return "", nil, ErrNotRegular
	}
	writable, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return "", nil, err
	}
	_ = writable.Close() // it is unchanged
	target, err = filepath.EvalSymlinks(path)
	return target, old, err
}

// removeAbandoned does what it can: a file that stays only wastes space.
func removeAbandoned(dir, prefix string) {
	entries, _ := os.ReadDir(dir + ".")
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(dir + entry.Name())
		}
	}
}

// Write appends to the file.
func (p *Pending) Write(data []byte) (int, error) { return p.file.Write(data) }

// Name returns a path by which to open the file. That of an unnamed file is under /proc,
// so it means another file, or none, on other hosts and in other PID namespaces.
func (p *Pending) Name() string {
	if p.named {
		return p.hidden
	}
	pid, _ := os.Readlink("/proc/self") // without /proc, the path fails when it is used
	return fmt.Sprintf("/proc/%s/fd/%d", pid, p.file.Fd())
}

// Commit puts the file in place, so that it outlasts a power cut, or else removes it.
func (p *Pending) Commit() error {
	defer p.Discard()
	if err := p.file.Sync(); err != nil {
		return err
	}
	if !p.named { // a link cannot replace a file, so it takes the hidden name first
		if err := unix.Linkat(unix.AT_FDCWD, p.Name(), unix.AT_FDCWD, p.hidden, unix.AT_SYMLINK_FOLLOW); err != nil {
			return err
		}
	}
	if err := p.file.Close(); err != nil {
		return err
	}
	if err := os.Rename(p.hidden, p.target); err != nil {
		return err
	}
	return syncDirectory(p.dir)
}

func syncDirectory(path string) error {
	dir, err := os.Open(path)
	if err == nil {
		err = cmp.Or(dir.Sync(), dir.Close())
	}
	// Some directories cannot be read, and some file systems do not flush them.
	if errors.Is(err, os.ErrPermission) || errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

// Discard removes the file. After Commit it does nothing.
func (p *Pending) Discard() {
	_ = p.file.Close()      // first, or NFS would keep it under another name
	_ = os.Remove(p.hidden) // there may be no such name
}
