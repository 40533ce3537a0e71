package global

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/memory/workspace"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// A Schedule is the communication for vector subscripts, such as table(index),
// worked out once for any number of calls of [Gather] and [Scatter].
type Schedule struct {
	team    *team.Team
	number  int
	route   *route
	partial bool
}

// NewSchedule links each element of the index arrays to the element of table that
// it names. There is one array for each axis of the table, all of one shape, or a
// single one of positions in element order. It takes [Where]; an index that the
// mask leaves out may have any value.
//
// The schedule keeps neither the table nor the indices. It serves any table of that
// shape and any element type, fastest with the mappings that it was made for.
//
// Collective.
func NewSchedule[T runtime.Element](table *runtime.Array[T], indices []*runtime.Array[int64], options ...Option) (s *Schedule, err error) {
	o := begin("NewSchedule", where, options)
	for k, index := range indices {
		o.reads(fmt.Sprint("index array ", k), inner(index))
	}
	lists := o.Operands()
	err = o.reads("the table", inner(table)).run(func() {
		bounds := table.Shape()
		if len(indices) == 1 && len(bounds) != 1 {
			bounds = []int{table.Layout().Size()}
		}
		collective.Require(len(indices) > 0 && len(indices) == len(bounds), "a table of shape %s needs an index array for each axis, or one of positions, not %d",
			shapeOf(inner(table)), len(indices))
		for _, a := range lists {
			requireSameShape(lists[len(lists)-1], a)
		}
		home := o.single(indices[0].Layout(), layout.ColumnMajor)
		wanted, err := wantedBy(o, home, indices, bounds, table.Layout().Size())
		o.Share(err)
		s = &Schedule{o.Team, o.Team.NextArray(), routeTo(o, home, table.Layout(), wanted), o.mask != nil}
	})
	return s, err
}

// wantedBy returns the elements that the indices name, or this rank's first mistake. Collective.
func wantedBy(o *operation, home *layout.Layout, indices []*runtime.Array[int64], bounds []int, size int) (exchange.Wanted, error) {
	var selected []bool
	if o.mask != nil {
		selected = collective.Elements(collective.Fetch(o, o.mask, home, collective.Dense))
	}
	lists := make([][]int64, len(indices))
	for k := range lists {
		lists[k] = collective.Elements(collective.Fetch(o, inner(indices[k]), home, collective.Dense))
	}
	if o.mask == nil && len(lists) == 1 {
		if wanted := exchange.Want(lists[0], size); !wanted.Outside {
			return wanted, nil
		}
	}
	positions := workspace.Get[int64](len(lists[0]))
	defer workspace.Put(positions)
	clear(positions)
	for k, bound := range slices.Backward(bounds) {
		if joinIndices(positions, lists[k], int64(bound)) {
			continue
		}
		for i, index := range lists[k] {
			if uint64(index) >= uint64(bound) && (selected == nil || selected[i]) {
				at := indexAt(make([]int, home.Axes()), positionsIn(o, home)[i], home)
				return exchange.Wanted{}, fmt.Errorf("element %v of index array %d is %d, outside an extent of %d; indices count from 0", at, k, index, bound)
			}
		}
	}
	for i, flag := range raw.Cast[uint8](selected) {
		positions[i] |= int64(flag) - 1 // nowhere, without a branch
	}
	return exchange.Want(positions, size), nil
}

// joinIndices adds a faster axis to the positions, and reports whether all its indices are within the bound.
func joinIndices(positions, indices []int64, bound int64) bool {
	var signs int64
	for i, index := range indices[:len(positions)] {
		positions[i] = positions[i]*bound + index
		signs |= index | (bound - 1 - index)
	}
	return signs >= 0
}

// begin starts an operation that uses the schedule, which may be nil.
func (s *Schedule) begin(name string, dst, src array) *operation {
	o := begin(name, 0, nil).reads(source, src).writes(target, dst)
	switch {
	case s == nil || s.team == nil:
		o.Refuse(errors.New("the schedule: it is nil; make one with NewSchedule"))
	case o.Team != nil && o.Team != s.team:
		o.Refuse(errors.New("the schedule: it belongs to another team"))
	default:
		o.On("schedule", s.number, nil).Team = s.team
	}
	return o
}

