// Package build compiles Fortran, C and C++ sources into a cached shared object.
package build

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

type language int

const (
	notSource language = iota
	fixedForm
	freeForm
	cLanguage
	cxxLanguage
)

// These are the suffixes that GCC knows.
var languages = map[string]language{
	".f": fixedForm, ".for": fixedForm, ".ftn": fixedForm, ".fpp": fixedForm,
	".F": fixedForm, ".FOR": fixedForm, ".FTN": fixedForm, ".FPP": fixedForm,
	".f90": freeForm, ".f95": freeForm, ".f03": freeForm, ".f08": freeForm,
	".F90": freeForm, ".F95": freeForm, ".F03": freeForm, ".F08": freeForm,
	".c":  cLanguage,
	".cc": cxxLanguage, ".cpp": cxxLanguage, ".cxx": cxxLanguage, ".c++": cxxLanguage, ".C": cxxLanguage, ".CPP": cxxLanguage,
}

func languageOf(name string) language { return languages[path.Ext(name)] }

// IsSource reports whether a file's name is that of a source in any language.
func IsSource(name string) bool { return languageOf(name) != notSource }

// IsFortran reports whether a file's name is that of a Fortran source.
func IsFortran(name string) bool {
	return languageOf(name) == fixedForm || languageOf(name) == freeForm
}

// IsC reports whether a file's name is that of a C source.
func IsC(name string) bool { return languageOf(name) == cLanguage }

// IsCXX reports whether a file's name is that of a C++ source.
func IsCXX(name string) bool { return languageOf(name) == cxxLanguage }

// IsHeader reports whether a file's name is that of a C or C++ header.
func IsHeader(name string) bool {
	return slices.Contains([]string{".h", ".hh", ".hpp", ".hxx", ".H"}, path.Ext(name))
}

// A Tree is a snapshot of the user's files, so that what is compiled is what
// was hashed.
type Tree struct {
	files     map[string][]byte
	sources   []string
	layout    *Layout         // nil unless the files come from a directory
	generated map[string]bool // the files that Trine added
	units     []Unit
}

// Read takes a snapshot of fsys, less its hidden files.
func Read(fsys fs.FS) (*Tree, error) {
	t := &Tree{files: map[string][]byte{}}
	if directory, ok := fsys.(interface{ Layout() *Layout }); ok {
		t.layout = directory.Layout()
	}
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(path.Base(name), ".")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case err != nil || hidden || entry.IsDir():
			return err
		default:
			return t.add(fsys, name)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read the sources: %w", err)
	}
	return t, nil
}

func (t *Tree) add(fsys fs.FS, name string) error {
	if !fs.ValidPath(name) {
		return &fs.PathError{Op: "read", Path: name, Err: fs.ErrInvalid}
	}
	if languageOf(name) != notSource {
		t.sources = append(t.sources, name)
	} else if info, err := fs.Stat(fsys, name); err != nil || !info.Mode().IsRegular() {
		return nil // a pipe or a dangling link cannot be included
	}
	content, err := fs.ReadFile(fsys, name)
	t.files[name] = content
	return err
}

// With returns the tree and one more file, of Trine's making. The zero Tree is empty.
func (t *Tree) With(name string, content []byte) *Tree {
	u := *t
	u.files, u.generated = map[string][]byte{name: content}, map[string]bool{name: true}
	maps.Copy(u.files, t.files)
	maps.Copy(u.generated, t.generated)
	if IsSource(name) {
		u.sources = append(slices.Clip(t.sources), name)
	}
	return &u
}

// without returns the tree less some of its sources.
func (t *Tree) without(sources []string) *Tree {
	u := *t
	u.files = maps.Clone(t.files)
	for _, name := range sources {
		delete(u.files, name)
	}
	u.sources = slices.DeleteFunc(slices.Clone(t.sources), func(name string) bool { _, kept := u.files[name]; return !kept })
	u.layout = t.layout.Without(sources)
	return &u
}

// Mentions reports whether the content of any file matches.
func (t *Tree) Mentions(pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(t.files)), pattern.Match)
}

// Holds reports whether a file in any directory has that name.
func (t *Tree) Holds(base string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(t.files)), func(name string) bool { return path.Base(name) == base })
}

// Digest sums up the names and contents of the files, and how they are to be built.
func (t *Tree) Digest() string { return t.digest(true) }

func (t *Tree) digest(withGenerated bool) string {
	var files []string
	for _, name := range slices.Sorted(maps.Keys(t.files)) {
		if withGenerated || !t.isGenerated(name) {
			files = append(files, name, fmt.Sprintf("%x", sha256.Sum256(t.files[name])))
		}
	}
	for _, u := range t.units {
		files = append(files, u.Name, Digest(u.Wordings))
	}
	if t.layout != nil {
		files = append(files, fmt.Sprintf("%q", *t.layout))
	}
	return Digest(files)
}

// HasSources reports whether there is anything to compile.
func (t *Tree) HasSources() bool { return len(t.sources)+len(t.units) > 0 }

func (t *Tree) isGenerated(name string) bool { return t.generated[name] }

// String names the first few of the user's sources, or else headers.
func (t *Tree) String() string {
	const shown = 3
	own := slices.DeleteFunc(slices.Clone(t.sources), t.isGenerated)
	if len(own) == 0 {
		own = slices.DeleteFunc(slices.Sorted(maps.Keys(t.files)), func(name string) bool { return !IsHeader(name) || t.isGenerated(name) })
	}
	if t.isGenerated(archivesSource) {
		return "the static libraries"
	} else if len(own) == 0 {
		return "the interface"
	}
	if more := len(own) - shown; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(own[:shown], ", "), more)
	}
	return strings.Join(own, ", ")
}

func (t *Tree) validate() error {
	if !t.HasSources() {
		return fmt.Errorf("no source among %d files; a source's name must end in one of %s",
			len(t.files), strings.Join(slices.Sorted(maps.Keys(languages)), " "))
	}
	return nil
}

func (t *Tree) has(wanted ...language) bool {
	return slices.ContainsFunc(t.sources, func(name string) bool { return slices.Contains(wanted, languageOf(name)) }) ||
		slices.ContainsFunc(t.units, func(u Unit) bool { return slices.Contains(wanted, languageOf(u.file())) })
}

func (t *Tree) write(dir string, skip func(name string) bool) error {
	for name, content := range t.files {
		if skip(name) {
			continue
		}
		target := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(target, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
