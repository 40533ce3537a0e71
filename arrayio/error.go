package arrayio

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/files/teamfile"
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

// checkFile is [collective.Check] for the failure of a file, which it names.
func checkFile(path string, err error) {
	if err != nil {
		line, cause := teamfile.Locate(err)
		collective.Check(&Error{path, line, cause})
	}
}
