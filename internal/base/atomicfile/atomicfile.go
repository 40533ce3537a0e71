// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrNotRegular refuses a path that is not a plain file.
var ErrNotRegular = errors.New("it is a directory, pipe or device, not a regular file")

// Check finds out, before any long work, whether path could be written.
func Check(path string) error {
	f, err := Create(path)
	if err != nil {
		return refusal(path, err)
	}
	return f.Discard()
}

// Write replaces the file at path, or the one that it links to.
func Write(path string, data []byte) error {
	f, err := Create(path)
	if err != nil {
		return refusal(path, err)
	}
	if _, err := f.file.Write(data); err != nil {
		return errors.Join(refusal(path, err), f.Discard())
	}
	if err := f.Commit(); err != nil {
		return refusal(path, err)
	}
	return nil
}

// Create starts a temporary file that will replace path. It lies in the same
// directory, where the other hosts can see it too. Those that killed writers of
// path have left are removed.
func Create(path string) (*Pending, error) {
	if path == "" {
		return nil, errors.New("the name is empty")
	}
	// Renaming heeds neither what the old file is nor its permissions.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		if info, err := os.Stat(target); err != nil || !info.Mode().IsRegular() {
			return nil, ErrNotRegular
		}
		old, err := os.OpenFile(target, os.O_WRONLY, 0)
		if err != nil {
			return nil, err
		}
		_ = old.Close() // it is unchanged
		path = target
	} else if target, err := os.Readlink(path); err == nil {
		return nil, fmt.Errorf("it is a symbolic link to %s, which does not exist; create that file, or name it instead", target)
	}
	f, err := begin(path)
	if cause := (*fs.PathError)(nil); errors.As(err, &cause) {
		err = fmt.Errorf("cannot create a file in %s: %w", filepath.Dir(path), cause.Err)
	}
	return f, err
}

func refusal(path string, err error) error {
	if cause := (*fs.PathError)(nil); errors.As(err, &cause) {
		err = cause.Err // the temporary file's name would only confuse
	}
	return fmt.Errorf("cannot write %q: %w; name a writable file in a directory that exists", path, err)
}
