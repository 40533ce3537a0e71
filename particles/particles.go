// Package particles has distributed lists of structs, which follow the cells of a grid from rank to rank.
//
//	type particle struct{ X, Y, VX, VY float64 }
//
//	ps, err := particles.FromFunc(t, n, func(i int) particle { ... })
//	for range steps {
//		err = ps.Migrate(phi.Layout(), func(p *particle, at []float64) { at[0], at[1] = p.X, p.Y })
//		for i := range ps.Local() { ... }
//	}
//
// A LOCAL procedure takes a list through extrinsic.Particles, and a checkpoint through arrayio.Particles.
package particles

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/list"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A List is particles that are spread over the ranks of a team. P is a struct of numbers, booleans,
// and arrays and structs of those. A particle has no index: give it a field if it needs a name.
type List[P any] list.Of[P]

// ErrOutside is wrapped by the error for a particle that is in no cell.
var ErrOutside = list.ErrOutside

func (l *List[P]) inner() *list.List { return (*list.Of[P])(l).Untyped() }

// New returns an empty list.
//
// Collective.
func New[P any](t *runtime.Team) (*List[P], error) {
	return create[P](collective.Begin("particles.New", (*team.Team)(t)), 0, nil)
}

// FromFunc returns the list of f(0) to f(n-1). Each rank calls f for an equal stretch of those, in order.
//
// Collective: all ranks pass the same n.
func FromFunc[P any](t *runtime.Team, n int, f func(i int) P) (*List[P], error) {
	o := collective.Begin("particles.FromFunc", (*team.Team)(t))
	if n < 0 || n > 1<<56/max(raw.Size[P](), 1) {
		o.Refuse(fmt.Errorf("there cannot be %d particles; give a number from 0 that fits in memory", n))
	} else if f == nil {
		o.Refuse(errors.New("the function is nil; for an empty list use particles.New"))
	}
	return create(o, n, f)
}

func create[P any](o *collective.Operation, n int, f func(i int) P) (*List[P], error) {
	l := new(List[P])
	err := o.With("%d of %s", n, raw.Name[P]()).Refuse(list.Check[P]()).Run(func() {
		l.inner().Init(o.Team, reflect.TypeFor[P]())
		first, count := list.Share(n, o.Comm().Rank(), o.Comm().Size())
		l.inner().Set(l.inner().Grow(count))
		o.Share(fault.Protect(o.Name, func() error {
			for i, ps := 0, l.Local(); i < count; i++ {
				ps[i] = f(first + i)
			}
			return nil
		}))
	})
	if err != nil {
		return nil, err
	}
	return l, nil
}

// usable fails as [runtime.Must] does, for methods that return no error.
func (l *List[P]) usable(method string) *list.List {
	inner := l.inner()
	if err := inner.Usable(inner.Team()); err != nil {
		panic(fault.Thrown{Err: fmt.Errorf("%s: %w", method, err)})
	}
	return inner
}

// Local returns this rank's particles, which may be changed in place. The slice is valid until the list
// migrates, is restored, is set, or is written by a procedure.
//
// Not collective.
func (l *List[P]) Local() []P { return raw.Cast[P](l.usable("List.Local").Bytes()) }

// SetLocal makes ps this rank's particles, without copying them, as in l.SetLocal(append(l.Local(), p)).
//
// Not collective.
func (l *List[P]) SetLocal(ps []P) {
	inner := l.usable("List.SetLocal")
	if inner.ReadOnly() {
		panic(fault.Thrown{Err: errors.New("List.SetLocal: the list is an input of the running procedure; declare it InOut")})
	}
	inner.Adopt(raw.Cast[byte](ps))
}

func (l *List[P]) begin(name string) *collective.Operation {
	inner := l.inner()
	return collective.Begin(name, inner.Team()).On("list", inner.Number(), inner).Refuse(inner.Usable(inner.Team()))
}

// Count returns the number of particles on all ranks together.
//
// Collective.
func (l *List[P]) Count() (int, error) {
	o, n := l.begin("List.Count"), []int{0}
	err := o.Run(func() {
		n[0] = l.inner().Len()
		collective.Check(mpi.Allreduce(o.Comm(), n, mpi.Sum))
	})
	return n[0], err
}

// Migrate moves each particle to the rank that owns its cell of a grid, which is the layout of an array or a template
// of the list's team. Only those that leave are copied. Their order changes, but is the same in every run.
//
// Position is called once for each particle, and sets at[k] for each axis k, in units of cells: cell i covers i up to, but
// not including, i+1. A periodic axis takes any finite position modulo its extent, but the particle is not changed. If several ranks
// hold the cell, one of them gets the particle; its present rank, if that is one.
//
// A position that is beyond the edge of another axis, NaN or infinite is an error that wraps [ErrOutside]. Then no particle has moved.
//
// Collective: all ranks pass the same grid.
func (l *List[P]) Migrate(grid *layout.Layout, position func(p *P, at []float64)) error {
	_, err := l.migrate("List.Migrate", grid, position, false)
	return err
}

// MigrateOrRemove is [List.Migrate] for a grid with open edges. It takes the particles that are beyond them out
// of the list, and each rank gets those that it held. NaN and infinities are still errors.
//
// Collective: all ranks pass the same grid.
func (l *List[P]) MigrateOrRemove(grid *layout.Layout, position func(p *P, at []float64)) (removed []P, err error) {
	return l.migrate("List.MigrateOrRemove", grid, position, true)
}

func (l *List[P]) migrate(name string, grid *layout.Layout, position func(*P, []float64), open bool) (removed []P, err error) {
	o := l.begin(name)
	switch {
	case o.Team == nil:
	case grid == nil || position == nil:
		o.Refuse(errors.New("the grid or the function is nil; pass an array's Layout(), and a function that sets a particle's position"))
	case grid.Axes() == 0:
		o.Refuse(errors.New("the grid has no axes; pass the Layout() of an array that has some"))
	case grid.Ranks() != o.Comm().Size():
		o.Refuse(fmt.Errorf("the grid is laid out on %d ranks, but the list's team has %d; pass the Layout() of an array of that team", grid.Ranks(), o.Comm().Size()))
	default:
		o.On("list", l.inner().Number(), onGrid{l.inner(), grid}).WithHash(agree.Hash(0).Layout(grid))
	}
	err = o.Run(func() {
		o.Share(fault.Protect(name, func() error { return list.FindLeavers(l.inner(), grid, position, open) }))
		removed = list.Migrate[P](l.inner())
	})
	return removed, err
}

// onGrid describes a migration, for ranks that disagree.
type onGrid struct {
	list *list.List
	grid *layout.Layout
}

func (g onGrid) String() string { return fmt.Sprintf("%v, to %v", g.list.Element(), g.grid) }

// Free releases this rank's memory now, without waiting for the collector. Any later use of the list is an error.
//
// Not collective.
func (l *List[P]) Free() { l.inner().Free() }
