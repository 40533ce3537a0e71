package abi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/build"
	"github.com/trine-hpc/trine/internal/native/loader"
)

// A unit is generated code that is compiled with the others of its file, but fails alone.
type unit struct {
	// name is a Fortran name, or that of a C or C++ file. Units of one name are compiled once.
	name string
	what string // for messages, such as "the call of f"
	// wordings are texts of which the first that compiles is taken. Each is whole program
	// units in free form, and uses no other unit.
	wordings []string
}

// hasUnits reports whether the file may have any units, and so needs a compiler.
func (l *Library) hasUnits() bool {
	return slices.ContainsFunc(l.file.Routines, hasShim) || slices.ContainsFunc(l.file.Routines, needsCShim) ||
		slices.ContainsFunc(l.file.Types, isInFortran) || l.hasDataUnits() || slices.ContainsFunc(l.file.Routines, hasAdapters)
}

// units returns all the generated code of the file.
func (l *Library) units(r *resolution) (all []unit) {
	all = append(all, l.callUnits(r)...)
	all = append(all, l.typeUnits()...)
	all = append(all, l.cUnits(r)...)
	all = append(all, l.dataUnits()...)
	all = append(all, l.adapterUnits()...)
	return all
}

// callUnits returns the shims of the routines. One that is refused gets none.
func (l *Library) callUnits(resolved *resolution) (units []unit) {
	for _, r := range l.file.Routines {
		if source, err := resolved.of(r); err == nil && hasShim(r) && source.Check(r) == nil {
			units = append(units, unit{shimName(r), "the call of " + r.Name, shimWordings(r, source)})
		}
	}
	return units
}

// unitsOver returns the units, given the sources' library or "".
func (l *Library) unitsOver(first string) (units []build.Unit, _ error) {
	if !l.hasUnits() && (first == "" || !slices.ContainsFunc(l.file.Routines, isC)) { // which may turn out to be C++
		return nil, nil
	}
	resolved, err := l.resolve(slices.DeleteFunc(l.withLinked(first), func(path string) bool { return path == "" }))
	if err != nil {
		return nil, err
	}
	l.subjects = map[string]string{}
	for _, u := range l.units(resolved) {
		if _, seen := l.subjects[u.name]; !seen {
			l.subjects[u.name], units = u.what, append(units, build.Unit{Name: u.name, Wordings: u.wordings})
		}
	}
	return units, nil
}

// unitEntry returns a loaded BIND(C) routine of a unit, or why that did not compile or link.
func (l *Library) unitEntry(name, symbol string) (*loader.Routine, error) {
	if err := l.Load(); err != nil {
		return nil, err
	}
	for _, o := range l.omitted {
		if o.File == name && o.Routine == "" || o.Symbol == symbol {
			return nil, fmt.Errorf("cannot build %s: %s", l.subjects[name], o.Why)
		}
	}
	entry := l.code.C(symbol)
	return entry, entry.Load()
}

// whyAbsent improves on the failure to find a routine of the file, or its shim.
func (l *Library) whyAbsent(d *hpf.Routine, failure error) error {
	if !needsShim(d) {
		return failure
	}
	if d.Module == "" {
		if err := direct(&l.code, d).Load(); err != nil && definer(d, l.code.Paths()) == "" {
			return err
		}
	}
	_, err := l.unitEntry(shimName(d), shimName(d))
	return err
}

// refuse says why the build left out a symbol. Another library's routine of that name must not take its place.
func (l *Library) refuse(symbol string, exists bool) error {
	for _, o := range l.omitted {
		if o.Symbol == symbol && !o.Duplicate {
			return fmt.Errorf("cannot call %v", o)
		}
	}
	name := strings.TrimSuffix(strings.TrimPrefix(symbol, build.ProgramSymbol("")), "_")
	if o, ok := build.Definer(l.omitted, name); ok && !exists {
		return fmt.Errorf("cannot call %s, since its file is left out: %v", name, o)
	}
	return nil
}
