package arrayio

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/trine-hpc/trine/internal/agree"
	"github.com/trine-hpc/trine/internal/mtx"
	"github.com/trine-hpc/trine/internal/team"
)

// An Error is a failure to read or write a file. It is the same on all ranks. Of
// several faults in a file it reports the first, whatever the number of ranks.
type Error struct {
	Path string
	Line int   // from 1, or 0 if the fault has no line
	Err  error // errors.Is finds fs.ErrNotExist and fs.ErrPermission in it
}

// Error returns the path, the line if there is one, and the cause.
//
// Not collective.
func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.Path, e.Err)
	}
	return fmt.Sprintf("%s: line %d: %v", e.Path, e.Line, e.Err)
}

// Unwrap returns the cause.
//
// Not collective.
func (e *Error) Unwrap() error { return e.Err }

// fileError names the file in an error that all ranks have, which may be nil.
func fileError(path string, err error) error {
	if err == nil {
		return nil
	}
	if fault := (*mtx.Error)(nil); errors.As(err, &fault) {
		return &Error{path, fault.Line, errors.New(fault.Message)}
	}
	return &Error{path, 0, withoutPath(err)}
}

// withoutPath drops the name that the system puts in its errors, which would
// repeat the user's or show a temporary one.
func withoutPath(err error) error {
	switch e := err.(type) { //nolint:errorlint // a wrapper's own words must stay
	case *fs.PathError:
		return e.Err
	case *os.LinkError:
		return e.Err
	}
	return err
}

// share returns the same error on all ranks, or nil if none has one. Collective.
func share(t *team.Team, err error) error {
	return t.Voter().Vote(agree.Of("arrayio"), withoutPath(err), func() string { return "a file operation" })
}
