// Package solib finds and inspects shared objects without loading them.
package solib

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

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

// SystemDirs returns the directories that the loader searches by default.
var SystemDirs = sync.OnceValue(func() []string {
	return append(configuredDirs("/etc/ld.so.conf", map[string]bool{}), "/lib64", "/usr/lib64", "/lib", "/usr/lib")
})

func configuredDirs(file string, seen map[string]bool) (dirs []string) {
	text, err := os.ReadFile(file)
	if err != nil || seen[file] {
		return nil
	}
	seen[file] = true
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
		if filepath.IsAbs(line) {
			dirs = append(dirs, filepath.Clean(line))
		} else if pattern, ok := strings.CutPrefix(line, "include"); ok {
			if pattern = strings.TrimSpace(pattern); !filepath.IsAbs(pattern) {
				pattern = filepath.Join(filepath.Dir(file), pattern)
			}
			included, _ := filepath.Glob(pattern) // a bad pattern includes nothing
			for _, file := range included {
				dirs = append(dirs, configuredDirs(file, seen)...)
			}
		}
	}
	return dirs
}

func environmentDirs() []string {
	return strings.FieldsFunc(os.Getenv("LD_LIBRARY_PATH"), func(r rune) bool { return r == ':' })
}

// programDirs returns the directories that were linked into this program.
var programDirs = sync.OnceValue(func() []string {
	path, _ := os.Executable() // an unreadable program names none
	return inspect(path, func(f *elf.File) []string {
		return append(embeddedDirs(f, elf.DT_RPATH, path), embeddedDirs(f, elf.DT_RUNPATH, path)...)
	})
})

// Linked returns the file of that name in an object's own run path, or "".
func Linked(object, file string) string {
	return inspect(object, func(f *elf.File) string {
		path, _ := findFile(file, append(embeddedDirs(f, elf.DT_RPATH, object), embeddedDirs(f, elf.DT_RUNPATH, object)...))
		return path
	})
}

func embeddedDirs(f *elf.File, tag elf.DynTag, path string) (dirs []string) {
	origin := strings.NewReplacer("$ORIGIN", filepath.Dir(path), "${ORIGIN}", filepath.Dir(path))
	lists, _ := f.DynString(tag) // the loader reports a damaged file
	for _, list := range lists {
		dirs = append(dirs, filepath.SplitList(origin.Replace(list))...)
	}
	return dirs
}
