package abi

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/trine-hpc/trine/internal/build"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/loader"
	"github.com/trine-hpc/trine/internal/native"
	"github.com/trine-hpc/trine/internal/signature"
	"github.com/trine-hpc/trine/internal/solib"
)

// A Routine is an interface body and its native code. It is safe for concurrent use.
type Routine struct {
	library *Library
	decl    *hpf.Routine

	loading sync.Once
	err     error
	entry   *loader.Routine // the routine, or its shim
	object  string          // that defines the routine, if that is known
	params  []param

	scanning sync.Once
	scanned  signature.Sources

	asking sync.Once
	world  string
}

// A param is an argument and the way to pass it.
type param struct {
	*hpf.Arg
	passing  passing
	comm     bool // the Fortran handle becomes an MPI_Comm
	callback *callback
	dummy    signature.Dummy
	// maybeContiguous is set if nothing shows that the routine can take strides.
	maybeContiguous bool
}

// Load builds and loads the library, finds the routine and checks it against its
// interface. Only the first call does any work.
func (r *Routine) Load() error {
	r.loading.Do(func() { r.err = r.load() })
	return r.err
}

func (r *Routine) load() (err error) {
	code, d := &r.library.code, r.decl
	if len(d.Args) > native.MaxArgs/2 {
		return fmt.Errorf("%s has %d arguments, but a call takes at most %d; gather some into an array", d.Name, len(d.Args), native.MaxArgs/2)
	}
	shimmed := needsShim(d)
	if r.entry = direct(code, d); shimmed {
		r.entry = code.C(shimName(d))
	}
	if err := r.entry.Load(); err != nil {
		return err
	}
	if r.object = r.entry.Object(); shimmed {
		r.object = definer(d, code.Paths())
	}
	dummies, err := inspect(d, r.object, code.Paths())
	if err != nil {
		return err
	}
	sources := r.library.declarations()
	if err := sources.Check(d); err != nil {
		return err
	}
	for _, arg := range d.Args {
		p := param{Arg: arg, dummy: dummies[arg.Index], passing: passingOf(d, arg), comm: d.Language == hpf.C && suppliedBy(arg, "COMM")}
		p.maybeContiguous = trustsCaller(d, arg) && !sources.TakesStrides(d, arg)
		if shimmed {
			p.passing = shimPassing(arg)
		}
		if p.passing == asCode {
			if p.callback, err = newCallback(r.entry.Image(), d, arg); err != nil {
				return r.blame(arg, err)
			}
		}
		r.params = append(r.params, p)
	}
	return nil
}

// declarations scans the sources once for all the routines, of which the first keeps them.
func (l *Library) declarations() signature.Sources {
	first := l.Routine(l.file.Routines[0])
	first.scanning.Do(func() { first.scanned = signature.ReadSources(l.build.Sources) })
	return first.scanned
}

func (r *Routine) blame(d *hpf.Arg, err error) error {
	return fmt.Errorf("%s: argument %q: %w", r.decl.Name, d.Name, err)
}

func suppliedBy(d *hpf.Arg, inquiry string) bool {
	q, ok := d.Supply.(*hpf.Inquiry)
	return ok && q.Name == inquiry
}

// direct returns a routine that is not reached through a module.
func direct(code *loader.Library, d *hpf.Routine) *loader.Routine {
	if d.Language == hpf.C || d.BindC {
		return code.C(d.External)
	}
	return code.Fortran(d.External)
}

// definer returns the first of paths that holds a shimmed routine or its module, or "".
func definer(d *hpf.Routine, paths []string) string {
	for _, path := range paths {
		if slices.ContainsFunc(solib.Functions(path), func(symbol string) bool {
			if d.Module != "" {
				return strings.HasPrefix(symbol, "__"+d.Module+"_MOD_")
			}
			return symbol == d.External+"_"
		}) {
			return path
		}
	}
	return ""
}

// inspect compares d with the debug information of its object, or else of all paths.
func inspect(d *hpf.Routine, object string, paths []string) ([]signature.Dummy, error) {
	if object != "" {
		paths = []string{object}
	}
	return signature.Inspect(d, paths)
}

// explainShims looks in the code without its shims for the reason that they did not
// build, since a compiler's message is about text that the user never wrote.
func (l *Library) explainShims(plain *build.Tree, options build.Options) error {
	paths := l.withLinked()
	if l.build.Sources != nil {
		built, err := build.Cached(plain, options)
		if err != nil {
			return err
		}
		paths = l.withLinked(built)
	}
	if len(paths) == 0 {
		return nil
	}
	code := loader.Library{Locate: func() ([]string, string, error) { return paths, builtLabel(plain), nil }}
	for _, d := range l.file.Routines {
		if !needsShim(d) {
			continue
		}
		object := definer(d, paths)
		if object == "" && d.Module == "" {
			if err := direct(&code, d).Load(); err != nil {
				return err
			}
		}
		if _, err := inspect(d, object, paths); err != nil {
			return err
		}
		if err := l.declarations().Check(d); err != nil {
			return err
		}
	}
	return nil
}
