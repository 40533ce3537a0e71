// Package build compiles Fortran and C sources into a cached shared object.
package build

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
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
}

// Read takes a snapshot of fsys, less its hidden files.
func Read(fsys fs.FS) (*Tree, error) {
	if fsys == nil {
		return nil, errors.New("the sources are nil; pass an embed.FS or an os.DirFS")
	}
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
	if len(t.sources) == 0 {
		return nil, fmt.Errorf("no source among %d files; a source's name must end in one of %s",
			len(t.files), strings.Join(slices.Sorted(maps.Keys(languages)), " "))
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

// String names the first few sources.
func (t *Tree) String() string {
	const shown = 3
	if more := len(t.sources) - shown; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(t.sources[:shown], ", "), more)
	}
	return strings.Join(t.sources, ", ")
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
