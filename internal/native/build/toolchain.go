package build

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/native/solib"
)

// A toolchain is what this node would build with.
type toolchain struct {
	fortran, c, cxx string   // MPI's wrappers; empty if the sources do not need one
	libraries       []string // linker arguments
	identity        []string
	target          target
}

// compilerSettings change what MPI's wrappers or the compilers do.
var compilerSettings = []string{
	"OMPI_FC", "OMPI_CC", "OMPI_FCFLAGS", "OMPI_CFLAGS", "OMPI_CPPFLAGS", "OMPI_LDFLAGS", "OMPI_LIBS",
	"OMPI_CXX", "OMPI_CXXFLAGS", "OMPI_MPIFC", "OMPI_MPICC", "OMPI_MPICXX", "OPAL_PREFIX",
	"MPICH_FC", "MPICH_F90", "MPICH_CC", "MPICH_CXX", "MPICXX_PROFILE", "MPIFORT_PROFILE", "MPICC_PROFILE",
	"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX", "SOURCE_DATE_EPOCH", "LD_RUN_PATH",
}

// findCompilers starts no process: it tells compilers apart by their files.
func findCompilers(t *Tree) (_ *toolchain, err error) {
	tc := &toolchain{}
	if t.has(fixedForm, freeForm) {
		if tc.fortran, err = mpibuild.Fortran(); err != nil {
			return nil, err
		}
		tc.noteCompiler(tc.fortran, "FC", "gfortran")
	}
	if t.has(cLanguage) {
		if tc.c, err = mpibuild.C(); err != nil {
			return nil, err
		}
		tc.noteCompiler(tc.c, "CC", "gcc")
	}
	if t.has(cxxLanguage) {
		if tc.cxx, err = mpibuild.CXX(); err != nil {
			return nil, err
		}
		tc.noteCompiler(tc.cxx, "CXX", "g++")
	}
	for _, setting := range compilerSettings {
		tc.identity = append(tc.identity, os.Getenv(setting))
	}
	return tc, nil
}

// addOptions adds what the options mean on this node.
func (tc *toolchain) addOptions(options Options) error {
	tc.target = chooseTarget(options)
	tc.identity = append(tc.identity, tc.target.features...)
	for _, name := range options.Libraries {
		if err := tc.addLibrary(name, options.LibraryDirs()); err != nil {
			return err
		}
	}
	return nil
}

func (tc *toolchain) wrappers() []string { return []string{tc.fortran, tc.c, tc.cxx} }

func (tc *toolchain) noteCompiler(wrapper, setting, usual string) {
	tc.noteFile(wrapper)
	if compiler, err := exec.LookPath(cmp.Or(os.Getenv(wrapperSetting(setting)), usual)); err == nil {
		tc.noteFile(compiler)
	}
}

// wrapperSetting returns the variable that gives this MPI's wrapper another FC, CC or CXX.
func wrapperSetting(compiler string) string {
	if mpibuild.MPICH {
		return "MPICH_" + compiler
	}
	return "OMPI_" + compiler
}

func (tc *toolchain) noteFile(path string) {
	if info, err := os.Stat(path); err == nil {
		tc.identity = append(tc.identity, fmt.Sprint(filepath.Base(path), " ", info.Size(), " ", info.ModTime().UnixNano()))
	}
}

func (tc *toolchain) addLibrary(name string, dirs []string) error {
	path, err := solib.Find(name, dirs...)
	// As for the linker, an archive hides a shared library in a later directory.
	for _, dir := range dirs {
		if err == nil && filepath.Dir(path) == filepath.Clean(dir) {
			break
		}
		if archive := filepath.Join(dir, "lib"+name+".a"); exists(archive) {
			path, err = archive, nil
			break
		}
	}
	if err != nil {
		if strings.Contains(name, "/") {
			return err
		}
		tc.libraries = append(tc.libraries, "-l"+name) // the linker also knows archives and LIBRARY_PATH
		return nil
	}
	tc.libraries = append(tc.libraries, path)
	if dir := filepath.Dir(path); !slices.Contains(solib.SystemDirs(), dir) {
		tc.libraries = append(tc.libraries, "-Xlinker", "-rpath="+dir)
	}
	return nil
}

// probe fails on a node that has MPI's wrappers but no compiler behind them.
func (tc *toolchain) probe() error {
	for _, wrapper := range tc.wrappers() {
		if wrapper == "" {
			continue
		}
		output, err := exec.Command(wrapper, "--version").CombinedOutput()
		if name, _, _ := strings.Cut(string(output), "\n"); err == nil && wrapper == tc.fortran && !strings.Contains(string(output), "GNU Fortran") {
			return &Mixture{fmt.Sprintf("%s runs %q, but Trine compiles only with gfortran", filepath.Base(wrapper), name),
				"name that in " + wrapperSetting("FC") + ", or build a shared library yourself and call its BIND(C) and Fortran 77 routines"}
		} else if err != nil {
			remedy := "install its compiler (Debian: " + mpibuild.Packages + ")"
			if mpibuild.Site {
				remedy = "install its compiler, or load the modules or activate the environment that put it on PATH"
			}
			return fmt.Errorf("%s does not work (%w); %s\n%s", filepath.Base(wrapper), err, remedy, strings.TrimSpace(string(output)))
		}
	}
	return nil
}

// A Mixture is a compiler that does not go with the MPI.
type Mixture struct{ Problem, Remedy string }

func (m *Mixture) Error() string { return m.Problem + "; " + m.Remedy }

var unreadableModule = regexp.MustCompile(`'((?:[^']*/)?p?mpi(?:_\w+)?\.mod)' opened at \(1\)(, because it was created by a different version| is not a GNU Fortran module)`)

// unreadableMPIModule returns a [Mixture] if that is what gfortran has complained of.
func unreadableMPIModule(wrapper, complaint string) error {
	found := unreadableModule.FindStringSubmatch(complaint)
	if found == nil {
		return nil
	}
	version, _ := exec.Command(wrapper, "-dumpfullversion").Output() // the rest says enough
	problem := fmt.Sprintf("%s runs gfortran %s, which cannot read %s", filepath.Base(wrapper), strings.TrimSpace(string(version)), found[1])
	if strings.Contains(found[2], "version") {
		return &Mixture{problem + ", written by another version",
			fmt.Sprintf("name in %s the gfortran that built this %s, or a later one", wrapperSetting("FC"), mpibuild.Name)}
	}
	return &Mixture{problem + ", written by another compiler", "build Trine with an MPI that was built with gfortran"}
}
