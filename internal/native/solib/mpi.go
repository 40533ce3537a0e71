package solib

import (
	"debug/elf"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
)

// A Dependency is an object that another needs, and where it was found, if it was.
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
	f, err := elf.Open(path)
	if err != nil {
		return fmt.Errorf("%s is not a readable shared library (%w); replace it, or delete it if it is in Trine's cache", path, err)
	}
	defer f.Close() //nolint:errcheck // only read
	if (path == w.root || isMPILibrary(filepath.Base(path))) && usesOtherMPI(f) {
		return fmt.Errorf("it uses %s (in %s), but this program uses %s; rebuild it with %s's compiler wrappers, or build the program %s",
			otherMPI.name, filepath.Base(path), mpibuild.Name, mpibuild.Name, otherMPI.build)
	}

	rpath = append(embeddedDirs(f, elf.DT_RPATH, path), rpath...)
	dirs := slices.Concat(rpath, environmentDirs(), embeddedDirs(f, elf.DT_RUNPATH, path), SystemDirs())
	needed, _ := f.ImportedLibraries() // the loader reports a damaged file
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
			found = "" // the loader finds it or reports it
		} else if err := w.visit(found, rpath); err != nil {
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

// otherMPI is the one that this program does not use. It is known by a symbol, because both may be installed as libmpi.so.
var otherMPI = map[string]struct{ name, symbol, build string }{
	"openmpi": {"MPICH", "MPIR_Dup_fn", "with -tags mpich"},
	"mpich":   {"Open MPI", "ompi_mpi_comm_world", "without -tags mpich"},
}[mpibuild.Tag]

func usesOtherMPI(f *elf.File) bool {
	symbols, _ := f.DynamicSymbols() // an object without symbols uses no MPI
	return slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == otherMPI.symbol })
}
