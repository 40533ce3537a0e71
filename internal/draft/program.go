package draft

import (
	"maps"
	"slices"
	"strings"
)

// A procedure is a subroutine, function or ENTRY that the sources define.
type procedure struct {
	symbol *symbol
	unit   *unit // that holds its arguments and statements
	module string
}

// A program is all that the sources define.
type program struct {
	procedures []*procedure
	byName     map[string][]*procedure
	modules    map[string]*unit
	effects    map[*unit]*effects
}

func newProgram(units []*unit) *program {
	p := &program{byName: map[string][]*procedure{}, modules: map[string]*unit{}, effects: map[*unit]*effects{}}
	for _, u := range units {
		if u.module() == "" {
			p.add(u)
			continue
		}
		p.modules[u.name] = u
		for _, child := range slices.Backward(u.children) { // the dump has the last first
			p.add(child)
		}
	}
	return p
}

func (p *program) add(u *unit) {
	names := []string{u.name}
	if strings.HasPrefix(u.name, "master.") {
		names = nil
		for _, line := range u.code {
			if name, ok := strings.CutPrefix(line, "ENTRY "); ok {
				names = append(names, name)
			}
		}
	}
	for _, name := range names {
		if s := u.lookup(name); s != nil && s.is("PROCEDURE") {
			found := &procedure{s, u, u.parent.module()}
			p.procedures, p.byName[name] = append(p.procedures, found), append(p.byName[name], found)
		}
	}
}

// callee returns the procedure that a name means in u, or nil if that is not certain.
func (p *program) callee(u *unit, name string) *procedure {
	s := u.lookup(name)
	if s != nil && (s.is("INTERNAL-PROC") || s.is("STATEMENT-PROC") || s.is("INTRINSIC-PROC")) {
		return nil
	}
	for _, candidate := range p.byName[name] {
		switch {
		case candidate.symbol == s, s == nil && len(p.byName[name]) == 1:
			return candidate
		case s == nil:
		case s.is("USE-ASSOC(" + candidate.module + ")"), candidate.module == "" && (!s.is("MODULE-PROC") || s.is("EXTERNAL")):
			return candidate
		}
	}
	return nil
}

// publicName returns the name by which a module procedure can be called from
// outside: its own, or else a generic one, or else "".
func (p *program) publicName(proc *procedure, exports map[string]bool) string {
	name := proc.symbol.name
	if exports[name] {
		return name
	}
	if module := p.modules[proc.module]; module != nil {
		for _, generic := range slices.Sorted(maps.Keys(exports)) {
			if s := module.symbols[generic]; s != nil && slices.Contains(s.specifics, name) {
				return generic
			}
		}
	}
	return ""
}
