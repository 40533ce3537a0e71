package build

import (
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/trine-hpc/trine/internal/native/solib"
)

// Shared returns options that name the library after only the contents of the user's files and the
// options. Wherever it was built or moved to, a process loads one library of that name.
func (o Options) Shared(sources *Tree) Options {
	o.soname = solib.SharedPrefix + Digest([]string{sources.Digest()}, o.FortranFlags, o.CFlags, o.Libraries) + ".so"
	return o
}

// sonameWith adds to a name the contents of the user's files outside the sources.
func sonameWith(soname string, contents []string) string {
	if len(contents) == 0 {
		return soname
	}
	return solib.SharedPrefix + Digest([]string{soname}, contents) + ".so"
}

// shimsName is the soname of a build that is not [Options.Shared].
func (o Options) shimsName() string {
	return solib.ShimsPrefix + Digest([]string{solib.SharedName(o.base)}, o.LibraryDirs(), o.Libraries) + ".so"
}

// Over returns the tree and options for more code, which uses the modules and routines
// of object. That is what [Cached] made of t, and it must be loaded first.
func Over(object string, t *Tree, options Options) (*Tree, Options) {
	// The files stay, since flags may name modules and archives among them.
	rest := &Tree{files: maps.Clone(t.files)}
	g := newGraph(t, options.FortranFlags)
	maps.DeleteFunc(rest.files, func(name string, _ []byte) bool { return g.isStaleModule(name) })
	options.soname, options.LinkFlags, options.base = "", nil, object
	return rest, options
}

func modulesOf(object string) string { return strings.TrimSuffix(object, ".so") + ".modules" }

// keepModules comes before the object is published, so that no object lacks them.
func keepModules(workDir, object string) error {
	made, kept := filepath.Join(workDir, sourceDir, moduleDir), modulesOf(object)
	entries, err := os.ReadDir(made)
	if err == nil {
		err = os.MkdirAll(kept, 0o755)
	}
	for _, entry := range entries {
		if err == nil {
			err = publish(filepath.Join(made, entry.Name()), filepath.Join(kept, entry.Name()))
		}
	}
	if err != nil {
		return UnusableCache(err)
	}
	return nil
}
