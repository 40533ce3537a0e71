package draft

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

var localName = regexp.MustCompile(`loc|^my|^n[xyz]?_?l$`)

// shapes works out which arguments describe which axes.
type shapes struct {
	*routine
	arrays []*argument             // that the caller passes, inputs first
	owners map[*argument]arrayAxis // the axis that each supplied bound was taken from
}

func (r *routine) guessShapes() {
	s := shapes{routine: r, owners: map[*argument]arrayAxis{}}
	for _, output := range []bool{false, true} {
		for _, a := range r.args {
			if a.isNumeric() && !a.isDynamic() && a.role == hpf.Given && (a.intent == hpf.Out) == output {
				s.arrays = append(s.arrays, a)
			}
		}
	}
	if !r.local {
		s.guessBounds()
	} else {
		s.eachAxis(s.boundsPair)
		s.eachAxis(s.shadowedExtent)
		s.eachAxis(s.sameExtent)
		s.inheritRest()
	}
	s.eachAxis(s.globalExtent)
	s.byName()
	s.eachAxis(func(p arrayAxis, b fsource.Bounds) {
		if !p.array.isOpen(p.axis) {
			p.array.axes[p.axis].extent = extentOf(b, r.globalInputName)
		}
	})
	r.sizeLists()
	for _, a := range s.arrays {
		for k, x := range a.axes {
			if x.extent == "" && !x.decided && !a.assumedShape() {
				r.note("Nothing checks that %s is large enough; write its extents if you know them.", a.name)
			} else if x.with != nil && !a.assumedShape() {
				a.axes[k].extent = x.with.inquire("SIZE")
			}
		}
	}
}

// sizeLists gives extents to an array result, and to arrays of strings and derived types, which Go holds as slices.
func (r *routine) sizeLists() {
	for _, a := range append(slices.Clone(r.args), r.result) {
		if a == nil || a != r.result && a.isNumeric() || a.isDynamic() {
			continue
		}
		name := r.globalInputName
		if a == r.result {
			name = r.inputName
		}
		for k, b := range a.symbol.Dims {
			if a == r.result || !a.isOpen(k) {
				a.axes[k].extent = extentOf(b, name)
			}
		}
		if a == r.result && slices.ContainsFunc(a.axes, func(x axis) bool { return x.extent == "" }) {
			clear(a.axes)
		}
	}
}

// eachAxis visits the axes that are still to be decided.
func (s *shapes) eachAxis(visit func(arrayAxis, fsource.Bounds)) {
	for _, a := range s.arrays {
		for k := range a.axes {
			if !a.axes[k].decided {
				visit(arrayAxis{a, k}, a.symbol.Dims[k])
			}
		}
	}
}

// distribute makes an axis BLOCK, with the axis that first gave bound if there is one.
// It reports whether this is the first.
func (s *shapes) distribute(p arrayAxis, bound *argument, low, high int) bool {
	owner, taken := s.owners[bound]
	if low < 0 || high < 0 || !taken && (!bound.canSupply() || p.array.optional) || owner.array == p.array {
		return false
	}
	x := axis{decided: true, format: "BLOCK", low: low, high: high}
	if taken {
		x.with = &owner
	} else {
		s.owners[bound] = p
	}
	p.array.axes[p.axis] = x
	return !taken
}

// boundsPair reads jlo-1:jhi+1 as one rank's part with its shadows.
func (s *shapes) boundsPair(p arrayAxis, _ fsource.Bounds) {
	w, ok := s.windowOf(p)
	if _, taken := s.owners[w.hi]; ok && (taken || w.lo.canSupply()) && s.distribute(p, w.hi, -w.below, w.above) {
		s.supply(w.lo, p.inquire("LOCAL_LBOUND"))
		s.supply(w.hi, p.inquire("LOCAL_UBOUND"))
	}
}

// shadowedExtent reads 0:nloc+1 as one rank's part with its shadows.
func (s *shapes) shadowedExtent(p arrayAxis, b fsource.Bounds) {
	lower, constant := b.Lower.Integer()
	last, above, _ := b.Upper.Linear()
	if n := s.dummy(last); n != nil && constant && lower < 1 && above > 0 && localName.MatchString(n.name) && s.distribute(p, n, 1-lower, above) {
		s.supply(n, p.inquire("LOCAL_SIZE"))
	}
}

