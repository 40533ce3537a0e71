package abi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/signature"
	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/internal/native/ffi"
	"github.com/trine-hpc/trine/internal/native/fsource"
	"github.com/trine-hpc/trine/internal/native/loader"
	"github.com/trine-hpc/trine/internal/native/solib"
)

// A Routine is an interface body and its native code. It is safe for concurrent use.
type Routine struct {
	library *Library
	decl    *hpf.Routine

	loading    sync.Once
	err        error
	entry      *loader.Routine // the routine, or its shim
	object     string          // that defines the routine, if that is known
	params     []param
	byPosition []*hpf.Arg // among the routine's dummies
	statics    map[*fsource.Static]unsafe.Pointer
	data       *signature.Statics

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
	if len(d.Args) > ffi.MaxArgs/2 {
		return fmt.Errorf("%s has %d arguments, but a call takes at most %d; gather some into an array", d.Name, len(d.Args), ffi.MaxArgs/2)
	}
	if err := code.Load(); err != nil {
		return err
	}
	sources, err := r.library.resolved()
	if err != nil {
		return err
	}
	source, err := sources.of(d)
	if err != nil {
		return err
	}
	shimmed := needsShim(d)
	if r.entry = direct(code, d); shimmed {
		r.entry = code.C(shimName(d))
	}
	if err := r.entry.Load(); err != nil {
		_, refusal := source.Inspect(d, code.Paths()) // for which it has no shim
		return cmp.Or(refusal, signature.Internal(d, sources.libraries), err)
	}
	if r.object = r.entry.Object(); shimmed {
		r.object = definer(d, code.Paths())
	}
	dummies, err := inspect(d, source, r.object, code.Paths())
	if err != nil && shimmed && d.Module != "" && !source.Known() {
		// The compiler took the call, by keyword, so the name is also a generic one that leads elsewhere.
		dummies, err = make([]signature.Dummy, len(d.Args)), nil
	}
	if err != nil {
		return err
	}
	r.statics = map[*fsource.Static]unsafe.Pointer{}
	for _, arg := range d.Args {
		r.findStatics(dummies[arg.Index].Axes)
		p := param{Arg: arg, dummy: dummies[arg.Index], passing: passingOf(d, arg), comm: d.Language == hpf.C && suppliedBy(arg, "COMM")}
		p.maybeContiguous = trustsCaller(d, arg) && !source.TakesStrides(arg)
		if shimmed {
			p.passing = shimPassing(arg)
		}
		if p.passing == asCode {
			if p.callback, err = newCallback(r.entry.Image(), d, arg); err != nil {
				return r.blame(arg, err)
			}
		}
		r.params = append(r.params, p)
		r.byPosition = append(r.byPosition, make([]*hpf.Arg, source.Position(arg)-len(r.byPosition))...)
		r.byPosition = append(r.byPosition, arg)
	}
	r.data = sources.use(d).Statics()
	return sources.admit(d)
}

// Statics follows the static data that the routine sets and reads. It is valid after Load.
func (r *Routine) Statics() *signature.Statics { return r.data }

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
func inspect(d *hpf.Routine, source signature.Source, object string, paths []string) ([]signature.Dummy, error) {
	if object != "" && !source.Known() {
		paths = []string{object}
	}
	return source.Inspect(d, paths)
}

// explainShims looks in the code without its shims for the reason that they did not
// build, since a compiler's message is about text that the user never wrote.
func (l *Library) explainShims(plain *build.Tree, paths []string, sources *resolution) error {
	if len(paths) == 0 {
		return nil
	}
	code := loader.Library{Locate: func() ([]string, string, error) { return paths, builtLabel(plain), nil }}
	for _, d := range l.file.Routines {
		source, err := sources.of(d)
		if !needsShim(d) || err != nil || source.Check(d) != nil {
			continue
		}
		object := definer(d, paths)
		if err := signature.Internal(d, sources.libraries); err != nil && !source.Known() {
			return err
		}
		if object == "" && d.Module == "" {
			if err := direct(&code, d).Load(); err != nil {
				return err
			}
		}
		if _, err := inspect(d, source, object, paths); err != nil {
			return err
		}
	}
	return nil
}
