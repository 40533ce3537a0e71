package sourceset

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/trine-hpc/trine/internal/native/build"
)

const fpmManifest = "fpm.toml"

// A manifest is what a build needs of fpm.toml.
type manifest struct {
	Version string
	Library struct {
		SourceDir  string      `toml:"source-dir"`
		IncludeDir stringOrAll `toml:"include-dir"`
	}
	Executable []struct {
		SourceDir string `toml:"source-dir"`
	}
	Fortran struct {
		SourceForm string `toml:"source-form"`
	}
	Preprocess   map[string]struct{ Macros stringOrAll }
	Dependencies map[string]dependency
}

// stringOrAll is a string or an array of them.
type stringOrAll []string

func (s *stringOrAll) UnmarshalTOML(value any) error {
	values, isArray := value.([]any)
	if !isArray {
		values = []any{value}
	}
	for _, v := range values {
		*s = append(*s, fmt.Sprint(v))
	}
	return nil
}

// A dependency is a table, or the version of something that the system provides.
type dependency struct{ path string }

func (d *dependency) UnmarshalTOML(value any) error {
	table, _ := value.(map[string]any)
	d.path, _ = table["path"].(string)
	return nil
}

// addPackage adds the library of an fpm package, and those of its dependencies. Of the top one, it adds the programs too.
func (c *collector) addPackage(dir, top string) error {
	var m manifest
	if _, err := toml.DecodeFile(filepath.Join(dir, fpmManifest), &m); err != nil {
		return fmt.Errorf("cannot read %s: %w", filepath.Join(dir, fpmManifest), err)
	}
	if m.Library.IncludeDir == nil {
		m.Library.IncludeDir = []string{"include"}
	}
	var like source
	for _, folder := range m.Library.IncludeDir {
		like.dirs = append(like.dirs, filepath.Join(dir, folder))
	}
	folders := []string{cmp.Or(m.Library.SourceDir, "src")}
	if dir == top {
		folders = append(folders, "app")
		for _, program := range m.Executable {
			folders = append(folders, cmp.Or(program.SourceDir, "app"))
		}
	}
	first := len(c.sources)
	for _, folder := range folders {
		files, err := list(filepath.Join(dir, folder), false)
		if err != nil && !os.IsNotExist(err) {
			return fmt.Errorf("cannot read the sources: %w", err)
		}
		c.addFiles(files, like)
	}
	for _, s := range c.sources[first:] {
		s.flags = m.flags(s.path)
	}
	for _, name := range slices.Sorted(maps.Keys(m.Dependencies)) {
		folder := filepath.Join(top, "build", "dependencies", name) // where fpm fetches it to
		if path := m.Dependencies[name].path; filepath.IsAbs(path) {
			folder = filepath.Clean(path)
		} else if path != "" {
			folder = filepath.Join(dir, path)
		}
		if !c.directories[folder] && isFile(filepath.Join(folder, fpmManifest)) {
			c.directories[folder] = true
			if err := c.addPackage(folder, top); err != nil {
				return err
			}
		}
	}
	if dir == top && len(c.sources) == 0 {
		return fmt.Errorf("%s puts the sources in %q, but there are none; correct it, or give the folders of the code", filepath.Join(dir, fpmManifest), folders)
	} else if dir == top {
		return c.skipOthers(dir)
	}
	return nil
}

func (m *manifest) flags(file string) (flags []string) {
	cpp, preprocessed := m.Preprocess["cpp"]
	for _, macro := range cpp.Macros {
		flags = append(flags, "-D"+strings.ReplaceAll(macro, "{version}", m.Version))
	}
	if !build.IsFortran(file) {
		return flags
	}
	if preprocessed {
		flags = append(flags, "-cpp")
	}
	if m.Fortran.SourceForm == "fixed" || m.Fortran.SourceForm == "free" {
		flags = append(flags, "-f"+m.Fortran.SourceForm+"-form")
	}
	return flags
}

// skipOthers lists the folders of a package whose sources are not taken.
func (c *collector) skipOthers(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		folder := filepath.Join(dir, entry.Name())
		if !entry.IsDir() || entry.Name()[0] == '.' || entry.Name() == "build" {
			continue
		}
		files, _ := list(folder, false) // what cannot be read is not wanted either
		if sources := keep(files, build.IsSource); len(sources) > 0 && !slices.ContainsFunc(sources, func(file string) bool { return c.byPath[file] != nil }) {
			c.skip(folder, "it is not part of the library that fpm.toml describes; give it too if you want it")
		}
	}
	return err
}
