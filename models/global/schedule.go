package global

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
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
		s = &Schedule{o.Team, o.Team.NextArray(), newRoute(o, home, table.Layout(), positionsOf(o, home, indices, bounds)), o.mask != nil}
	})
	return s, err
}

// positionsOf checks the indices, and joins them. Collective.
func positionsOf(o *operation, home *layout.Layout, indices []*runtime.Array[int64], bounds []int) []int64 {
	positions := make([]int64, o.Part(home).Size())
	if o.mask != nil {
		for i, selected := range collective.Elements(collective.Fetch(o, o.mask, home, collective.Dense)) {
			if !selected {
				positions[i] = nowhere
			}
		}
	}
	var err error
	for k, bound := range slices.Backward(bounds) {
		for i, index := range collective.Elements(collective.Fetch(o, inner(indices[k]), home, collective.Dense)) {
			if positions[i] == nowhere || err != nil {
				continue
			}
			if positions[i] = positions[i]*int64(bound) + index; index < 0 || index >= int64(bound) {
				at := indexAt(make([]int, home.Axes()), positionsIn(o, home)[i], home)
				err = fmt.Errorf("element %v of index array %d is %d, outside an extent of %d; indices count from 0", at, k, index, bound)
			}
		}
	}
	o.Share(err)
	return positions
}

// A scheduleOperand lets the ranks agree on a schedule as they do on an array.
type scheduleOperand struct{ *Schedule }

func (s scheduleOperand) Layout() *layout.Layout       { return s.route.home }
func (s scheduleOperand) Hash(h agree.Hash) agree.Hash { return h.Int(s.number) }
func (s scheduleOperand) Describe() string             { return fmt.Sprint("schedule ", s.number) }

func (s scheduleOperand) Team() *team.Team {
	if s.Schedule == nil {
		return nil
	}
	return s.team
}

func (s scheduleOperand) Usable(t *team.Team) error {
	if s.Team() == nil {
		return errors.New("it is nil; make one with NewSchedule")
	} else if s.team != t {
		return errors.New("it belongs to another team")
	}
	return nil
}

func (s *Schedule) require(list, table operand) {
	requireSameShape(list, named("each index array of the schedule", scheduleOperand{s}))
	collective.Require(slices.Equal(table.Layout().Shape(), s.route.table.Shape()), "%s has shape %s, but the schedule is for a table of %s",
		table.Role, shapeOf(table), human.Shape(s.route.table.Shape()))
}

func scheduled[T runtime.Element](name string, dst, src *dist.Array[T], s *Schedule) *operation {
	return begin(name, 0, nil).reads("the schedule", scheduleOperand{s}).reads(source, src).writes(target, dst)
}

// Gather is dst = table(index), with the schedule's indices. Elements that its mask
// left out keep their values.
//
// Collective.
func Gather[T runtime.Element](dst, table *runtime.Array[T], s *Schedule) error {
	o := scheduled("Gather", inner(dst), inner(table), s)
	return o.run(func() {
		s.require(named(target, inner(dst)), named("the table", inner(table)))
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
	o := scheduled("Scatter", inner(table), inner(src), s)
	rule := ruleOf(o, op)
	return o.run(func() {
		s.require(named(source, inner(src)), named("the table", inner(table)))
		scatter(o, s.route, inner(table), inner(src), rule)
	})
}
