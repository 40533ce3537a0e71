package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/outfile"
	"github.com/trine-hpc/trine/runtime"
)

// requireFileNames keeps an unset shell variable from passing for a flag's default.
func requireFileNames(cmd *cobra.Command, flags ...string) error {
	for _, name := range flags {
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty; name a file, or leave the flag out", name)
		}
	}
	return nil
}

// A namedFile is a path, empty if it was not given, and what messages call it.
type namedFile struct{ role, path string }

// checkFiles refuses, before any long work, outputs that cannot be written, or that would
// replace each other or an input. An empty path means no file.
func checkFiles(inputs []namedFile, outputs ...namedFile) error {
	taken := slices.Clone(inputs)
	for _, out := range outputs {
		if out.path == "" {
			continue
		}
		if err := outfile.Check(out.path); err != nil {
			return err
		}
		for _, other := range taken {
			if other.path != "" && samePlace(out.path, other.path) {
				return fmt.Errorf("%s and %s are the same file, %s; name another for %[2]s", other.role, out.role, out.path)
			}
		}
		taken = append(taken, out)
	}
	return nil
}

// checkOutputs is checkFiles on rank 0. Collective.
func checkOutputs(t *runtime.Team, inputs []namedFile, outputs ...namedFile) (err error) {
	if t.Rank() == 0 {
		err = checkFiles(inputs, outputs...)
	}
	return t.Agree(err)
}

// checkArrayOutputs also refuses the names that arrayio.Write would. Collective.
func checkArrayOutputs(t *runtime.Team, inputs []namedFile, outputs ...namedFile) error {
	endings := []string{".npy", ".mtx", ".mtx.gz"}
	for _, out := range outputs {
		if out.path != "" && !slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(strings.ToLower(out.path), ending) }) {
			return fmt.Errorf("cannot write %q: its name must end in one of %s", out.path, strings.Join(endings, ", "))
		}
	}
	return checkOutputs(t, inputs, outputs...)
}

// samePlace sees through links, also for files that do not exist yet.
func samePlace(a, b string) bool {
	same := func(a, b string) bool {
		infoA, errA := os.Stat(a)
		infoB, errB := os.Stat(b)
		return errA == nil && errB == nil && os.SameFile(infoA, infoB)
	}
	dirA, nameA := filepath.Split(a)
	dirB, nameB := filepath.Split(b)
	return same(a, b) || nameA == nameB && same(dirA+".", dirB+".")
}
