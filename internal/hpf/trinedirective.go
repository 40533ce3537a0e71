package hpf

import (
	"slices"
	"strings"
)

var roles = map[string]Role{"SCRATCH": Scratch, "PRIVATE": Private}

// trineDirective reads a !TRINE$ directive.
func (p *parser) trineDirective() {
	first := p.take()
	form := first.key + " a, b"
	switch first.key {
	case "SUPPLY":
		form = "SUPPLY n = SIZE(a,1), m = 2*n"
		p.names(form, func(name token) {
			a := p.setRole(name, Supplied)
			p.expect("=", form)
			a.Supply = p.supplied()
		})
	case "STATUS":
		form = statusForm
		p.statusLine()
	case "PARTICLES":
		form = particlesForm
		p.particlesLine()
	case "FREES":
		p.names(form, func(name token) {
			a := p.arg(name)
			a.Frees, p.notes[a].frees = true, name.at
		})
	case "CREATES":
		p.names(form, func(name token) {
			a := p.arg(name)
			a.Creates, p.notes[a].frees = true, name.at
		})
	case "SCRATCH", "PRIVATE":
		p.names(form, func(name token) { p.setRole(name, roles[first.key]) })
	case "REDUCE":
		form = "REDUCE(SUM) x, with SUM, MAX, MIN, AND or OR"
		p.reduce(form)
	case "ACCUMULATE":
		p.names(form, func(name token) {
			a := p.arg(name)
			a.Accumulate, p.notes[a].accumulate = true, name.at
		})
	case "PERIODIC":
		form = "PERIODIC u(1, 2), with the axes as literals from 1"
		p.refuseSerial(first)
		p.names(form, func(name token) {
			p.arg(name)
			periodic := axes(&p.scanner, form, func() int { return p.axis(form) })
			p.entries = append(p.entries, entry{name, &clauses{periodic: periodic}})
		})
	case "EACH":
		form = eachForm
		p.eachDirective(first)
	case "BOUNDS":
		form = p.boundsDirective()
	case "PAIRS":
		p.pairsDirective(form)
	case "MODULE":
		form = "MODULE name"
		if p.routine.Language != Fortran {
			fail(first.at, "%v kinds have no modules; use FORTRAN_LOCAL or FORTRAN_SERIAL, or drop this line", p.routine.Language)
		} else if p.routine.Module != "" {
			fail(first.at, "the routine is in module %s already; keep one MODULE line", p.routine.Module)
		}
		p.routine.Module = strings.ToLower(p.word(form).text)
	case "MESSAGE":
		fail(first.at, "MESSAGE goes on the line of its STATUS; write !TRINE$ STATUS errflg, MESSAGE errmsg")
	default:
		if mapForms[first.key] != "" && first.key != "DIMENSION" {
			fail(first.at, "%s is one of HPF's directives; start the line with !HPF$", first.key)
		}
		fail(first.at, "%v is not a !TRINE$ directive; use SUPPLY, SCRATCH, PRIVATE, PARTICLES, STATUS, REDUCE, ACCUMULATE, PERIODIC, EACH, BOUNDS, PAIRS, CREATES, FREES or MODULE", first)
	}
	p.finish(form)
}

// names reads a list whose items each start with a name.
func (p *parser) names(form string, item func(name token)) {
	p.accept("::")
	p.list(func() { item(p.word(form)) })
}

func (s *scope) setRole(name token, role Role) *Arg {
	a := s.arg(name)
	if a.Role != Given {
		fail(name.at, "%v is named by %s on line %d already; give each argument one role", name, a.directive(), s.notes[a].role.Line)
	}
	a.Role, s.notes[a].role = role, name.at
	return a
}

func (p *parser) reduce(form string) {
	p.expect("(", form)
	op := p.peek().key
	if !slices.Contains([]string{"SUM", "MAX", "MIN", "AND", "OR"}, op) {
		p.unexpected("an operation", form)
	}
	p.take()
	p.expect(")", form)
	p.names(form, func(name token) {
		a := p.arg(name)
		if a.Reduce != "" {
			fail(name.at, "%v has REDUCE(%s) already; keep one", name, a.Reduce)
		}
		a.Reduce, p.notes[a].reduce = op, name.at
	})
}
