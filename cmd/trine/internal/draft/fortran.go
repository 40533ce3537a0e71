package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// fortran drafts from gfortran's dump of the sources, and from module files. It is their [fsource.Catalog].
type fortran struct {
	*fsource.Program
	parser  *build.Parser // nil without sources
	modules *fsource.Modules
	own     []string // the modules to draft
	commons fsource.Scopes
	order   map[string]int // of the sources
	omitted []build.Omission
	// parallel is set if the libraries communicate, so that a routine whose statements do not show may too.
	parallel bool

	bodies    map[bodyKey]*fsource.Procedure // those that have been compiled
	summaries map[*fsource.Procedure]*fsource.Routine
	carried   map[string]bool // see [routine.guess]
}

func (f *fortran) Lookup(scope, name string) (*fsource.Entity, error) {
	if strings.HasPrefix(scope, "/") {
		return f.commons.Lookup(scope, name)
	}
	return f.modules.Lookup(scope, name)
}

func (d *Draft) addFortran(ctx context.Context, dir string, code Code, taken map[string]bool) error {
	f := &fortran{
		order: map[string]int{}, omitted: code.Omitted, parallel: communicates(code), bodies: map[bodyKey]*fsource.Procedure{},
		summaries: map[*fsource.Procedure]*fsource.Routine{}, carried: map[string]bool{},
	}
	units, err := f.parse(ctx, dir, code)
	if err != nil {
		return err
	}
	var folders []fsource.Folder
	if f.parser != nil {
		made := filepath.Dir(f.parser.ModuleFile("any"))
		folders = append(folders, fsource.Folder{Path: ".", FS: os.DirFS(made)})
		f.own = folders[0].Modules()
		d.addSources(f.parser.Omitted())
	}
	f.Program, f.modules = fsource.NewProgram(units), fsource.NewModules(append(folders, code.ModuleFolders()...)...)
	// A source that failed may have written some of its modules.
	f.own = slices.DeleteFunc(f.own, func(module string) bool { return f.Modules[module] == nil })
	f.own = append(f.own, slices.DeleteFunc(slices.Clone(code.Modules), func(module string) bool { return f.Modules[module] != nil })...)
	f.Outside, f.commons = f.modules, f.Commons()
	for _, proc := range slices.Concat(f.Procedures, f.Mains) {
		f.summaries[proc] = f.Routine(proc)
		f.noteCarried(proc)
	}

	targets, err := f.targets()
	if err != nil {
		return err
	}
	for _, t := range targets {
		d.items = append(d.items, f.item(t, taken))
	}
	variables, err := f.variables()
	d.items = append(d.items, variables...)
	return cmp.Or(err, d.chooseModels(f))
}

// parse returns the units in the order of the command line.
func (f *fortran) parse(ctx context.Context, dir string, code Code) (units []*fsource.Unit, err error) {
	if !slices.ContainsFunc(code.Set.Given, build.IsFortran) {
		return nil, nil
	}
	tree, err := build.Read(code.Set)
	if err != nil {
		return nil, err
	}
	if f.parser, err = build.NewParser(ctx, tree, code.FortranFlags, dir); err != nil {
		return nil, err
	}
	bySource, err := f.parser.ParseAll()
	if err != nil && strings.Contains(err.Error(), "Cannot open module file") {
		err = fmt.Errorf("%w\nname the source of each module too, or its directory with -I", err)
	}
	for _, source := range code.Set.Given {
		f.order[source] = len(f.order)
		units = append(units, bySource[source]...)
	}
	return units, err
}

// noteCarried notes the work arrays that proc takes only to read, or reads before it writes them.
func (f *fortran) noteCarried(proc *fsource.Procedure) {
	for _, d := range f.summaries[proc].Dummies {
		if d.Rank != 0 && workName.MatchString(d.Name) && (d.Intent == "IN" || d.ReadsFirst) {
			f.carried[d.Name] = true
		}
	}
}

