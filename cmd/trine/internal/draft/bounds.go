package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A window is an axis that is declared as lo+below:hi+above, where lo and hi are arguments.
type window struct {
	arrayAxis
	lo, hi       *argument
	below, above int
}

func (w window) margin() int { return w.above - w.below }

// windowOf returns false unless an axis is a window.
func (s *shapes) windowOf(p arrayAxis) (window, bool) {
	b := p.array.symbol.Dims[p.axis]
	first, below, _ := b.Lower.Linear()
	last, above, _ := b.Upper.Linear()
	w := window{p, s.dummy(first), s.dummy(last), below, above}
	return w, w.lo != nil && w.hi != nil && w.lo != w.hi
}

// guessBounds copies the windows of a routine that uses no MPI into BOUNDS lines. They are taken
// from one array where they can be, so that distributing that one shares out the work.
func (s *shapes) guessBounds() {
	var windows []window
	count, margins := map[*argument]int{}, map[*argument]int{}
	for _, a := range s.arrays {
		for k := range a.axes {
			if w, ok := s.windowOf(arrayAxis{a, k}); ok {
				windows = append(windows, w)
				count[a], margins[a] = count[a]+1, margins[a]+w.margin()
			}
		}
	}
	slices.SortStableFunc(windows, func(v, w window) int {
		return cmp.Or(count[w.array]-count[v.array], margins[v.array]-margins[w.array])
	})
	references := map[[2]*argument]window{}
	var givers []string
	for _, w := range windows {
		if w.below <= 0 && w.above >= 0 && w.array.hasKnownSize() && w.lo.canSupply() && w.hi.canSupply() {
			s.supplyWindow(w)
			if references[[2]*argument{w.lo, w.hi}] = w; !slices.Contains(givers, w.array.name) {
				givers = append(givers, w.array.name)
			}
		}
	}
	for _, w := range windows {
		reference, ok := references[[2]*argument{w.lo, w.hi}]
		if !ok {
			continue
		}
		x := axis{decided: true, window: plus(w.lo.name, w.below) + ":" + plus(w.hi.name, w.above)}
		if w.below != 0 {
			x.lower = fmt.Sprint(1+w.below, ":")
		}
		if w != reference {
			x.extent = plus(reference.inquire("SIZE"), w.above-reference.margin())
		}
		w.array.axes[w.axis] = x
	}
	if givers != nil && !s.replicated {
		s.note("To share out the work, make it LOCAL and DISTRIBUTE %s.", strings.Join(givers, " and "))
	}
}

// supplyWindow keeps the bounds out of the array's own margins.
func (s *shapes) supplyWindow(w window) {
	first, last := w.inquire("LOCAL_LBOUND"), w.inquire("LOCAL_UBOUND")
	if w.below < 0 {
		first = "MAX(1, " + first + ")"
	}
	if w.above > 0 {
		last = "MIN(" + plus(w.inquire("SIZE"), -w.margin()) + ", " + last + ")"
	}
	s.supply(w.lo, first)
	s.supply(w.hi, last)
}

// boundsLines has a line for each set of bounds, in the order of first use.
func (r *routine) boundsLines() (lines []string) {
	var order []string
	members := map[string][]string{}
	for _, a := range r.args {
		if !slices.ContainsFunc(a.axes, func(x axis) bool { return x.window != "" }) {
			continue
		}
		bounds := a.perAxis(", ", func(_ int, x axis) string { return cmp.Or(x.window, ":") })
		if members[bounds] == nil {
			order = append(order, bounds)
		}
		members[bounds] = append(members[bounds], a.name)
	}
	for _, bounds := range order {
		if names := members[bounds]; len(names) == 1 {
			lines = append(lines, "!TRINE$ BOUNDS "+names[0]+bounds)
		} else {
			lines = append(lines, wrapList("!TRINE$ BOUNDS "+bounds+" :: ", names)...)
		}
	}
	return lines
}
