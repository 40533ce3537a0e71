// Package build compiles Fortran and C sources into a cached shared object.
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
)

var languages = map[string]language{
	".f": fixedForm, ".for": fixedForm, ".F": fixedForm,
	".f90": freeForm, ".F90": freeForm, ".f95": freeForm, ".f03": freeForm, ".f08": freeForm,
	".c": cLanguage,
}

func languageOf(name string) language { return languages[path.Ext(name)] }

// A Tree is a snapshot of the user's files, so that what is compiled is what
// was hashed.
type Tree struct {
	files   map[string][]byte
	sources []string
	// generated holds the alternative texts of each file that Trine added.
	generated map[string][][]byte
}

// Read takes a snapshot of fsys, less its hidden files.
func Read(fsys fs.FS) (*Tree, error) {
	t := &Tree{files: map[string][]byte{}}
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

// With returns the tree and one more file, of Trine's making. If it does not
// compile, each alternative is tried in its place. The zero Tree is empty.
func (t *Tree) With(name string, content []byte, alternatives ...[]byte) *Tree {
	u := &Tree{files: map[string][]byte{name: content}, sources: slices.Clone(t.sources), generated: map[string][][]byte{name: alternatives}}
	maps.Copy(u.files, t.files)
	maps.Copy(u.generated, t.generated)
	if languageOf(name) != notSource {
		u.sources = append(u.sources, name)
	}
	return u
}

// Mentions reports whether the content of any file matches.
func (t *Tree) Mentions(pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(t.files)), pattern.Match)
}

// Holds reports whether a file in any directory has that name.
func (t *Tree) Holds(base string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(t.files)), func(name string) bool { return path.Base(name) == base })
}

// Digest sums up the names and contents of the files.
func (t *Tree) Digest() string {
	var files []string
	for _, name := range slices.Sorted(maps.Keys(t.files)) {
		files = append(files, name, fmt.Sprintf("%x", sha256.Sum256(t.files[name])))
		for _, alternative := range t.generated[name] {
			files = append(files, string(alternative))
		}
	}
	return Digest(files)
}

// HasSources reports whether there is anything to compile.
func (t *Tree) HasSources() bool { return len(t.sources) > 0 }

func (t *Tree) isGenerated(name string) bool {
	_, ok := t.generated[name]
	return ok
}

// String names the first few of the user's sources.
func (t *Tree) String() string {
	const shown = 3
	own := slices.DeleteFunc(slices.Clone(t.sources), t.isGenerated)
	if len(own) == 0 {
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
	return slices.ContainsFunc(t.sources, func(name string) bool { return slices.Contains(wanted, languageOf(name)) })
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