func (f *fortran) item(t *target, taken map[string]bool) *item {
	i := &item{Omission: Omission{Kind: Routine, Name: t.name, Place: t.place}}
	if t.reason != "" {
		i.Reason = t.reason
		return i
	}
	for taken[t.name] {
		t.name += "_" + t.module
	}
	r, err := f.withOptionals(t)
	if err == nil {
		taken[t.name], i.routine, i.lines = true, r, r.lines()
		return i
	}
	if i.Reason = reasonOf(err); r != nil {
		i.lines = r.lines()
	}
	return i
}

// reasonOf leaves out the place in a draft that the user never sees.
func reasonOf(err error) string {
	if mistake := new(hpf.Error); errors.As(err, &mistake) {
		return oneLine(mistake.Message)
	}
	return oneLine(err.Error())
}

// withOptionals drafts a routine with as many of its OPTIONAL arguments as can be declared.
// With an error, it returns any skeleton that the user could complete.
func (f *fortran) withOptionals(t *target) (*routine, error) {
	whole, err := f.routine(t, nil)
	if err == nil || t.module == "" { // only a module's procedure is called by keyword
		return whole, err
	}
	proc := t.procedure()
	omitted := slices.DeleteFunc(slices.Clone(proc.Symbol.Formals), func(name string) bool {
		return proc.Unit.Symbols[name] == nil || !proc.Unit.Symbols[name].Is("OPTIONAL")
	})
	r, err := f.routine(t, omitted)
	if err != nil {
		return r, err
	}
	var notes []string
	for _, name := range slices.Clone(omitted) {
		fewer := slices.DeleteFunc(slices.Clone(omitted), func(other string) bool { return other == name })
		if fuller, err := f.routine(t, fewer); err == nil {
			r, omitted = fuller, fewer
		} else {
			notes = append(notes, fmt.Sprintf("The OPTIONAL %s is never passed: %s.", name, strings.Replace(reasonOf(err), "its argument "+name, "it", 1)))
		}
	}
	r.notes = append(r.notes, notes...)
	return r, nil
}

// A detail says how much of an interface is drafted.
type detail int

const (
	typesOnly detail = iota
	withGuesses
)

// routine drops the guesses if they contradict each other.
func (f *fortran) routine(t *target, omitted []string) (*routine, error) {
	r, err := f.attempt(t, omitted, withGuesses)
	if !errors.As(err, new(*hpf.Error)) {
		return r, err
	}
	plain, plainErr := f.attempt(t, omitted, typesOnly)
	if plainErr == nil {
		plain.note("Only its types are drafted, since the guesses did not fit: %s.", reasonOf(err))
	}
	return plain, plainErr
}

// attempt returns an *hpf.Error if the draft does not parse.
func (f *fortran) attempt(t *target, omitted []string, level detail) (*routine, error) {
	proc := t.procedure()
	r, err := newRoutine(proc, f.EffectsOf(proc), &useList{catalog: f}, omitted)
	if err != nil {
		return nil, err
	}
	r.name, r.program, r.local = t.name, t.program, r.local || r.unseen && f.parallel
	if data := f.RankBound(proc); data != "" && !r.local && !r.elemental {
		r.local = true
		r.note("It is LOCAL, since it uses each rank's own bounds, such as %s.", data)
	}
	unknown := f.callbacks(r, t)
	if unknown != nil && !errors.Is(unknown, errUnfinished) {
		return nil, unknown
	}
	// An external procedure needs its module only for what a plain call cannot pass.
	external := proc.Symbol.Name
	if t.module != "" && (t.isBound || omitted != nil || r.label == "" && (proc.Module != "" || r.fortran)) {
		r.module, r.label, r.fortran, external = t.module, "", true, t.external
	}
	if r.name != external {
		r.external = external
	}
	if level == withGuesses {
		r.findPairs(t)
		r.guess(f.carried)
	} else if r.local {
		r.inheritAll()
	}
	if data := f.sharedData(proc); data != "" && !r.local {
		r.replicate("every rank gets what it sets, such as " + data)
	}
	if summary := f.summaries[proc]; summary != nil && summary.Carried() != "" {
		r.elemental = false // each rank would carry it over its own elements alone
	}
	if unknown != nil {
		return r, unknown
	}
	if _, err = hpf.Parse("draft", []byte("INTERFACE\n"+strings.Join(r.lines(), "\n")+"\nEND INTERFACE\n"), f); err != nil {
		return nil, err
	}
	return r, nil
}
