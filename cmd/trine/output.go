package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/outfile"
	"github.com/trine-hpc/trine/runtime"
)

// checkArrayOutput refuses, before any long work, a path that arrayio.Write
// would refuse after it. An empty path means no output. Collective.
func checkArrayOutput(t *runtime.Team, path string) error {
	if path == "" {
		return nil
	}
	endings := []string{".npy", ".mtx", ".mtx.gz"}
	if !slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(strings.ToLower(path), ending) }) {
		return fmt.Errorf("cannot write %q: its name must end in one of %s", path, strings.Join(endings, ", "))
	}
	var err error
	if t.Rank() == 0 {
		err = outfile.Check(path)
	}
	return t.Agree(err)
}
