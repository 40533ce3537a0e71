package global

import (
	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// A route links each element of one array to an element of another, the table.
// Between two ranks, an element of the table travels once however many link to it.
type route struct {
	home, table *layout.Layout // compact, and with no replicas
	plan        *exchange.Plan
	slots       []int          // of each of this rank's elements among the plan's copies, or nowhere
	order       exchange.Order // for rules that depend on the order of the elements
	hasOrder    bool
}

const nowhere = exchange.None

// single returns a compact layout with no replicas: l's own, if it can.
func (o *operation) single(l *layout.Layout, order layout.Order) *layout.Layout {
	if l.Replicas() > 1 {
		return o.striped(l.Shape())
	}
	return o.compact(l, order)
}

// newRoute links this rank's elements of home, which is column-major, to positions
// in the table's element order. Collective.
func newRoute(o *operation, home, table *layout.Layout, positions []int64) *route {
	r := &route{home: home, table: o.single(table, table.Order())}
	part, axes, index := o.Part(r.table), axesOf(r.table), make([]int, table.Axes())
	var held [layout.MaxAxes]layout.Indices
	extents := part.Shape()
	for k := range extents {
		held[k] = part.Indices(k)
	}
	owner := func(position int) int { return r.table.Owner(indexAt(index, position, table)...) }
	offset := func(position int) int {
		indexAt(index, position, table)
		offset, stride := 0, 1
		for _, k := range axes {
			local, _ := held[k].Local(index[k])
			offset, stride = offset+local*stride, stride*extents[k]
		}
		return offset
	}
	r.plan, r.slots = exchange.NewPlan(o.Team.Exchange(), positions, owner, offset)
	return r
}

// elementOrder orders the ranks' copies by the last element that links to each. Collective.
func (r *route) elementOrder(o *operation) exchange.Order {
	if !r.hasOrder {
		last := make([]int, r.plan.Copies())
		for i, position := range positionsIn(o, r.home) {
			if slot := r.slots[i]; slot != nowhere {
				last[slot] = position
			}
		}
		r.order, r.hasOrder = r.plan.Order(last), true
	}
	return r.order
}

// positionsIn returns the place in element order of each of this rank's elements of
// a column-major layout.
func positionsIn(o *operation, l *layout.Layout) []int {
	w := newLoop(o, l)
	positions := make([]int, w.part.Size())
	w.each(func(r *Run) { copy(positions[r.start:], r.positions()) })
	return positions
}

func sum(counts []int) (n int) {
	for _, count := range counts {
		n += count
	}
	return n
}

// copiesFor returns a buffer for the plan's copies, until the operation ends. Not collective.
func copiesFor[T runtime.Element](o *operation, r *route) []T {
	return collective.Elements(collective.LocalTemporary[T](o, o.layout(layout.Replicated, r.plan.Copies())))
}

// gather sets the linked elements of dst, which may be only some. Collective.
func gather[T runtime.Element](o *operation, r *route, dst, table *dist.Array[T], partial bool) {
	values := collective.Elements(collective.Fetch(o, table, r.table, collective.Dense))
	copies := copiesFor[T](o, r)
	exchange.Fetch(r.plan, copies, values)
	collective.Store(o, dst, r.home, collective.Dense, updateIf(partial), func(staged *dist.Array[T]) {
		out := collective.Elements(staged)
		for i, slot := range r.slots {
			if slot != nowhere {
				out[i] = copies[slot]
			}
		}
	})
}

// scatter combines the linked elements of src into the table. Collective.
func scatter[T runtime.Element](o *operation, r *route, table, src *dist.Array[T], rule Rule[T]) {
	copies := copiesFor[T](o, r)
	fill(copies, rule.identity)
	for i, x := range collective.Elements(collective.Fetch(o, src, r.home, collective.Dense)) {
		if slot := r.slots[i]; slot != nowhere {
			copies[slot] = rule.combine(copies[slot], x)
		}
	}
	var order exchange.Order
	if rule.ordered {
		order = r.elementOrder(o)
	}
	collective.Store(o, table, r.table, collective.Dense, collective.Update, func(staged *dist.Array[T]) {
		exchange.Reduce(r.plan, collective.Elements(staged), copies, rule.combine, order)
	})
}
