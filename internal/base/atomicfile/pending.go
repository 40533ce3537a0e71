package atomicfile

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
)

// lockSuffix names an empty file beside a temporary one, which its writer keeps
// locked. A lock on the temporary itself would block those that MPI-IO takes on NFS.
const lockSuffix = ".trine"

// A Pending is a hidden file that will replace another, or be removed.
type Pending struct {
	file *renameio.PendingFile
	lock *os.File

	dismiss func() // the janitor
}

// begin always makes a new file, since ranks of a dying job may still be writing
// to the old one.
func begin(path string) (*Pending, error) {
	sweep(path)
	for {
		file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)),
			renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
		if err != nil {
			return nil, err
		}
		lock, err := os.OpenFile(file.Name()+lockSuffix, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			_ = file.Cleanup() // the first error says more
			return nil, err
		}
		_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) // see sweep
		p := &Pending{file, lock, hireJanitor(file.Name(), lock.Name())}
		if _, err := os.Lstat(file.Name()); !errors.Is(err, os.ErrNotExist) {
			return p, nil
		}
		_ = p.Discard() // another writer swept it away before it was locked
	}
}

// sweep removes what killed writers of path have left, as far as it may. On a file
// system without locks it takes a living writer's file too; that writer then fails,
// and path is unharmed.
func sweep(path string) {
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return
	}
	names, _ := dir.Readdirnames(0)
	_ = dir.Close()
	prefix := "." + filepath.Base(path)
	for _, name := range names {
		if number, ours := strings.CutPrefix(name, prefix); !ours || strings.TrimLeft(number, "0123456789") != lockSuffix {
			continue
		}
		name = filepath.Join(dir.Name(), name)
		lock, err := os.OpenFile(name, os.O_RDWR|syscall.O_NOFOLLOW, 0)
		if err != nil {
			continue
		}
		if !errors.Is(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
			_ = os.Remove(strings.TrimSuffix(name, lockSuffix))
			_ = os.Remove(name)
		}
		_ = lock.Close()
	}
}

// Name returns the hidden file's path, by which other processes can open it.
func (p *Pending) Name() string { return p.file.Name() }

// Commit puts the file in place, so that it outlasts a power cut, or else removes it.
func (p *Pending) Commit() error {
	err := p.file.CloseAtomicallyReplace()
	_ = p.Discard() // it can fail only after an error that says more
	if err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(p.Name()))
	if err == nil {
		err = cmp.Or(dir.Sync(), dir.Close())
	}
	// Some directories cannot be read, and some file systems do not flush them.
	if errors.Is(err, os.ErrPermission) || errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

// Discard removes the file.
func (p *Pending) Discard() error {
	err := p.file.Cleanup()
	_ = p.lock.Close()           // first, or NFS would keep it under another name
	_ = os.Remove(p.lock.Name()) // another writer may have been quicker
	p.dismiss()
	return err
}
