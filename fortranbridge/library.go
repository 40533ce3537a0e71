// Package fortranbridge builds, loads and calls Fortran and C, with no cgo in
// the caller's program. It knows nothing of distribution: no operation
// communicates, and package extrinsic builds parallel calls on top of it.
//
//	//go:embed kernels
//	var sources embed.FS
//	var scale = fortranbridge.Compile(sources).Fortran("scale")
//
//	err := scale.Call(fortranbridge.Int(len(x)), fortranbridge.Const(2.0), fortranbridge.Slice(x))
//
// A call is checked against the routine's sources or debug information. In a library that
// has neither, as in Fortran 77, wrong types or short arrays corrupt memory.
package fortranbridge

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/hpf"
)

// A Library is a body of native code, made by [Compile] or [Open]. It is safe
// for concurrent use. Libraries made from the same file, or from the same
// sources and options, share one copy of the code and of its COMMON, SAVE and
// static data, which lasts until the process ends.
type Library struct {
	code *abi.Library
}

// Compile returns the library built from every Fortran, C and C++ file in
// sources, at any depth, each known by a suffix that GCC knows. The other files are there
// to be included. Files and directories whose names start with a dot are ignored.
//
// Nothing happens until the first Load, so the result can initialise a
// package-level variable. The build is kept in the user's cache directory, or
// in $TRINE_CACHE.
//
// Not collective. Processes that share a cache wait for one of them to build.
func Compile(sources fs.FS, options ...Option) *Library {
	if sources == nil {
		return &Library{abi.Failed(errors.New("the sources are nil; pass an embed.FS or an os.DirFS"))}
	}
	b := abi.Build{Sources: sources}
	_, _ = option.Apply(&b, option.General, options) // it takes them all, and each may be repeated
	return newLibrary(b)
}

func newLibrary(b abi.Build) *Library { return &Library{abi.New(new(hpf.File), b)} }

// Open returns an existing shared library. An argument with a slash is a path.
// Any other is sought where the dynamic loader looks, either as a file name
// ("liblapack.so.3") or as a short name ("lapack": liblapack.so or, failing
// that, its highest version). "scalapack" means the one for this program's MPI.
//
// Nothing happens until the first Load.
//
// Not collective.
func Open(nameOrPath string) *Library {
	return newLibrary(abi.Build{Libraries: []string{nameOrPath}})
}

// orZero lets a zero Library fail when it is loaded.
func (l *Library) orZero() *abi.Library {
	if l.code == nil {
		return new(abi.Library)
	}
	return l.code
}

// Load builds or finds the library and loads it. Only the first call does any
// work; later ones return the same result. Calling a routine implies Load.
//
// Not collective.
func (l *Library) Load() error {
	if err := l.orZero().Load(); err != nil {
		return loadError{err}
	}
	return nil
}

// Fortran returns the external Fortran procedure of that name, in any letter
// case. It is not looked up until it is loaded or called.
//
// Not collective.
func (l *Library) Fortran(name string) *Routine {
	return (*Routine)(l.orZero().External(hpf.F77, name))
}

// C returns the C function or BIND(C) procedure with exactly that symbol. It
// is not looked up until it is loaded or called.
//
// Not collective.
func (l *Library) C(name string) *Routine {
	return (*Routine)(l.orZero().External(hpf.C, name))
}

// A loadError is comparable, so that every Load returns the same error.
type loadError struct{ error }

func (e loadError) Error() string { return "fortranbridge: " + e.error.Error() }
func (e loadError) Unwrap() error { return e.error }

// An Option changes how [Compile] builds a library. Options accumulate, in order.
type Option option.Of[abi.Build]

func adding(name string, values []string, list func(*abi.Build) *[]string) Option {
	values = slices.Clone(values)
	return Option(option.New(option.General, name, func(b *abi.Build) { *list(b) = append(*list(b), values...) }))
}

// FortranFlags passes flags, one per string, to the Fortran compiler and the
// linker. They follow the default flags, and so override them. Relative paths
// start at the root of the sources.
//
// Not collective.
func FortranFlags(flags ...string) Option {
	return adding("FortranFlags", flags, func(b *abi.Build) *[]string { return &b.FortranFlags })
}

// CFlags is [FortranFlags] for the C and C++ compilers.
//
// Not collective.
func CFlags(flags ...string) Option {
	return adding("CFlags", flags, func(b *abi.Build) *[]string { return &b.CFlags })
}

// Link names libraries that the sources call, each as for [Open]. MPI and the
// languages' own libraries need no mention.
//
// Not collective.
func Link(libraries ...string) Option {
	return adding("Link", libraries, func(b *abi.Build) *[]string { return &b.Libraries })
}
