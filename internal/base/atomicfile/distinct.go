package atomicfile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// A Named file is a path, empty if none was given, and what messages call it.
type Named struct{ Role, Path string }

// Distinct refuses an output that is one of the inputs or another output, by any spelling or link.
func Distinct(inputs, outputs []Named) error {
	taken := slices.Clone(inputs)
	for _, out := range outputs {
		for _, other := range taken {
			if Same(out.Path, other.Path) {
				return fmt.Errorf("%s and %s are the same file, %s; name another for %[2]s", other.Role, out.Role, other.Path)
			}
		}
		taken = append(taken, out)
	}
	return nil
}

// Same reports whether two paths name one file, which need not exist yet. The empty path names none.
func Same(a, b string) bool {
	same := func(a, b string) bool {
		infoA, errA := os.Stat(a)
		infoB, errB := os.Stat(b)
		return errA == nil && errB == nil && os.SameFile(infoA, infoB)
	}
	dirA, nameA := filepath.Split(a)
	dirB, nameB := filepath.Split(b)
	return same(a, b) || nameA != "" && nameA == nameB && same(dirA+".", dirB+".")
}
