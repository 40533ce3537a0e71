// Package outfile writes files that appear whole or not at all.
package outfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Check finds out, before any long work, whether path could be written.
func Check(path string) error {
	f, err := create(path)
	if err != nil {
		return refusal(path, err)
	}
	return f.Cleanup()
}

// Write replaces the file at path, or the one that it links to.
func Write(path string, data []byte) error {
	f, err := create(path)
	if err != nil {
		return refusal(path, err)
	}
	if _, err = f.Write(data); err == nil {
		err = f.CloseAtomicallyReplace()
	}
	if err != nil {
		return errors.Join(refusal(path, err), f.Cleanup())
	}
	return nil
}

func create(path string) (*renameio.PendingFile, error) {
	if path == "" {
		return nil, errors.New("the name is empty")
	}
	// Renaming heeds neither what the old file is nor its permissions.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		if info, err := os.Stat(target); err != nil || !info.Mode().IsRegular() {
			return nil, errors.New("it is not a regular file")
		}
		old, err := os.OpenFile(target, os.O_WRONLY, 0)
		if err != nil {
			return nil, err
		}
		_ = old.Close() // it is unchanged
		path = target
	}
	return renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)),
		renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
}

func refusal(path string, err error) error {
	if cause := (*fs.PathError)(nil); errors.As(err, &cause) {
		err = cause.Err // the temporary file's name would only confuse
	}
	return fmt.Errorf("cannot write %q: %w; name a writable file in a directory that exists", path, err)
}
