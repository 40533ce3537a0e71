package draft

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// A target is a procedure or a main program that can be reached from outside.
type target struct {
	name             string // in the draft
	module, external string // where it is public and by what name, if a module makes it so
	isBound, program bool
	place, reason    string // the reason is why it cannot be called
	// One of these may be nil: what a module file shows of it, and what the sources do.
	declared, defined *fsource.Procedure
}

func (t *target) procedure() *fsource.Procedure { return cmp.Or(t.defined, t.declared) }

// A procedureKey is the same for a procedure's declaration and its definition.
type procedureKey struct{ module, name string }

func keyOf(p *fsource.Procedure) procedureKey {
	if p.Symbol.Label != "" {
		return procedureKey{name: "bind(c) " + p.Symbol.Label}
	}
	return procedureKey{p.Module, p.Symbol.Name}
}

// A targetList holds each procedure once, however many names lead to it.
type targetList struct {
	all     []*target
	byKey   map[procedureKey]*target
	defined map[procedureKey]*fsource.Procedure
}

func (l *targetList) of(p *fsource.Procedure) *target {
	key := keyOf(p)
	if l.byKey[key] == nil {
		l.byKey[key] = &target{name: p.Symbol.Name, external: p.Symbol.Name, defined: l.defined[key]}
		l.all = append(l.all, l.byKey[key])
	}
	if t := l.byKey[key]; t.declared == nil && p.Bodiless {
		t.declared = p
	}
	return l.byKey[key]
}

// targets returns those that the sources define in their order, and then those that are only declared.
func (f *fortran) targets() ([]*target, error) {
	l := &targetList{byKey: map[procedureKey]*target{}, defined: map[procedureKey]*fsource.Procedure{}}
	for _, proc := range slices.Backward(f.Procedures) {
		if !f.omission(proc).Duplicate {
			l.defined[keyOf(proc)] = proc
		}
	}
	for _, add := range []func(*targetList, string) error{f.addExports, f.addBindings} {
		for _, module := range f.own {
			if err := add(l, module); err != nil {
				return nil, err
			}
		}
	}
	for _, proc := range f.Procedures {
		if (proc.Module == "" || proc.Symbol.Label != "") && !strings.HasPrefix(proc.Symbol.Name, "_") { // the compiler's own
			l.of(proc)
		}
	}
	for _, main := range f.Mains {
		l.all = append(l.all, &target{name: main.Symbol.Name, program: true, defined: main})
	}
	for _, t := range l.all {
		if t.place = t.procedure().Unit.File; t.defined != nil {
			t.place, t.reason = f.summaries[t.defined].Place, cmp.Or(t.reason, oneLine(f.omission(t.defined).Why))
		}
	}
	slices.SortStableFunc(l.all, func(s, t *target) int { return slices.Compare(f.position(s), f.position(t)) })
	return l.all, nil
}

// omission returns why the build left out a procedure, or the zero value.
func (f *fortran) omission(proc *fsource.Procedure) build.Omission {
	name := cmp.Or(proc.Symbol.Label, strings.TrimPrefix(proc.Module+"."+proc.Symbol.Name, "."))
	if i := slices.IndexFunc(f.omitted, func(o build.Omission) bool { return o.File == proc.Unit.File && o.Routine == name }); i >= 0 {
		return f.omitted[i]
	}
	return build.Omission{}
}

func (f *fortran) position(t *target) []int {
	if t.defined == nil {
		return []int{len(f.order)}
	}
	return []int{f.order[t.defined.Unit.File], t.defined.Unit.Position}
}

// mpiName matches the procedures that a module declares by including mpif.h.
var mpiName = regexp.MustCompile(`^p?mpi_`)

// addExports prefers a procedure's own name to a generic one, and then its own module to one that passes it on.
func (f *fortran) addExports(l *targetList, module string) error {
	exports, err := f.modules.Exports(module)
	for _, e := range exports {
		home := strings.TrimSuffix(e.Procedure.Unit.File, ".mod")
		if !slices.Contains(f.own, home) || l.defined[keyOf(e.Procedure)] == nil && e.Procedure.Module == "" && mpiName.MatchString(e.Procedure.Symbol.Name) {
			continue // it is another library's, such as MPI's
		}
		t := l.of(e.Procedure)
		if isOwnName := e.Name == t.name; t.module == "" || isOwnName && t.external != t.name || isOwnName == (t.external == t.name) && module == home && t.module != home {
			t.module, t.external = module, e.Name
		}
	}
	return err
}

// addBindings adds the type-bound procedures, which may be private or deferred.
func (f *fortran) addBindings(l *targetList, module string) error {
	names, err := f.modules.Defined(module)
	for _, name := range names {
		e, err := f.Lookup(module, name)
		if err != nil {
			return err
		} else if e == nil || e.Type == nil {
			continue
		}
		for _, b := range e.Type.Bindings {
			if proc := f.modules.Bound(e.Type.TypeName, b); proc != nil {
				l.addBinding(e.Type, b, proc)
			}
		}
	}
	return err
}

func (l *targetList) addBinding(owner *fsource.Derived, b fsource.Binding, proc *fsource.Procedure) {
	var t *target
	if proc.Symbol.Is("ABSTRACT") {
		// Several deferred bindings may share one interface, so each goes by its own name.
		isListed := func(other fsource.Binding) bool { return other.Procedure == b.Procedure && !other.Generic }
		if b.Generic && slices.ContainsFunc(owner.Bindings, isListed) {
			return
		}
		t = &target{name: owner.Name + "_" + b.Name, external: b.Name, declared: proc}
		l.all = append(l.all, t)
	} else if t = l.of(proc); t.module != "" && t.reason == "" && (t.external == t.name || b.Passed < 0) {
		return // it can be called already, and is a method by its name
	} else {
		t.external = b.Procedure
	}
	t.module, t.isBound, t.reason = owner.Scope, true, ""
	if b.Passed < 0 {
		t.reason = "it is a NOPASS binding of " + owner.Name + ", and is not public itself"
	}
}
