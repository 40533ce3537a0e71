package fortranbridge

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/trine-hpc/trine/fortranbridge/internal/build"
	"github.com/trine-hpc/trine/fortranbridge/internal/solib"
)

// A Library is a body of native code, made by [Compile] or [Open]. It is safe
// for concurrent use. Libraries made from the same file, or from the same
// sources and options, share one copy of the code and of its COMMON, SAVE and
// static data, which lasts until the process ends.
type Library struct {
	// locate returns the shared object, and what to call it in messages.
	locate func() (path, label string, err error)

	once  sync.Once
	label string
	image *image
	err   error
}

// Compile returns the library built from every .f, .for, .F, .f90, .F90, .f95,
// .f03, .f08 and .c file in sources, at any depth. The other files are there
// to be included. Files and directories whose names start with a dot are ignored.
//
// Nothing happens until the first Load, so the result can initialise a
// package-level variable. The build is kept in the user's cache directory, or
// in $TRINE_CACHE.
//
// Not collective. Processes that share a cache wait for one of them to build.
func Compile(sources fs.FS, options ...Option) *Library {
	merged := merge(options)
	return &Library{locate: func() (string, string, error) {
		tree, err := build.Read(sources)
		if err != nil {
			return "", "", err
		}
		path, err := build.Cached(tree, merged)
		return path, "the library built from " + tree.String(), err
	}}
}

// Open returns an existing shared library. An argument with a slash is a path.
// Any other is sought where the dynamic loader looks, either as a file name
// ("liblapack.so.3") or as a short name ("lapack": liblapack.so or, failing
// that, its highest version). "scalapack" means the one for this program's MPI.
//
// Nothing happens until the first Load.
//
// Not collective.
func Open(nameOrPath string) *Library {
	return &Library{locate: func() (string, string, error) {
		path, err := solib.Find(nameOrPath)
		return path, fmt.Sprintf("library %q", nameOrPath), err
	}}
}

// Load builds or finds the library and loads it. Only the first call does any
// work; later ones return the same result. Calling a routine implies Load.
//
// Not collective.
func (l *Library) Load() error {
	l.once.Do(func() {
		if err := l.load(); err != nil {
			l.err = fmt.Errorf("fortranbridge: %w", err)
		}
	})
	return l.err
}

func (l *Library) load() error {
	if l.locate == nil {
		return errors.New("the Library is a zero value; make it with Compile or Open")
	}
	path, label, err := l.locate()
	if err != nil {
		return err
	}
	l.label = label
	if l.image, err = loadImage(path); err != nil {
		return fmt.Errorf("cannot load %s: %w", label, err)
	}
	return nil
}

// Fortran returns the external Fortran procedure of that name, in any letter
// case. It is not looked up until it is loaded or called.
//
// Not collective.
func (l *Library) Fortran(name string) *Routine {
	return &Routine{library: l, name: name, symbol: strings.ToLower(name) + "_", fortran: true}
}

// C returns the C function or BIND(C) procedure with exactly that symbol. It
// is not looked up until it is loaded or called.
//
// Not collective.
func (l *Library) C(name string) *Routine {
	return &Routine{library: l, name: name, symbol: name}
}
