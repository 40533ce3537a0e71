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
			if len(a.axes) > 0 && a.role == hpf.Given && (a.intent == hpf.Out) == output {
				s.arrays = append(s.arrays, a)
			}
		}
	}
	s.eachAxis(s.boundsPair)
	if r.local {
		s.eachAxis(func(p arrayAxis, b fsource.Bounds) {
			if n, _, _ := b.Upper.Linear(); n != nil && localName.MatchString(n.Text) {
				s.localExtent(p, b)
			}
		})
		s.distributeByDefault()
	}
	s.eachAxis(s.globalExtent)
	s.byName()
	s.eachAxis(func(p arrayAxis, b fsource.Bounds) {
		if !p.array.isOpen(p.axis) {
			p.array.axes[p.axis].extent = extentOf(b, r.globalInputName)
		}
	})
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
	if low < 0 || high < 0 || !taken && (!bound.canSupply() || p.array.symbol.Is("OPTIONAL")) || owner.array == p.array {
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

// boundsPair reads jlo-1:jhi+1.
func (s *shapes) boundsPair(p arrayAxis, b fsource.Bounds) {
	first, below, _ := b.Lower.Linear()
	last, above, _ := b.Upper.Linear()
	lower, upper := s.dummy(first), s.dummy(last)
	_, taken := s.owners[upper]
	switch {
	case lower == nil || upper == nil || lower == upper || !taken && !lower.canSupply():
	case s.local && s.distribute(p, upper, -below, above):
		s.supply(lower, p.inquire("LOCAL_LBOUND"))
		s.supply(upper, p.inquire("LOCAL_UBOUND"))
	case !s.local && p.array.hasKnownSize() && upper.canSupply():
		s.supply(lower, fmt.Sprint(1-below))
		s.supply(upper, plus(p.inquire("SIZE"), -above))
		p.array.axes[p.axis].decided = true
		s.note("To run it on every rank, make it LOCAL, DISTRIBUTE %s, and supply LOCAL_LBOUND and LOCAL_UBOUND.", p.array.name)
	}
}

// localExtent reads n or 0:n+1 as one rank's part.
func (s *shapes) localExtent(p arrayAxis, b fsource.Bounds) {
	lower, constant := b.Lower.Integer()
	last, above, _ := b.Upper.Linear()
	if n := s.dummy(last); n != nil && constant && s.distribute(p, n, 1-lower, above) {
		s.supply(n, p.inquire("LOCAL_SIZE"))
	}
}

// distributeByDefault splits the last axis of the first array if nothing else is
// split, since a routine that communicates is unlikely to expect replicated arrays.
func (s *shapes) distributeByDefault() {
	if len(s.arrays) == 0 || slices.ContainsFunc(s.arrays, (*argument).distributed) {
		return
	}
	first := s.arrays[0]
	last := arrayAxis{first, len(first.axes) - 1}
	if n, _, _ := first.symbol.Dims[last.axis].Upper.Linear(); n != nil {
		s.eachAxis(func(p arrayAxis, b fsource.Bounds) {
			if m, _, _ := b.Upper.Linear(); m.Equal(n) && (p.array != first || p == last) {
				s.localExtent(p, b)
			}
		})
	} else if first.isOpen(last.axis) {
		for _, a := range s.arrays {
			if len(a.axes) == len(first.axes) && a.isOpen(last.axis) {
				a.axes[last.axis].format = "BLOCK"
			}
		}
	}
	if first.distributed() {
		s.note("The source does not show how %s is distributed; check the mapping.", first.name)
	}
}

func (a *argument) distributed() bool {
	return slices.ContainsFunc(a.axes, func(x axis) bool { return x.format != "" })
}

// hasKnownSize reports whether a is sure to have a size that others can be taken from.
func (a *argument) hasKnownSize() bool { return a.intent != hpf.Out && !a.symbol.Is("OPTIONAL") }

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
	case leading && !p.array.symbol.Is("OPTIONAL") && s.supply(n, p.inquire("STORED_SIZE")):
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
	// With these, which extent is which depends on their values.
	ambiguous := slices.ContainsFunc(s.args, func(a *argument) bool {
		return a.name == "side" || a.name == "k" || a.name == "kd" || a.name == "kl" || a.name == "transa"
	})
	i := slices.IndexFunc(s.arrays, (*argument).hasKnownSize)
	if i < 0 || ambiguous {
		return
	}
	a := s.arrays[i]
	last := len(a.axes) - 1
	if last == 0 && s.named("m") != nil && s.named("n") != nil {
		return
	}
	for name, k := range map[string]int{"m": 0, "n": last, "nx": 0, "ny": 1, "nz": 2} {
		if k <= last {
			s.nameExtent(s.named(name), arrayAxis{a, k})
		}
	}
	if b := s.named("b"); b != nil && len(b.axes) == 2 && b.hasKnownSize() {
		s.nameExtent(s.named("nrhs"), arrayAxis{b, 1})
	}
}

// nameExtent supplies n with an extent, if the axis's own bounds do not give that.
func (s *shapes) nameExtent(n *argument, p arrayAxis) {
	x, open := p.array.axes[p.axis], p.array.isOpen(p.axis)
	owned := slices.Contains(slices.Collect(maps.Values(s.owners)), p)
	if n == nil || open && x.format == "" && !p.reaches(n) {
		return
	}
	inquiry := "SIZE"
	if x.format == "BLOCK" && open {
		inquiry = "LOCAL_SIZE"
	}
	if (open || owned || x.format != "") && s.supply(n, p.inquire(inquiry)) {
		p.array.axes[p.axis].decided = true
	}
}

// reaches reports whether the statements confirm that an open axis has n elements. A vector may
// as well hold 2n or n+1, so they must show it; a matrix passes unless they show otherwise.
func (p arrayAxis) reaches(n *argument) bool {
	var reach fsource.Reach
	if all := p.array.usage.Reach; p.axis < len(all) {
		reach = all[p.axis]
	}
	if len(p.array.axes) > 1 {
		return reach.Bound != n.symbol || reach.Offset <= 0
	}
	return reach == fsource.Reach{Bound: n.symbol}
}

func plus(expression string, i int) string {
	if i == 0 {
		return expression
	}
	return fmt.Sprintf("%s%+d", expression, i)
}