// sameExtent distributes an axis like another whose part is as long.
func (s *shapes) sameExtent(p arrayAxis, b fsource.Bounds) {
	lower, constant := b.Lower.Integer()
	last, above, _ := b.Upper.Linear()
	if n := s.dummy(last); n != nil && constant && strings.HasPrefix(n.supply, "LOCAL_SIZE") {
		s.distribute(p, n, 1-lower, above)
	}
}

// inheritRest leaves it to the caller where the other arrays lie, since the source does not show that.
// One of a constant shape is whole on each rank, and may come back different on each.
func (s *shapes) inheritRest() {
	for _, a := range s.arrays {
		constant := !slices.ContainsFunc(a.symbol.Dims, func(b fsource.Bounds) bool { return extentOf(b, noName) == "" }) && !a.isOpen(len(a.axes)-1)
		switch {
		case a.distributed(), constant && a.intent == hpf.In:
		case constant:
			a.role = hpf.Private
		case s.alignWithTwin(a):
		default:
			a.inherit = true
			s.note("The source does not show how its arrays are distributed, so INHERIT gives each rank its part as the caller has it.")
			if slices.ContainsFunc(s.arrays, func(b *argument) bool { return b.inherit && b != a }) {
				s.note("Nothing checks that they lie alike; if the routine needs that, ALIGN the others with one of them.")
			}
		}
	}
	s.eachAxis(func(p arrayAxis, b fsource.Bounds) {
		if !p.array.inherit {
			return
		}
		lower, _ := b.Lower.Integer()
		if last, above, _ := b.Upper.Linear(); lower == 1 && above == 0 && !p.array.optional {
			inquiry := "LOCAL_SIZE"
			if n := s.dummy(last); n != nil && strings.HasPrefix(n.name, "ld") {
				inquiry = "STORED_SIZE"
			}
			s.supply(s.dummy(last), p.inquire(inquiry))
		}
		p.array.axes[p.axis].decided = true
	})
}

// alignWithTwin aligns a with an array that inherits its mapping, if one is declared with the same bounds or is indexed alike.
func (s *shapes) alignWithTwin(a *argument) bool {
	same := func(b, c fsource.Bounds) bool { return b.Lower.Equal(c.Lower) && b.Upper.Equal(c.Upper) }
	sameStart := func(b, c fsource.Bounds) bool { return b.Lower.Equal(c.Lower) }
	for _, twin := range s.arrays {
		alike := slices.EqualFunc(twin.symbol.Dims, a.symbol.Dims, same)
		if a.isOpen(len(a.axes) - 1) {
			alike = slices.Contains(s.effects.Alike(a.symbol), twin.symbol) && slices.EqualFunc(twin.symbol.Dims, a.symbol.Dims, sameStart)
		}
		if alike && twin.inherit && !twin.optional {
			for k := range a.axes {
				a.axes[k] = axis{decided: true, format: "BLOCK", with: &arrayAxis{twin, k}}
			}
			return true
		}
	}
	return false
}

// inheritAll is for a routine that uses MPI, and of which nothing is guessed.
func (r *routine) inheritAll() {
	for _, a := range r.args {
		a.inherit = a.isNumeric() && !a.isDynamic()
	}
}

func noName(*fsource.Node) string { return "" }

func (a *argument) distributed() bool {
	return slices.ContainsFunc(a.axes, func(x axis) bool { return x.format != "" })
}

// hasKnownSize reports whether a is sure to have a size that others can be taken from.
func (a *argument) hasKnownSize() bool { return a.intent != hpf.Out && !a.optional }

// globalExtent reads n, 0:n+1 or a leading dimension.
func (s *shapes) globalExtent(p arrayAxis, b fsource.Bounds) {
	lower, constant := b.Lower.Integer()
	last, above, _ := b.Upper.Linear()
	n, x := s.dummy(last), &p.array.axes[p.axis]
	if n == nil || !constant {
		return
	}
	leading := strings.HasPrefix(n.name, "ld") && p.axis < len(p.array.axes)-1 && lower == 1 && above == 0
	owner, taken := s.owners[n]
	switch {
	case leading && taken:
		x.extent, x.decided = owner.inquire("SIZE"), true
	case leading && !p.array.optional && s.supply(n, p.inquire("STORED_SIZE")):
		x.decided, s.owners[n] = true, p
	case p.array.hasKnownSize() && s.supply(n, plus(p.inquire("SIZE"), lower-1-above)):
		x.decided = true
	}
}

