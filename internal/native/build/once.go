package build

import (
	"bytes"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const workPrefix = "work-"

// produceOnce returns the file that find finds, or else has one process out of all that ask
// for stem produce it. produce works in the directory it is given, and moves only finished
// files out of it, with [publish], so a killed build is harmless.
func produceOnce(stem string, find func() string, produce func(workDir string) (string, error)) (string, error) {
	dir := filepath.Dir(stem)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", UnusableCache(err)
	}
	lock, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return "", UnusableCache(err)
	}
	defer func() { _ = lock.Close() }() // nothing was written to it

	failure := failureNote(stem + ".failed")
	earlier := failure.read()
	// Some cluster file systems have no locks. There each process builds.
	locked := flock(lock) == nil
	if found := find(); found != "" {
		return found, nil
	}
	if err := failure.since(earlier); err != nil {
		return "", err
	}
	if locked {
		removeAbandoned(dir)
	}

	workDir, err := os.MkdirTemp(dir, workPrefix)
	if err != nil {
		return "", UnusableCache(err)
	}
	defer func() { _ = os.RemoveAll(workDir) }() // the next build tries again
	made, err := produce(workDir)
	if err != nil {
		failure.write(err, workDir)
		return "", err
	}
	return made, nil
}

func flock(f *os.File) error {
	for {
		if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

func removeAbandoned(dir string) {
	entries, _ := os.ReadDir(dir) // leftovers only waste space
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), workPrefix) {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}

// publish syncs first, so that a power cut cannot leave target half written.
func publish(made, target string) error {
	f, err := os.Open(made)
	if err != nil {
		return err
	}
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(made, target)
}

// A failureNote is a file that hands a build's error to the processes that
// waited for it, so that a thousand ranks do not each fail in turn. Its first
// line is random, which lets a later process tell that it is old and try again.
type failureNote string

func (n failureNote) read() []byte {
	text, _ := os.ReadFile(string(n)) // absent until a build fails
	return text
}

func (n failureNote) since(earlier []byte) error {
	now := n.read()
	if _, message, ok := bytes.Cut(now, []byte("\n")); ok && !bytes.Equal(now, earlier) {
		return errors.New(string(message))
	}
	return nil
}

// write may fail quietly: the waiting processes then build for themselves.
func (n failureNote) write(failure error, workDir string) {
	draft := filepath.Join(workDir, "failure")
	if os.WriteFile(draft, []byte(rand.Text()+"\n"+failure.Error()), 0o644) == nil {
		_ = os.Rename(draft, string(n))
	}
}
