package fsource

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// A Procedure is a subroutine, function or ENTRY that the sources define.
type Procedure struct {
	Symbol *Symbol
	Unit   *Unit // that holds its arguments and statements
	Module string
	// Bodiless is set for one from a module file, whose effects are not known.
	Bodiless bool
}

// linkName returns the name that the linker knows a procedure by.
func (p *Procedure) linkName() string {
	switch {
	case p.Unit.isMain():
		return ProgramSymbol(p.Symbol.Name)
	case p.Symbol.Label != "":
		return p.Symbol.Label
	case p.Module != "":
		return "__" + p.Module + "_MOD_" + p.Symbol.Name
	default:
		return p.Symbol.Name + "_"
	}
}

// ProgramSymbol returns the name by which a main program is called.
func ProgramSymbol(name string) string { return "trine_program_" + strings.ToLower(name) }

func (u *Unit) isMain() bool {
	s := u.Symbols[u.Name]
	return u.Name == namelessMain || s != nil && s.Is("IS-MAIN-PROGRAM")
}

const namelessMain = "MAIN__"

// Result returns the variable that holds a function's result, and nil for a subroutine.
func (p *Procedure) Result() *Symbol {
	if !p.Symbol.Is("FUNCTION") {
		return nil
	}
	if named := p.Unit.Symbols[p.Symbol.Result]; named != nil && p.Symbol.Result != p.Symbol.Name {
		return named
	}
	return p.Symbol
}

// place returns where the procedure or ENTRY starts.
func (p *Procedure) place() string {
	if p.Symbol.Name != p.Unit.ownName() {
		return p.Unit.placeOf("entry" + p.Symbol.Name)
	}
	return p.Unit.placeOf(p.Symbol.Name)
}

// A Program is all that the sources define.
type Program struct {
	Procedures []*Procedure
	Mains      []*Procedure // the main programs; one with no name has that of its file
	ByName     map[string][]*Procedure
	Modules    map[string]*Unit
	// Outside, if it is set before any effects are asked for, gives the intents of module procedures that the sources only call.
	Outside *Modules

	units      []*Unit
	byLabel    map[string]*Procedure
	internal   map[*Symbol]*Procedure
	types      []*Symbol            // that the sources define
	extensions map[string][]*Symbol // of each type, near and far
	binders    map[string][]*Symbol // the types that have a binding of some name
	finalised  map[string][]*Procedure
	statics    statics
	effects    map[*Procedure]*Effects
	earlier    map[*Procedure]*Effects // of the pass before, for recursive calls
	recurses   bool
	byRank     map[cell]bool
}

// NewProgram links the units of all sources.
func NewProgram(units []*Unit) *Program {
	p := &Program{
		ByName: map[string][]*Procedure{}, Modules: map[string]*Unit{}, units: units,
		byLabel: map[string]*Procedure{}, internal: map[*Symbol]*Procedure{}, statics: newStatics(units),
		extensions: map[string][]*Symbol{}, binders: map[string][]*Symbol{}, finalised: map[string][]*Procedure{},
	}
	for _, u := range units {
		if u.module() == "" {
			p.add(u)
			continue
		}
		p.Modules[u.Name] = u
		for _, child := range slices.Backward(u.children) { // the dump has the last first
			p.add(child)
		}
	}
	for _, u := range allUnits(units) {
		p.restoreUseAssociation(u)
		p.addTypes(u)
	}
	return p
}

// restoreUseAssociation corrects the dump of a submodule, which shows what its module uses from other modules as its own.
func (p *Program) restoreUseAssociation(u *Unit) {
	module := p.Modules[u.module()]
	if module == nil || module == u {
		return
	}
	for name, s := range u.Symbols {
		if original := module.Symbols[name]; original != nil && original.Name == s.Name {
			s.attributes = append(s.attributes, "USE-ASSOC("+original.homeModule()+")")
		}
	}
}

func (p *Program) add(u *Unit) {
	for _, child := range u.children {
		if s := u.Symbols[child.Name]; s != nil {
			p.internal[s] = &Procedure{Symbol: s, Unit: child}
		}
	}
	if u.isMain() {
		main := &Symbol{Name: u.Name, unit: u}
		if u.Name == namelessMain {
			main.Name = strings.ToLower(strings.TrimSuffix(path.Base(u.File), path.Ext(u.File)))
		}
		p.Mains = append(p.Mains, &Procedure{Symbol: main, Unit: u})
		return
	}
	names := []string{u.Name}
	if strings.HasPrefix(u.Name, "master.") {
		names = nil
		for _, line := range u.code {
			if name, ok := strings.CutPrefix(line, "ENTRY "); ok {
				names = append(names, name)
			}
		}
	}
	for _, name := range names {
		if s := u.Lookup(name); s != nil && s.Is("PROCEDURE") {
			found := &Procedure{Symbol: s, Unit: u, Module: u.Parent.module()}
			p.Procedures, p.ByName[name] = append(p.Procedures, found), append(p.ByName[name], found)
			p.byLabel[s.Label] = found
		}
	}
}

// Callee returns the procedure that a name means in u, or nil if that is not certain.
func (p *Program) Callee(u *Unit, name string) *Procedure {
	s := u.Lookup(name)
	switch {
	case s == nil && len(p.ByName[name]) == 1: // a specific procedure that only its generic name leads to
		return p.ByName[name][0]
	case s == nil || s.isDummy() || s.Is("STATEMENT-PROC") || s.Is("INTRINSIC-PROC"):
		return nil
	case p.internal[s] != nil:
		return p.internal[s]
	case s.Label != "":
		return p.byLabel[s.Label]
	}
	var external *Procedure
	for _, candidate := range p.ByName[s.Name] {
		if candidate.Symbol == s || candidate.Module != "" && candidate.Module == s.homeModule() {
			return candidate
		} else if candidate.Module == "" && (!s.Is("MODULE-PROC") || s.Is("EXTERNAL")) {
			external = candidate
		}
	}
	return external
}

// statements returns those that can run when p is called.
func (p *Procedure) statements() []string {
	code := p.Unit.code
	start := slices.Index(code, "ENTRY "+p.Symbol.Name)
	if start < 0 {
		return code
	}
	// A jump may lead to those before its ENTRY.
	return slices.Concat(code[start+1:], []string{"RETURN", code[start]}, code[:start])
}

// PublicName returns the name by which a module procedure can be called from
// outside: its own, or else a generic one, or else "".
func (p *Program) PublicName(proc *Procedure, exports map[string]bool) string {
	name := proc.Symbol.Name
	if exports[name] {
		return name
	}
	if module := p.Modules[proc.Module]; module != nil {
		for _, generic := range slices.Sorted(maps.Keys(exports)) {
			if s := module.Symbols[generic]; s != nil && slices.Contains(s.specifics, name) {
				return generic
			}
		}
	}
	return ""
}
