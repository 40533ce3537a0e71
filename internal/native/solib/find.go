// Package solib finds and inspects shared objects without loading them.
package solib

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
)

// Find returns the absolute path of a library given by path, by file name or
// by short name. It looks in dirs before the loader's own directories.
func Find(name string, dirs ...string) (string, error) {
	if strings.Contains(name, "/") {
		if _, err := os.Stat(name); err != nil {
			return "", fmt.Errorf("cannot find library: %w", err)
		}
		return filepath.Abs(name)
	}
	dirs = slices.Concat(dirs, environmentDirs(), programDirs(), SystemDirs())
	files := fileNames(name)
	for _, file := range files {
		if path, ok := findFile(file, dirs); ok {
			return filepath.Abs(path)
		}
		if path, ok := findVersioned(file, dirs); ok {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("cannot find library %q: no %s in LD_LIBRARY_PATH or the system's directories; "+
		"install it, add its directory to LD_LIBRARY_PATH, or give a path with a slash", name, strings.Join(files, " or "))
}

func fileNames(name string) []string {
	switch {
	case name == "scalapack":
		return []string{"libscalapack-" + mpibuild.Tag + ".so", "libscalapack.so"}
	case strings.HasSuffix(name, ".so") || strings.Contains(name, ".so."):
		return []string{name}
	default:
		return []string{"lib" + name + ".so"}
	}
}

func findFile(file string, dirs []string) (path string, found bool) {
	for _, dir := range dirs {
		if path := filepath.Join(dir, file); loadable(path) {
			return path, true
		}
	}
	return "", false
}

// findVersioned returns the highest file.N in the first directory that has one.
func findVersioned(file string, dirs []string) (path string, found bool) {
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // search paths often name missing directories
		var highest []int
		for _, entry := range entries {
			suffix, ok := strings.CutPrefix(entry.Name(), file+".")
			if !ok {
				continue
			}
			candidate := filepath.Join(dir, entry.Name())
			if v := parseVersion(suffix); slices.Compare(v, highest) > 0 && loadable(candidate) {
				path, highest = candidate, v
			}
		}
		if highest != nil {
			return path, true
		}
	}
	return "", false
}

func parseVersion(text string) (version []int) {
	for part := range strings.SplitSeq(text, ".") {
		n, err := strconv.Atoi(part)
		if err != nil {
			return nil
		}
		version = append(version, n)
	}
	return version
}