// requireShapes takes the array that has an element for each index, and the table.
func (s *Schedule) requireShapes(list operand, table array) {
	collective.Require(slices.Equal(list.Layout().Shape(), s.route.home.Shape()), "%s has shape %s but each index array of the schedule has %s",
		list.Role, shapeOf(list), human.Shape(s.route.home.Shape()))
	collective.Require(slices.Equal(table.Layout().Shape(), s.route.table.Shape()), "the table has shape %s, but the schedule is for a table of %s",
		shapeOf(table), human.Shape(s.route.table.Shape()))
}

// Gather is dst = table(index), with the schedule's indices. Elements that its mask
// left out keep their values.
//
// Collective.
func Gather[T runtime.Element](dst, table *runtime.Array[T], s *Schedule) error {
	o := s.begin("Gather", inner(dst), inner(table))
	return o.run(func() {
		s.requireShapes(named(target, inner(dst)), inner(table))
		gather(o, s.route, inner(dst), inner(table), s.partial)
	})
}

// Scatter is HPF's scatter functions: it combines each element of src into the
// element of table that the schedule names. With [Last] it is table(index) = src,
// and of several that meet, the last in element order stays. The last bits of
// floating-point sums depend on the mapping and the ranks.
//
// Collective.
func Scatter[T runtime.Element](table, src *runtime.Array[T], s *Schedule, op Op[T]) error {
	o := s.begin("Scatter", inner(table), inner(src))
	rule := ruleOf(o, op)
	return o.run(func() {
		s.requireShapes(named(source, inner(src)), inner(table))
		scatter(o, s.route, inner(table), inner(src), rule)
	})
}

// A route links each element of one array to an element of another, the table.
// Between two ranks, an element of the table travels once however many link to it.
type route struct {
	home, table *layout.Layout // compact, and with no replicas
	plan        *exchange.Plan
	slots       []uint32        // of each of this rank's elements among the plan's copies, or the one after the last
	order       *exchange.Order // for rules that depend on the order of the elements
	hasOrder    bool
}

// nowhere is the position of an element that has no link.
const nowhere = -1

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
	return routeTo(o, home, table, exchange.Want(positions, table.Size()))
}

func routeTo(o *operation, home, table *layout.Layout, wanted exchange.Wanted) *route {
	r := &route{home: home, table: o.single(table, table.Order())}
	r.plan, r.slots = exchange.NewPlan(o.Team.Exchange(), wanted, r.table)
	return r
}

// elementOrder orders the ranks' copies by the last element that links to each. It is nil if that is the order of the ranks. Collective.
func (r *route) elementOrder(o *operation) *exchange.Order {
	if !r.hasOrder && !r.home.SameOwners(o.striped(r.home.Shape())) {
		last := make([]int, r.plan.Copies()+1)
		for i, position := range positionsIn(o, r.home) {
			last[r.slots[i]] = position
		}
		r.order = r.plan.Order(last[:r.plan.Copies()])
	}
	r.hasOrder = true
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

// gather sets the linked elements of dst, which may be only some. Collective.
func gather[T runtime.Element](o *operation, r *route, dst, table *dist.Array[T], partial bool) {
	values := collective.Elements(collective.Fetch(o, table, r.table, collective.Dense))
	n := r.plan.Copies()
	copies := workspace.Get[T](n + 1)
	defer workspace.Put(copies)
	exchange.Fetch(r.plan, copies[:n], values)
	collective.Store(o, dst, r.home, collective.Dense, updateIf(partial), func(staged *dist.Array[T]) {
		out := collective.Elements(staged)
		if !partial {
			exchange.Pick(out, copies, r.slots)
			return
		}
		for i, slot := range r.slots {
			copies[n] = out[i] // a mask would make a branch hard to predict
			out[i] = copies[slot]
		}
	})
}

// scatter combines the linked elements of src into the table. Collective.
func scatter[T runtime.Element](o *operation, r *route, table, src *dist.Array[T], rule Rule[T]) {
	n := r.plan.Copies()
	copies := workspace.Get[T](n + 1)
	defer workspace.Put(copies)
	fill(copies, rule.neutral)
	combineAt(copies, r.slots, collective.Elements(collective.Fetch(o, src, r.home, collective.Dense)), &rule)
	var order *exchange.Order
	if rule.ordered {
		order = r.elementOrder(o)
	}
	collective.Store(o, table, r.table, collective.Dense, collective.Update, func(staged *dist.Array[T]) {
		exchange.Reduce(r.plan, copies[:n], order, func(offsets []int, terms []T) { combineAt(collective.Elements(staged), offsets, terms, &rule) })
	})
}