// byName gives m and n, which no declaration mentions, to the first array.
func (s *shapes) byName() {
	for _, a := range s.args {
		if a.name == "incx" || a.name == "incy" {
			s.supply(a, "1")
		}
	}
	// With these, which extent is which depends on their values, or there are more sizes than axes.
	ambiguous := slices.ContainsFunc(s.args, func(a *argument) bool {
		return a.name == "side" || a.name == "k" || a.name == "p" && a.isInteger() || a.name == "kd" || a.name == "kl" || a.name == "transa"
	})
	i := slices.IndexFunc(s.arrays, (*argument).hasKnownSize)
	if i < 0 || ambiguous || s.arrays[i].inherit {
		return
	}
	a := s.arrays[i]
	last := len(a.axes) - 1
	if last == 0 && s.named("m") != nil && s.named("n") != nil {
		return
	}
	doubtful := s.mayNotBeMByN(a)
	for name, k := range map[string]int{"m": 0, "n": last, "nx": 0, "ny": 1, "nz": 2} {
		if n, p := s.named(name), (arrayAxis{a, k}); n != nil && k <= last && (!doubtful || p.reach() == fsource.Reach{Bound: n.symbol}) {
			s.nameExtent(n, p)
		}
	}
	if b := s.named("b"); b != nil && slices.Contains(s.arrays, b) && len(b.axes) == 2 && b.hasKnownSize() && !b.inherit {
		s.nameExtent(s.named("nrhs"), arrayAxis{b, 1})
	}
}

// mayNotBeMByN reports whether the first matrix may be n by m, or square, as in Sylvester's equation.
func (s *shapes) mayNotBeMByN(a *argument) bool {
	m, n, b := s.named("m"), s.named("n"), s.named("b")
	if m == nil || n == nil || m.intent == hpf.Out || n.intent == hpf.Out {
		return false
	}
	return slices.Index(s.args, n) < slices.Index(s.args, m) || b != nil && b != a && len(b.axes) == 2 && s.named("nrhs") == nil
}

// nameExtent supplies n with an extent, if the axis's own bounds do not give that.
func (s *shapes) nameExtent(n *argument, p arrayAxis) {
	x, open := p.array.axes[p.axis], p.array.isOpen(p.axis)
	owned := slices.Contains(slices.Collect(maps.Values(s.owners)), p)
	if n == nil || p.array.pairs || open && x.format == "" && !p.reaches(n) {
		return
	}
	switch reach := p.reach(); {
	case x.format != "" || reach.Unsure && (open || s.named("info") != nil):
	case reach.Unsure && reach.Bound == n.symbol:
	case reach.Bound == nil && s.named("info") == nil:
		return // nothing shows that n is a size, or that the routine follows LAPACK
	case reach.Bound != nil && reach.Bound != n.symbol:
		return // the loops run to another argument
	}
	if (open || owned || x.format != "") && s.supply(n, p.inquire("SIZE")) {
		p.array.axes[p.axis].decided = true
	}
}

// reaches reports whether the statements confirm that an open axis has n elements. A vector may
// as well hold 2n or n+1, and an assumed shape more, so they must show it; a(lda,*) passes unless they show otherwise.
func (p arrayAxis) reaches(n *argument) bool {
	reach := p.reach()
	if lower, _ := p.array.symbol.Dims[p.axis].Lower.Integer(); lower != 1 {
		return false
	} else if len(p.array.axes) > 1 && !p.array.assumedShape() {
		return reach.Bound != n.symbol || reach.Offset <= 0
	}
	return reach == fsource.Reach{Bound: n.symbol}
}

func (p arrayAxis) reach() fsource.Reach {
	if all := p.array.usage.Reach; p.axis < len(all) {
		return all[p.axis]
	}
	return fsource.Reach{}
}

func plus(expression string, i int) string {
	if i == 0 {
		return expression
	}
	return fmt.Sprintf("%s%+d", expression, i)
}
