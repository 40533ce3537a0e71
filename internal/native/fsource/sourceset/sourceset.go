// Package sourceset gathers the source files and directories that a command line names, and the
// files that they include, into a file system that can be built anywhere.
package sourceset

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/trine-hpc/trine/internal/native/build"
)

// A Set is a snapshot of the files.
type Set struct {
	fs.FS
	Root  string   // the deepest directory that holds them all, as an absolute path
	Names []string // in the FS, and below Root on disk; sorted
	// Given holds those of the Names that Collect was given or found in a directory, once each and in that order.
	Given []string
	// Modules holds the absolute paths of the .mod files that it was given, or found in a directory without sources.
	Modules []string

	layout   *build.Layout
	skipped  []build.Omission
	searched map[string]bool // the -I directories in which a file was found
}

// Layout returns nil unless sources came from a directory.
func (s *Set) Layout() *build.Layout { return s.layout }

// Skipped returns the parts of the directories that are not even tried.
func (s *Set) Skipped() []build.Omission { return s.skipped }

// Without returns the set less the files that are left out whole.
func (s *Set) Without(omitted []build.Omission) *Set {
	files, snapshot := build.OmittedFiles(omitted), maps.Clone(s.FS.(fstest.MapFS))
	for _, name := range files {
		delete(snapshot, name)
	}
	isGone := func(name string) bool { return snapshot[name] == nil }
	rest := *s
	rest.FS, rest.layout = snapshot, s.layout.Without(files)
	rest.Names, rest.Given = slices.DeleteFunc(slices.Clone(s.Names), isGone), slices.DeleteFunc(slices.Clone(s.Given), isGone)
	return &rest
}

// A source is a file to compile. Its paths are absolute.
type source struct {
	path  string
	named bool
	flags []string // its own, without -I
	// dirs are its own -I directories: those of its project, whose files come along, and those of the system.
	dirs, systemDirs []string
}

// A collector holds a Set while it is gathered.
type collector struct {
	Set
	dirs        []string // the relative -I directories among the flags
	absolute    []string // the others
	sources     []*source
	byPath      map[string]*source
	files       map[string][]byte
	included    map[string][]string // by file
	byBase      map[string][]string // all files of the directories
	directories map[string]bool     // that have been read
}

// Collect reads files and directories of sources, and what those include from beside themselves, from a
// relative -I directory among the flags, or from elsewhere in the directories. Any other include is the system's.
func Collect(paths, flags []string) (*Set, error) {
	c := &collector{byPath: map[string]*source{}, files: map[string][]byte{}, byBase: map[string][]string{}, directories: map[string]bool{}}
	c.searched, c.included = map[string]bool{}, map[string][]string{}
	mapDirs("-I", flags, func(dir string) string { c.dirs = append(c.dirs, dir); return dir })
	c.absolute = slices.DeleteFunc(build.IncludeDirs(flags), func(dir string) bool { return !filepath.IsAbs(dir) })
	for _, path := range paths {
		if err := c.addPath(path); err != nil {
			return nil, err
		}
	}
	for _, s := range c.sources {
		if err := c.read(s.path, s, map[string]bool{}); err != nil {
			return nil, fmt.Errorf("cannot read a source: %w", err)
		}
	}
	if err := c.index(c.files); err != nil {
		return nil, err
	}
	c.describe()
	return &c.Set, nil
}

func (c *collector) addPath(path string) error {
	whole, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		return fmt.Errorf("cannot read a source: %w", err)
	case info.IsDir():
		return c.addDirectory(whole, path)
	case !info.Mode().IsRegular():
		return fmt.Errorf("the source %s is neither a file nor a directory", path)
	case filepath.Ext(path) == ".mod":
		c.Modules = append(c.Modules, whole)
	case info.Name() == compileCommands || info.Name() == fpmManifest:
		return c.addDirectory(filepath.Dir(whole), filepath.Dir(path))
	default:
		c.add(source{path: whole}).named = true
	}
	return nil
}

