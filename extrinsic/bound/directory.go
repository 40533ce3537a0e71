package bound

import (
	"io/fs"

	"github.com/trine-hpc/trine/internal/native/build"
)

// Directory marks sources that were found in directories, so that a routine which cannot be linked
// fails alone. named lists those that were named one by one, and flags holds each source's own.
//
// Not collective.
func Directory(sources fs.FS, named []string, flags map[string][]string) fs.FS {
	return &build.Directory{FS: sources, Of: build.Layout{Named: named, Flags: flags}}
}
