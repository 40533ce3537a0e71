package hpf

import "slices"

const particlesForm = "PARTICLES p, or PARTICLES p, COUNT n"

// A Particles marks an array of records for which the caller passes a distributed list. Each rank gets its own
// particles, so the role is Private.
type Particles struct {
	// Count is an integer in which the routine leaves the new number of particles, or nil.
	// With it, the array's LastDim is the room that the routine gets.
	Count *Arg
}

func (p *parser) particlesLine() {
	var last *Arg
	p.names(particlesForm, func(name token) {
		if name.key == "COUNT" && last != nil && last.Particles.Count == nil && p.peek().kind == nameToken {
			count := p.setRole(p.take(), Supplied)
			count.Supply, last.Particles.Count = &Inquiry{At: name.at, Name: "LOCAL_SIZE", Array: last, Axis: -1}, count
			return
		}
		last = p.setRole(name, Private)
		last.Particles = new(Particles)
	})
}

// checkParticles comes before any expression is checked. It opens the array's axis, since the list gives its size.
func (s *scope) checkParticles(a *Arg) {
	r, at, count := s.routine, s.notes[a].role, a.Particles.Count
	switch {
	case r.Serial || r.Each != nil || r.Elemental || s.callback:
		fail(at, "a list stays where it is, so only a LOCAL routine that is called once can take it; use %v_LOCAL, with no EACH or ELEMENTAL", r.Language)
	case a.Derived == nil || len(a.Dims) != 1 || a.Optional || a.Pointer || a.IsResult:
		fail(at, "PARTICLES is for an array of one axis, of a derived type, that is not OPTIONAL or a POINTER; declare %q so, or take it off this line", a.Name)
	case count != nil && (!count.Type.isInteger() || count.Dims != nil || count.Intent == In || count.ByValue || count.Optional):
		fail(count.Pos, "the routine leaves the new number of particles in %q; declare it INTEGER, INTENT(INOUT), or drop COUNT and write SUPPLY %[1]s = LOCAL_SIZE(%s)", count.Name, a.Name)
	case count != nil && (a.Allocatable || a.Intent == In):
		fail(at, "COUNT is for an array that the routine writes and cannot allocate; drop COUNT")
	case count == nil && a.Intent == Out && !a.Allocatable:
		fail(at, "nothing says how many particles the routine puts in %q; make it ALLOCATABLE, or add a COUNT", a.Name)
	}
	if count != nil {
		count.Intent = InOut // one that is only an output starts from the list's length, which does no harm
	}
	a.LastDim, a.Dims[0] = a.Dims[0], Dim{}
}

// checkParticleType follows the choice between records and objects.
func (a *Arg) checkParticleType() {
	if a.Type != Record || a.Derived.hasText() {
		fail(a.Pos, "%s cannot be a particle; it must be a record of numbers and logicals, with no text, pointer, allocatable or binding", a.Spelling())
	}
}

func (d *Derived) hasText() bool {
	return slices.ContainsFunc(d.Fields, func(f *Field) bool { return f.Type == Character || f.Derived != nil && f.Derived.hasText() })
}

// directive returns the word that gave a its role.
func (a *Arg) directive() string {
	if a.Particles != nil {
		return "PARTICLES"
	}
	return a.Role.directive()
}
