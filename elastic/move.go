package elastic

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/list"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// A manifest is what rank 0 tells the whole pool of a move.
type manifest struct {
	Former  []int  // the members now
	Members []int  // and those of the next configuration
	State   []byte // nil at the start
	Items   []item
	Lists   []int // the numbers of the lists of particles
}

// An item is an array or template of the state.
type item struct {
	dist.Record
	Kind string
}

// A packedState is the state as a member holds it.
type packedState struct {
	manifest
	held       map[int]dist.Movable // by number
	lists      map[int]*list.List   // likewise
	footprints []footprint
}

// A footprint is an item's layouts on the old team and the new.
type footprint struct {
	from, to    *layout.Layout
	elementSize int
}

// pack checks that the state is alike on all of t and fits that many ranks. Collective.
func pack(t *team.Team, state reflect.Value, ranks int) *packedState {
	collective.Check(t.Share(checkUnshared(state)))
	b := &packedState{held: map[int]dist.Movable{}, lists: map[int]*list.List{}}
	for i := range state.NumField() {
		var err error
		e := encoder{number: func(pointer reflect.Value) int {
			number, failed := b.add(t, pointer, ranks)
			err = cmp.Or(err, failed)
			return number
		}}
		e.encode(fieldOf(state, i))
		err = t.Voter().Vote(agree.Hash(0).Bytes(e.bytes), err, func() string { return "" })
		if errors.Is(err, agree.ErrMismatch) {
			err = fmt.Errorf("%w on its value; a state is alike on all ranks, so keep what differs in an array", agree.ErrMismatch)
		}
		collective.Require(err == nil, "state.%s: %w", state.Type().Field(i).Name, err)
		b.State = append(b.State, e.bytes...)
	}
	return b
}

func (b *packedState) add(t *team.Team, pointer reflect.Value, ranks int) (number int, err error) {
	if list.ElementOf(pointer.Type()) != nil {
		l := list.At(pointer)
		if b.lists[l.Number()] == nil {
			b.lists[l.Number()], b.Lists = l, append(b.Lists, l.Number())
		}
		return l.Number(), l.Usable(t)
	}
	name := pointer.Type().String()
	a := kinds[name].open(pointer)
	record, err := dist.RecordOf(a, t)
	if err != nil || b.held[record.Number] != nil {
		return record.Number, err
	}
	to, err := refit(a.Layout(), ranks)
	b.held[record.Number] = a
	b.Items = append(b.Items, item{record, name})
	b.footprints = append(b.footprints, footprint{a.Layout(), to, kinds[name].elementSize()})
	return record.Number, err
}

// refit applies l's mapping to that many ranks. One that does not suit them, as
// GEN_BLOCK may not, keeps the grid of the largest team on the way that it does suit.
func refit(l *layout.Layout, ranks int) (*layout.Layout, error) {
	fitted, err := layout.New(l.Mapping(), ranks, l.Shape()...)
	if err == nil {
		return fitted, nil
	}
	for n := max(ranks-1, l.Ranks()); n >= l.Ranks(); n-- {
		if suited, failed := layout.New(l.Mapping(), n, l.Shape()...); failed == nil {
			if fitted, failed := layout.New(l.Mapping().Onto(suited.Grid()...), ranks, l.Shape()...); failed == nil {
				return fitted, nil
			}
		}
	}
	return nil, fmt.Errorf("its mapping does not fit %s (%w); redistribute it first", human.Count(ranks, "rank", "ranks"), err)
}

// A migration is an item on its way to the next team.
type migration struct {
	item
	from, to *layout.Layout // on the pool
	pointer  reflect.Value  // to the new one, on the ranks of its team
	arrived  dist.Movable   // the same
}

// move makes the next configuration and moves the state there. Only members pass
// a state. An error leaves all as it was. Collective over the pool.
func (j *job) move(b *packedState) error {
	b = cmp.Or(b, new(packedState))
	m, err := team.Broadcast(inner(j.pool), b.manifest, 0)
	abortOn(err)
	next := j.newConfiguration(m.Members)
	migrations := make([]migration, len(m.Items))
	err = collective.Attempt(func() {
		for i, it := range m.Items {
			migrations[i] = j.prepare(it, m, next)
		}
	})
	if err = j.pool.Agree(err); err != nil {
		next.release()
		return err
	}
	byNumber := map[int]migration{}
	for _, c := range migrations {
		abortOn(kinds[c.Kind].migrate(inner(j.pool), c.arrived, c.to, b.held[c.Number], c.from, c.Filled))
		byNumber[c.Number] = c
	}
	lists := j.moveLists(m, b.lists)
	j.next, j.nextMembers = next, m.Members
	if next == nil || m.State == nil {
		return nil
	}
	for _, c := range migrations {
		if root, kept := byNumber[c.Root]; kept {
			dist.Follow(c.arrived, root.arrived, c.Subscripts)
		}
	}
	d := decoder{m.State, func(number int, t reflect.Type) reflect.Value {
		if _, made := byNumber[number]; !made {
			byNumber[number] = migration{pointer: j.newList(t, lists[number])}
		}
		return byNumber[number].pointer
	}}
	d.decode(next.state)
	return nil
}

// newConfiguration returns a configuration with a zero state on those ranks of the pool, and
// nil on the others.
func (j *job) newConfiguration(members []int) *configuration {
	rank := slices.Index(members, j.pool.Rank())
	color := min(rank, 0) // -1 joins no communicator
	c, err := j.pool.Comm().Split(color, rank)
	abortOn(err)
	if c == nil {
		return nil
	}
	t, err := runtime.Join(c)
	abortOn(err)
	return &configuration{c, t, reflect.New(j.stateType).Elem()}
}

// prepare does the part of a migration that can stop on one rank alone.
func (j *job) prepare(it item, m manifest, next *configuration) migration {
	mapping := collective.Must(layout.Parse(it.Mapping))
	from := collective.Must(layout.New(mapping, len(m.Former), it.Shape...))
	to := collective.Must(refit(from, len(m.Members)))
	c := migration{item: it}
	c.from = collective.Must(hidden.Of(from).Renumber(j.pool.Size(), m.Former))
	c.to = collective.Must(hidden.Of(to).Renumber(j.pool.Size(), m.Members))
	if next != nil {
		c.pointer = collective.Must(kinds[it.Kind].create(inner(next.team), to))
		c.arrived = kinds[it.Kind].open(c.pointer)
	}
	return c
}
