package abi

import (
	"io/fs"
	"regexp"

	"github.com/trine-hpc/trine/internal/native/build"
)

var (
	localCall = regexp.MustCompile(`(?i)\btrine_`)
	// localFiles holds what a mention of each of the local library's files looks like.
	localFiles = []struct {
		name    string
		mention *regexp.Regexp
	}{
		{"trine_local.f90", regexp.MustCompile(`(?i)\btrine_local([^\w.]|$)`)},
		{"trine_local.h", regexp.MustCompile(`\btrine_local\.h\b`)},
	}
)

// withLocalLibrary adds what the sources need to call the local library. Its routines
// are in the executable, so undefined symbols are then left for the loader to report.
func withLocalLibrary(sources *build.Tree, library fs.FS) (_ *build.Tree, linkFlags []string, err error) {
	if library == nil || !sources.Mentions(localCall) {
		return sources, nil, nil
	}
	tree := sources
	for _, file := range localFiles {
		if !sources.Mentions(file.mention) || sources.Holds(file.name) {
			continue
		}
		content, err := fs.ReadFile(library, file.name)
		if err != nil {
			return nil, nil, err
		}
		tree = tree.With(file.name, content)
	}
	return tree, []string{"-Wl,-z,undefs"}, nil
}
