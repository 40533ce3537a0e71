package abi

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/signature"
	"github.com/trine-hpc/trine/internal/native/debuginfo"
	"github.com/trine-hpc/trine/internal/native/fsource"
	"github.com/trine-hpc/trine/internal/native/solib"
)

// Catalog returns what names mean in the native code. It is safe for concurrent use. The first
// look-up builds the sources. A module that they do not define is looked for where the compiler would.
func (b Build) Catalog() fsource.Catalog {
	return &catalog{
		own:    sync.OnceValues(func() (ownNames, error) { return b.ownNames() }),
		others: sync.OnceValue(func() *fsource.Modules { return b.modules() }),
	}
}

type catalog struct {
	own    func() (ownNames, error)
	others func() *fsource.Modules
	mu     sync.Mutex // guards what others returns
}

func (c *catalog) Lookup(scope, name string) (*fsource.Entity, error) {
	own, err := c.own()
	if err != nil {
		return nil, err
	}
	if scope == "" {
		return own.c.Lookup(scope, name)
	}
	e, err := own.Scopes.Lookup(scope, name)
	if !errors.Is(err, fsource.ErrNoScope) || scope[0] == '/' {
		return e, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.others().Lookup(scope, name)
}

// ownNames are those that the built library and the linked ones describe.
type ownNames struct {
	Scopes fsource.Scopes // as in a summary
	c      fsource.Catalog
}

// ownNames builds the sources.
func (b Build) ownNames() (own ownNames, err error) {
	l := New(new(hpf.File), b)
	path, err := b.compileSources()
	if err != nil {
		return own, err
	} else if path == "" {
		return ownNames{c: debuginfo.Catalog(l.withLinked())}, nil
	}
	if err := json.Unmarshal(solib.Section(path, fsource.Section), &own); err != nil {
		return own, fmt.Errorf("%s is damaged: %w; delete it and build it again", path, err)
	}
	own.c = debuginfo.Catalog(l.withLinked(path))
	return own, nil
}

func (b Build) modules() *fsource.Modules { return fsource.NewModules(b.ModuleFolders()...) }

// ModuleFolders returns where the compiler looks for module files. A relative folder is among the sources.
func (b Build) ModuleFolders() (folders []fsource.Folder) {
	flags := slices.Concat([]string{"-I."}, b.FortranFlags, wrapperFlags())
	for i, flag := range flags {
		dir, ok := strings.CutPrefix(flag, "-I")
		if ok && dir == "" && i+1 < len(flags) {
			dir = flags[i+1]
		}
		if ok && filepath.IsAbs(dir) {
			folders = append(folders, fsource.Folder{Path: dir, FS: os.DirFS(dir)})
		} else if ok && b.Sources != nil {
			if within, err := fs.Sub(b.Sources, path.Clean(dir)); err == nil {
				folders = append(folders, fsource.Folder{Path: dir, FS: within})
			}
		}
	}
	return folders
}

// wrapperFlags returns what MPI's wrapper adds to a command, or nothing on a node that has none.
func wrapperFlags() []string {
	wrapper, err := mpibuild.Fortran()
	if err != nil {
		return nil
	}
	shown, _ := exec.Command(wrapper, "-show").Output() // without it, MPI's modules are reported as not known
	return strings.Fields(string(shown))
}

// moduleSection is the part of a prebuilt file that stands in for module files, which other nodes may lack.
const moduleSection = ".trine.modules"

// summaries returns those of some objects, and then what module files show of the other routines.
func (l *Library) summaries(paths []string) ([]signature.Library, error) {
	libraries, outside, err := l.openWithModules(paths)
	if outside != nil {
		libraries = append(libraries, signature.FromModules(outside))
	}
	return libraries, err
}

func (l *Library) openWithModules(paths []string) (libraries []signature.Library, outside *fsource.Summary, err error) {
	if libraries, err = signature.Open(paths...); err != nil {
		return nil, nil, err
	}
	modules := signature.OutsideModules(libraries, l.file.Routines)
	if len(modules) == 0 {
		return libraries, nil, nil
	}
	if len(paths) > 0 {
		if text := solib.Section(paths[0], moduleSection); text != nil {
			if err := json.Unmarshal(text, &outside); err != nil {
				return nil, nil, fmt.Errorf("%s is damaged: %w; delete it and build it again", paths[0], err)
			}
			return libraries, outside, nil
		}
	}
	outside, err = l.build.modules().Summary(modules...)
	return libraries, outside, err
}

// saveModules adds moduleSection to the sections of a prebuilt file, if it needs one.
func (l *Library) saveModules(sections map[string][]byte, first string) error {
	_, outside, err := l.openWithModules(l.withLinked(first))
	if outside != nil {
		sections[moduleSection], err = json.Marshal(outside)
	}
	return err
}
