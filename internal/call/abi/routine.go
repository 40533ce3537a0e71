package abi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/signature"
	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/internal/native/ffi"
	"github.com/trine-hpc/trine/internal/native/loader"
	"github.com/trine-hpc/trine/internal/native/solib"
)

// A Routine is an interface body and its native code. It is safe for concurrent use.
type Routine struct {
	library    *Library
	decl       *hpf.Routine
	external   *External // if Go code describes it
	bare       bool      // the arguments of a call describe it
	resultSlot int       // among the values of a call

	loading    sync.Once
	err        error
	entry      *loader.Routine // the routine, or its shim
	object     string          // that defines the routine, if that is known
	params     []*param        // by Index
	byPosition []*hpf.Arg      // among the routine's dummies
	bounds     bounds
	source     signature.Source
	effects    signature.Source // with those of the procedures that it is supplied with
	data       *signature.Statics

	// These belong to the call that has the library's lock.
	frame     *ffi.Frame
	guard     Guard
	copies    []copier
	returned  *ffi.Cell
	toRelease *place // of a large result that the shim holds

	values           int // in a call
	resultType       ffi.Type
	exception        exception
	result           passer // if that is in a block
	texts, acceptors []*param

	inlining  sync.Once
	fastEntry atomic.Pointer[loader.Routine] // see Inline

	asking sync.Once
	world  worldUse
}

// Load builds and loads the library, finds the routine and checks it against its
// interface. Only the first call does any work.
func (r *Routine) Load() error {
	r.loading.Do(func() { r.err = r.load() })
	return r.err
}

func (r *Routine) load() error {
	d := r.decl
	// Each argument may have a hidden length.
	if most := ffi.MaxArgs / 2; len(d.Args) > most {
		return fmt.Errorf("%s has %d arguments, but a call takes at most %d; gather some into an array", d.Name, len(d.Args), most)
	}
	find := (*Routine).findDeclared
	if r.external != nil {
		find = (*Routine).findExternal
	}
	source, dummies, err := find(r)
	if err != nil {
		return err
	}
	if err := r.choosePassers(source, dummies); err != nil {
		return err
	}
	r.source, r.bounds = source, r.findBounds()
	if r.bare || takesComm(d) { // a bare call's integers may be communicators too
		r.library.hasComm.Store(true)
	}
	if r.bare {
		return nil // it has no model, and no team
	}
	sources, _ := r.library.resolved() // it has succeeded
	use := signature.Use{Name: d.Name, Serial: d.AsCalled().Serial, Each: d.Each != nil, Source: source.WithSupplied(d, sources.libraries)}
	r.data, r.effects = use.Statics(), use.Source
	if err = signature.Admit(use, sources.uses); err != nil && !d.Positional {
		return &hpf.Error{Pos: d.Pos, Message: err.Error()}
	}
	return err
}

// findExternal finds a routine that Go code describes, and checks it against that description.
func (r *Routine) findExternal() (source signature.Source, dummies []signature.Dummy, err error) {
	if err := r.external.Load(); err != nil {
		return source, nil, err
	}
	r.entry, r.object = r.external.entry, r.external.entry.Object()
	sources, err := r.library.resolved()
	if err == nil {
		source, err = signature.Resolve(r.decl, sources.libraries)
	}
	if err == nil {
		dummies, err = source.InspectPositional(r.decl, r.object)
	}
	return source, dummies, err
}

// findDeclared finds a routine of the interface file, and checks it against its interface.
func (r *Routine) findDeclared() (source signature.Source, dummies []signature.Dummy, err error) {
	code, d := &r.library.code, r.decl
	if err := r.library.loadChecked(); err != nil {
		return source, nil, err
	}
	sources, err := r.library.resolved()
	if err == nil {
		source, err = sources.of(d)
	}
	if err != nil {
		return source, nil, err
	}
	if source.C() != nil {
		dummies, err = r.findC(source)
		return source, dummies, err
	}
	shimmed := needsShim(d)
	if r.entry = direct(code, d); shimmed {
		r.entry = code.C(shimName(d))
	}
	if err := r.entry.Load(); err != nil {
		_, refusal := source.Inspect(d, code.Paths()) // for which it has no shim
		return source, nil, cmp.Or(refusal, signature.Internal(d, sources.libraries), r.library.whyAbsent(d, err))
	}
	if r.object = r.entry.Object(); shimmed {
		r.object = definer(d, code.Paths())
	}
	dummies, err = inspect(d, source, r.object, code.Paths())
	if err != nil && shimmed && d.Module != "" && !source.Known() {
		// The compiler took the call, by keyword, so the name is also a generic one that leads elsewhere.
		return source, make([]signature.Dummy, len(d.Args)), nil
	}
	return source, dummies, err
}

func (r *Routine) choosePassers(source signature.Source, dummies []signature.Dummy) (err error) {
	r.frame, r.resultType, r.values = r.entry.Image().Frame, resultType(r.decl), len(r.decl.All())
	for i, arg := range r.decl.Args {
		arg = inLoop(r.decl, arg)
		p := &param{Arg: arg, routine: r, frame: r.frame, slot: i, dummy: dummies[i], inBlock: InBlock(arg)}
		if i >= r.resultSlot {
			p.slot++
		}
		if p.passer, err = newPasser(p, source); err != nil {
			return blame(arg, err)
		}
		if arg.Type == hpf.Character {
			r.texts = append(r.texts, p)
		}
		if arg.Type == hpf.Character || p.inBlock {
			r.acceptors = append(r.acceptors, p)
		}
		r.params = append(r.params, p)
		r.byPosition = append(r.byPosition, make([]*hpf.Arg, source.Position(arg)-len(r.byPosition))...)
		r.byPosition = append(r.byPosition, arg)
	}
	if r.decl.Each != nil {
		if err := r.checkLengths(source); err != nil {
			return err
		}
		return r.enterLoop()
	}
	if d := r.decl.Result; d != nil && InBlock(d) {
		r.result, err = newBlockPasser(&param{Arg: d, routine: r, frame: r.frame, slot: r.resultSlot})
	}
	return err
}

// Interface returns the routine's declaration.
func (r *Routine) Interface() *hpf.Routine { return r.decl }

// Library returns the library that the routine is in.
func (r *Routine) Library() *Library { return r.library }

// Statics follows the static data that the routine sets and reads. It is valid after Load.
func (r *Routine) Statics() *signature.Statics { return r.data }

// direct returns a routine that is not reached through a module.
func direct(code *loader.Library, d *hpf.Routine) *loader.Routine {
	if d.Program {
		return code.C(build.ProgramSymbol(d.External))
	} else if d.Language == hpf.C || d.BindC {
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
