package solib

import (
	"debug/elf"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
)

// A Dependency is an object that another needs, and where it was found.
type Dependency struct{ Name, Path string }

// CheckMPI fails if the object at path uses, however indirectly, an MPI other
// than this program's. Otherwise it returns the MPI libraries that it needs.
func CheckMPI(path string) ([]Dependency, error) {
	w := walk{root: path, seen: map[string]bool{}}
	if err := w.visit(path, nil); err != nil {
		return nil, err
	}
	return w.mpi, nil
}

type walk struct {
	root string
	seen map[string]bool
	mpi  []Dependency
}

func (w *walk) visit(path string, rpath []string) error {
	var needed, runpath []string
	var other string
	err := inspect(path, func(f *elf.File) {
		needed, _ = f.ImportedLibraries() // the loader reports a damaged file
		rpath = append(embeddedDirs(f, elf.DT_RPATH, path), rpath...)
		runpath = embeddedDirs(f, elf.DT_RUNPATH, path)
		if path == w.root || isMPILibrary(filepath.Base(path)) {
			other = otherMPI(f)
		}
	})
	if err != nil {
		return fmt.Errorf("%s is not a readable shared library (%w); replace it, or delete it if it is in Trine's cache", path, err)
	}
	if other != "" {
		return fmt.Errorf("it uses %s (in %s), but this program uses %s; rebuild it with %s's compiler wrappers, or build the program %s",
			other, filepath.Base(path), mpibuild.Name, mpibuild.Name, otherBuild())
	}

	dirs := slices.Concat(rpath, environmentDirs(), runpath, SystemDirs())
	for _, name := range needed {
		if w.seen[name] {
			continue
		}
		w.seen[name] = true
		found, ok := name, loadable(name)
		if !strings.Contains(name, "/") {
			found, ok = findFile(name, dirs)
		}
		if !ok {
			continue // the loader finds it or reports it
		}
		if err := w.visit(found, rpath); err != nil {
			return err
		}
		if isMPILibrary(filepath.Base(name)) {
			w.mpi = append(w.mpi, Dependency{name, found})
		}
	}
	return nil
}

func isMPILibrary(file string) bool {
	return slices.ContainsFunc([]string{"libmpi.", "libmpi_", "libmpich", "libmpifort"},
		func(prefix string) bool { return strings.HasPrefix(file, prefix) })
}

// otherMPI goes by symbols because both MPIs may be installed as libmpi.so.
func otherMPI(f *elf.File) string {
	name, marker := "MPICH", "MPIR_Dup_fn"
	if mpibuild.MPICH {
		name, marker = "Open MPI", "ompi_mpi_comm_world"
	}
	symbols, _ := f.DynamicSymbols() // an object without symbols uses no MPI
	if slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == marker }) {
		return name
	}
	return ""
}

func otherBuild() string {
	if mpibuild.MPICH {
		return "without -tags mpich"
	}
	return "with -tags mpich"
}
