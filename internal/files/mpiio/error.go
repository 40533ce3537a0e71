package mpiio

import (
	"io/fs"
	"os"
)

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
