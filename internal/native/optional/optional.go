// Package optional lists the libraries that Trine loads on first use, so that it builds and runs without them.
//
// To add one, add a row to the table: trine doctor then reports it. A binding with its own C
// calls [Library.Load], and takes addresses from the handle. One that goes through the call
// layer, as a library that uses MPI should, gives [Library.Find]'s path to fortranbridge.Open,
// and words its own objections with [Library.Unusable]. Nothing here is collective, or starts MPI.
package optional

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/native/dl"
	"github.com/trine-hpc/trine/internal/native/solib"
)

// The table.
var (
	METIS = &Library{
		Name: "METIS", Version: "5", File: "libmetis.so", NeededBy: "dividing a mesh among ranks", Package: "libmetis-dev",
		Functions: []string{"METIS_SetDefaultOptions", "METIS_PartGraphKway"},
	}
	// The soname fixes the ABI, whose enumerations the binding writes out.
	ISL = &Library{
		Name: "isl", Version: "0.23 or later", File: "libisl.so.23", NeededBy: "trine parallelize", Package: "libisl-dev",
		Functions: []string{"isl_ctx_alloc"},
	}
	Hypre = &Library{
		Name: "hypre", File: "libHYPRE.so", NeededBy: "the multigrid preconditioner", Package: "libhypre-dev", LinksMPI: true,
		Functions: []string{"HYPRE_BoomerAMGCreate"},
	}
	FFTW       = fftw("FFTW", "fftw", "libfftw3.so.3", "package fft")
	FFTWSingle = fftw("FFTWf", "fftwf", "libfftw3f.so.3", "package fft in single precision")

	All = []*Library{METIS, ISL, Hypre, FFTW, FFTWSingle}
)

// FFTW has a library for each precision.
func fftw(name, prefix, file, neededBy string) *Library {
	l := &Library{Name: name, Version: "3.3", File: file, NeededBy: neededBy, Package: "libfftw3-dev"}
	for routine := range strings.FieldsSeq(`plan_guru64_dft plan_guru64_dft_r2c plan_guru64_dft_c2r plan_guru64_r2r destroy_plan
		execute_dft execute_dft_r2c execute_dft_c2r execute_r2r export_wisdom_to_string import_wisdom_from_string forget_wisdom`) {
		l.Functions = append(l.Functions, prefix+"_"+routine)
	}
	return l
}

// A Library is a row of the table.
type Library struct {
	Name, Version string
	File          string   // as [solib.Find] takes it
	NeededBy      string   // the subject of "needs"
	Functions     []string // that it must have
	LinksMPI      bool
	Package       string // Debian's, which is for Open MPI if it links MPI

	once   sync.Once
	handle dl.Handle
	err    error
}

// An Error says why a library is absent or cannot be used.
type Error struct{ Problem, Remedy string }

func (e *Error) Error() string { return e.Problem + "; " + e.Remedy }

// Find returns the library's path without loading it. It refuses one that was built for another MPI or for none.
func (l *Library) Find() (path string, err error) {
	if path, err = solib.Find(l.File); err != nil {
		return "", &Error{fmt.Sprintf("%s is not installed, and %s needs it", l.Name, l.NeededBy), l.remedy()}
	}
	if _, err := solib.CheckMPI(path); err != nil {
		return "", l.Unusable(path, err)
	}
	if l.LinksMPI && !slices.ContainsFunc(solib.Needed(path), isMPIRoutine) {
		return "", l.Unusable(path, errors.New("it was built without MPI"))
	}
	return path, nil
}

func isMPIRoutine(symbol string) bool { return strings.HasPrefix(strings.ToLower(symbol), "mpi_") }

// Load finds and loads the library, once. The handle has all of its Functions.
func (l *Library) Load() (dl.Handle, error) {
	l.once.Do(func() { l.err = l.load() })
	return l.handle, l.err
}

func (l *Library) load() error {
	path, err := l.Find()
	if err != nil {
		return err
	}
	if l.handle, err = dl.Open(path); err != nil {
		return l.Unusable(path, err)
	}
	for _, name := range l.Functions {
		if l.handle.Function(name) == nil {
			return l.Unusable(path, fmt.Errorf("it has no routine %s", name))
		}
	}
	return nil
}

// Unusable returns the [*Error] for a library that was found at path.
func (l *Library) Unusable(path string, why error) error {
	return &Error{fmt.Sprintf("the %s in %s cannot be used: %v", l.Name, path, why), l.remedy()}
}

func (l *Library) remedy() string {
	what, source := strings.TrimSpace(l.Name+" "+l.Version), l.Package
	if l.LinksMPI {
		what += " built with " + mpibuild.Name
		if mpibuild.MPICH {
			source += " is for Open MPI only"
		}
	}
	return fmt.Sprintf("install %s (Debian: %s), or put the directory of such a %s first in LD_LIBRARY_PATH", what, source, l.File)
}