// add keeps the first flags that a source is given.
func (c *collector) add(s source) *source {
	if first := c.byPath[s.path]; first == nil {
		c.byPath[s.path], c.sources = &s, append(c.sources, &s)
	} else if first.flags == nil && first.dirs == nil {
		first.flags, first.dirs, first.systemDirs = s.flags, s.dirs, s.systemDirs
	}
	return c.byPath[s.path]
}

// It may match a line that the compiler skips, which only adds a file.
var include = regexp.MustCompile(`(?im)^[ \t]*#?[ \t]*include[ \t]*['"<]([^'">\r\n]+)['">]`)

// read adds a file that is part of a source, and those that it includes.
func (c *collector) read(path string, s *source, seen map[string]bool) (err error) {
	if seen[path] {
		return nil
	}
	seen[path] = true
	if _, known := c.files[path]; !known {
		if c.files[path], err = os.ReadFile(path); err != nil {
			return err
		}
	}
	for _, name := range c.includes(path) {
		if found := c.find(name, path, s); found != "" {
			if err := c.read(found, s, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

// includes returns the relative names that a file includes.
func (c *collector) includes(path string) []string {
	names, known := c.included[path]
	if !known {
		for line := range bytes.Lines(c.files[path]) {
			if start := bytes.TrimLeft(line, " \t"); len(start) == 0 || !strings.ContainsRune("#iI", rune(start[0])) {
				continue // which is far quicker than the pattern
			}
			if m := include.FindSubmatch(line); m != nil && !filepath.IsAbs(string(m[1])) {
				names = append(names, string(m[1]))
			}
		}
		c.included[path] = names
	}
	return names
}

// find returns the file that a part of a source includes by a name, or "".
func (c *collector) find(name, part string, s *source) string {
	for i, dir := range slices.Concat([]string{filepath.Dir(part), filepath.Dir(s.path)}, s.dirs, c.dirs) {
		if found := filepath.Join(dir, name); isFile(found) {
			if dir == "/usr/include" || dir == "/usr/local/include" { // beside an installed header, where the compiler looks anyway
				return ""
			}
			if i >= 2 {
				c.searched[dir] = true
			}
			return found
		}
	}
	dir := c.folderOf(name, s)
	if dir == "" {
		return ""
	}
	s.dirs, c.searched[dir] = append(slices.Clip(s.dirs), dir), true
	return filepath.Join(dir, name)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

var directive = regexp.MustCompile(`(?m)^#[ \t]*(if|define|include)`)

// describe fills in what depends on the root.
func (c *collector) describe() {
	layout := &build.Layout{Flags: map[string][]string{}}
	for _, s := range c.sources {
		name, flags := c.below(s.path), slices.Clone(s.flags)
		c.Given = append(c.Given, name)
		if s.named {
			layout.Named = append(layout.Named, name)
		}
		// Without the preprocessor, gfortran would only warn, and compile both sides of an #ifdef.
		if ext := filepath.Ext(name); build.IsFortran(name) && ext == strings.ToLower(ext) && !slices.Contains(flags, "-cpp") && directive.Match(c.files[s.path]) {
			flags = append(flags, "-cpp")
		}
		for _, dir := range s.dirs {
			if c.searched[dir] {
				flags = append(flags, "-I"+c.below(dir))
			}
		}
		for _, dir := range s.systemDirs {
			flags = append(flags, "-I"+dir)
		}
		if len(flags) > 0 {
			layout.Flags[name] = flags
		}
	}
	if slices.Sort(layout.Named); len(layout.Named) < len(c.sources) {
		c.layout = layout
	}
	for i, o := range c.skipped {
		if name := c.below(o.File); filepath.IsLocal(name) {
			c.skipped[i].File = name
		}
	}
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

// FortranFlags is [Set.Flags] with -I for the directories of the Modules.
func (s *Set) FortranFlags(flags []string) []string {
	return append(s.Flags(flags), includeFlags(s.Modules)...)
}

func includeFlags(modules []string) (flags []string) {
	for _, module := range modules {
		if flag := "-I" + filepath.Dir(module); !slices.Contains(flags, flag) {
			flags = append(flags, flag)
		}
	}
	return flags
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
