// Package sourceset gathers the source files that a command line names, and the
// files that they include, into a file system that can be built anywhere.
package sourceset

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"
)

// A Set is a snapshot of the files.
type Set struct {
	fs.FS
	Root  string   // the deepest directory that holds them all, as an absolute path
	Names []string // in the FS, and below Root on disk; sorted
	Given []string // those of the Names that Collect was given, once each and in that order

	searched map[string]bool // the -I directories in which a file was found
}

// It may match a line that the compiler skips, which only adds a file.
var include = regexp.MustCompile(`(?im)^[ \t]*#?[ \t]*include[ \t]*['"<]([^'">\r\n]+)['">]`)

// Collect reads the files, and those that they include from beside themselves or
// from a relative -I directory among the flags. Any other include is the system's.
func Collect(paths, flags []string) (*Set, error) {
	s := &Set{searched: map[string]bool{}}
	var dirs []string
	mapDirs("-I", flags, func(dir string) string { dirs = append(dirs, dir); return dir })
	files := map[string][]byte{}
	var add func(path, source string) error
	add = func(path, source string) (err error) {
		if _, seen := files[path]; seen {
			return nil
		}
		if files[path], err = os.ReadFile(path); err != nil {
			return err
		}
		for _, match := range include.FindAllSubmatch(files[path], -1) {
			for i, dir := range append([]string{filepath.Dir(path), filepath.Dir(source)}, dirs...) {
				found := filepath.Join(dir, string(match[1]))
				if info, err := os.Stat(found); err != nil || !info.Mode().IsRegular() || filepath.IsAbs(string(match[1])) {
					continue
				}
				if i >= 2 {
					s.searched[dir] = true
				}
				if err := add(found, source); err != nil {
					return err
				}
				break
			}
		}
		return nil
	}
	var given []string
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("cannot read a source: %w", err)
		} else if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("the source %s is not a file; name each source with its own --src", path)
		}
		whole, err := filepath.Abs(path)
		if err == nil && !slices.Contains(given, whole) {
			given, err = append(given, whole), add(whole, whole)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read a source: %w", err)
		}
	}
	err := s.index(files)
	for _, path := range given {
		s.Given = append(s.Given, s.below(path))
	}
	return s, err
}

func (s *Set) index(files map[string][]byte) error {
	dirs := slices.Collect(maps.Keys(s.searched))
	for path := range files {
		dirs = append(dirs, filepath.Dir(path))
	}
	for _, dir := range dirs {
		if s.Root == "" {
			s.Root = dir
		}
		for !filepath.IsLocal(s.below(dir)) {
			s.Root = filepath.Dir(s.Root)
		}
	}
	snapshot := fstest.MapFS{}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		name := s.below(path)
		if strings.Contains("/"+name, "/.") {
			return fmt.Errorf("%s cannot be built, since a name in %s starts with a dot; move or rename it", path, name)
		}
		s.Names, snapshot[name] = append(s.Names, name), &fstest.MapFile{Data: files[path], Mode: 0o644}
	}
	s.FS = snapshot
	return nil
}

func (s *Set) below(path string) string {
	name, _ := filepath.Rel(s.Root, path) // both are absolute
	return name
}

// Flags returns the flags as a build of the set needs them: a relative -I directory
// starts at Root if files came from it. Any other, or a -L one, is made absolute.
func (s *Set) Flags(flags []string) []string {
	flags = mapDirs("-L", flags, func(dir string) string { return dir })
	return mapDirs("-I", flags, func(dir string) string {
		if s.searched[dir] {
			return s.below(dir)
		}
		return dir
	})
}

// mapDirs passes each relative directory of an option, made absolute, through f.
func mapDirs(option string, flags []string, f func(dir string) string) []string {
	mapped := slices.Clone(flags)
	for i, flag := range flags {
		prefix, dir := "", flag
		if rest, joined := strings.CutPrefix(flag, option); joined {
			prefix, dir = option, rest
		} else if i == 0 || flags[i-1] != option {
			continue
		}
		if whole, err := filepath.Abs(dir); err == nil && dir != "" && !filepath.IsAbs(dir) {
			mapped[i] = prefix + f(whole)
		}
	}
	return mapped
}
