package build

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// WithSections returns a shared object's bytes with more sections, which the loader
// ignores and strip keeps.
func WithSections(object string, sections map[string][]byte) ([]byte, error) {
	dir, err := os.MkdirTemp("", "trine")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // leftovers only waste space
	var args []string
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		file := filepath.Join(dir, name)
		if err := os.WriteFile(file, sections[name], 0o644); err != nil {
			return nil, err
		}
		args = append(args, "--add-section", name+"="+file)
	}
	result := filepath.Join(dir, "library.so")
	if output, err := exec.Command("objcopy", append(args, object, result)...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("cannot pack the library: %w; it needs a working objcopy (Debian: binutils)\n%s", err, output)
	}
	return os.ReadFile(result)
}
