// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
)

// Check finds out, before any long work, whether path could be written.
func Check(path string) error {
	f, err := Create(path)
	if err != nil {
		return cannotWrite(path, err)
	}
	f.Discard()
	return nil
}

// Write replaces the file at path, or the one that it links to.
func Write(path string, data []byte) error {
	f, err := Create(path)
	if err != nil {
		return cannotWrite(path, err)
	}
	defer f.Discard()
	if _, err = f.Write(data); err == nil {
		err = f.Commit()
	}
	if err != nil {
		return cannotWrite(path, err)
	}
	return nil
}

func cannotWrite(path string, err error) error {
	if cause := (*fs.PathError)(nil); errors.As(err, &cause) {
		err = cause.Err // the temporary file's name would only confuse
	}
	return fmt.Errorf("cannot write %q: %w; name a writable file in a directory that exists", path, err)
}
