package build

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/solib"
)

// Options are the user's additions to a build.
type Options struct {
	FortranFlags, CFlags, Libraries []string
	LinkFlags                       []string // Trine's own, for the linker alone

	shared   bool     // see Shared
	base     string   // see Over
	archives []string // see Whole
	inlined  bool     // see Inlined
}

var (
	// With a section for each routine, the linker can drop those that reach an undefined symbol.
	// A large frame touches each of its pages in turn, so that it cannot jump the stack's guard.
	commonFlags = []string{"-O3", "-g", "-fPIC", "-fno-semantic-interposition", "-fstack-clash-protection", "-ffunction-sections", "-fdata-sections",
		"-fdiagnostics-color=never", "-I."}

	// The debug information is all that shows the macros, enumerations and structs of C.
	cFlags = []string{"-g3", "-fno-eliminate-unused-debug-types"}

	// mpif.h declares no interfaces, so one routine meets many buffer types.
	fortranFlags = []string{"-fallow-argument-mismatch", "-fallow-invalid-boz", "-J" + moduleDir, "-I" + moduleDir}

	languageFlags = map[language][]string{
		// Old code indexes past bounds such as A(1) on purpose.
		fixedForm: slices.Concat(commonFlags, fortranFlags, []string{"-std=legacy", "-fno-aggressive-loop-optimizations"}),
		freeForm:  slices.Concat(commonFlags, fortranFlags, []string{"-ffree-line-length-none"}),
		cLanguage: slices.Concat(commonFlags, cFlags),
		// MPI's C++ bindings are gone from the standard, and would be linked by every file that includes mpi.h.
		cxxLanguage: slices.Concat(commonFlags, cFlags, []string{"-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX"}),
	}

	// These follow the user's flags, which were not chosen with Trine's Fortran in mind.
	// The pointer check rejects a null procedure pointer even for an OPTIONAL argument.
	generatedFlags = []string{"-std=gnu", "-fall-intrinsics", "-frealloc-lhs", "-fno-strict-aliasing", "-w", "-ffree-form", "-ffree-line-length-none", "-fcheck=no-pointer", "-fcheck=no-bounds", "-fno-bounds-check"}

	// A library calls its own routines, whatever else in the process has their
	// names. Data is not bound so, as MPI's COMMON blocks must stay shared.
	linkFlags = []string{"-shared", "-Wl,-Bsymbolic-functions", "-Wl,-z,defs", "-Wl,--as-needed"}
)

func (o Options) validate() error {
	for _, name := range o.Libraries {
		if name == "" || name[0] == '-' {
			return fmt.Errorf("cannot link %q: Link takes a name such as \"lapack\" or a path; pass flags with FortranFlags or CFlags", name)
		}
	}
	return nil
}

func (o Options) allFlags() []string { return slices.Concat(o.FortranFlags, o.CFlags) }

// LibraryDirs returns the directories that -L names. A relative one starts among
// the sources, where only the linker can look.
func (o Options) LibraryDirs() []string {
	return slices.DeleteFunc(flagValues(o.allFlags(), "-L"), func(dir string) bool { return !filepath.IsAbs(dir) })
}

// IncludeDirs returns the directories that -I names among flags.
func IncludeDirs(flags []string) []string { return flagValues(flags, "-I") }

// flagValues returns the values of an option such as -I, joined to it or not.
func flagValues(flags []string, option string) (values []string) {
	for i, flag := range flags {
		if value, ok := strings.CutPrefix(flag, option); ok && value != "" {
			values = append(values, value)
		} else if ok && i+1 < len(flags) {
			values = append(values, flags[i+1])
		}
	}
	return values
}

// Shared returns options that name the library after only the contents of the user's files and the
// options. Wherever it was built or moved to, a process loads one library of that name.
func (o Options) Shared() Options {
	o.shared = true
	return o
}

// soname names a build of t, which read files of the user's with those contents from outside it.
func (o Options) soname(t *Tree, contents []string) string {
	if !o.shared {
		return o.shimsName()
	}
	return solib.SharedPrefix + Digest([]string{t.digest(false)}, o.FortranFlags, o.CFlags, o.Libraries, o.archives, contents) + ".so"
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
	options.shared, options.LinkFlags, options.archives, options.base = false, nil, nil, object
	return rest, options
}

// ModulesOf returns the directory of the .mod files of an object from [Cached].
func ModulesOf(object string) string { return strings.TrimSuffix(object, ".so") + ".modules" }

func keepModules(workDir, object string) error {
	made, kept := filepath.Join(workDir, sourceDir, moduleDir), ModulesOf(object)
	entries, err := os.ReadDir(made)
	if err == nil {
		err = os.MkdirAll(kept, 0o755)
	}
	for _, entry := range entries {
		if err == nil {
			err = publish(filepath.Join(made, entry.Name()), filepath.Join(kept, entry.Name()))
		}
	}
	return err
}
