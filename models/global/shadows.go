package global

import (
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/runtime"
)

func requireShadows(a array) {
	if dist.HasShadows(a.Layout()) {
		return
	}
	collective.Require(!hidden.Of(a.Layout()).IsSection(), "%s has no shadows; pass the whole array, and limit a ForAll by Within or Where", a.Describe())
	collective.Check(fmt.Errorf("%s has no shadows; give its mapping some, with Mapping.Shadow, or copy it to an array that has them", a.Describe()))
}

// FillShadows sets the shadow cells of [runtime.Array.Local] to the current values
// of the elements that they stand for, corners included. Cells beyond the edge of an
// axis that is not periodic become zero. [Stencil] and procedure calls do this themselves.
//
// Collective.
func FillShadows[T runtime.Element](a *runtime.Array[T]) error {
	o := begin("FillShadows", 0, nil).reads(subject, inner(a))
	return o.runMoving(func() bool { return inner(a).FillMove(o.newMove()) }, func() {
		if o.finishMoves(false) {
			inner(a).Filled()
			return
		}
		requireShadows(inner(a))
		inner(a).MarkShadows(dist.Filled)
		collective.Check(redistribute.FillShadows(o.Team.Mover(), *inner(a).Peek(), a.Layout()))
	})
}

// A shadowed is a dist.Array of any element type.
type shadowed interface {
	array
	ForgetStale()
}

// An Exchange is the filling of shadows, begun by [StartShadows].
type Exchange struct {
	array  shadowed
	layout *layout.Layout // at the start
	inner  *redistribute.Exchange
}

// StartShadows begins [FillShadows], and [Exchange.Wait] completes it. The shadows
// get the values that the elements have now, so meanwhile the program may do
// anything but use those shadows or remap the array.
//
// Collective.
func StartShadows[T runtime.Element](a *runtime.Array[T]) (e *Exchange, err error) {
	o := begin("StartShadows", 0, nil).reads(subject, inner(a))
	err = o.run(func() {
		requireShadows(inner(a))
		inner(a).MarkShadows(dist.Filled)
		e = &Exchange{inner(a), a.Layout(), collective.Must(redistribute.StartShadows(o.Team.Mover(), *inner(a).Peek(), a.Layout()))}
	})
	return e, err
}

// Wait returns when this rank's shadows are filled. Waiting again, or on nil, does nothing.
//
// Collective, but a rank waits only for its neighbours.
func (e *Exchange) Wait() error {
	if e == nil || e.inner == nil {
		return nil
	}
	t := e.array.Team()
	err := t.Enter()
	if err == nil {
		defer t.Leave()
		defer profile.Call("Exchange.Wait", profile.Library).End()
		e.array.ForgetStale() // the values of the start are what was asked for
		err, e.inner = e.inner.Wait(), nil
		if err == nil && e.array.Layout() != e.layout {
			err = errors.New("the array has been remapped since StartShadows, so its shadows are not filled")
		}
	}
	if err != nil {
		return fmt.Errorf("Exchange.Wait: %w", err)
	}
	return nil
}

// AddShadows adds each shadow cell to the element that it stands for, and then sets
// all shadow cells to zero. Use it after ranks have deposited into their shadows
// through [runtime.Array.Local]. Cells beyond an edge that is not periodic are dropped.
// Shadows that have been filled, or whose deposits a move has left behind, are refused
// until [ClearShadows] has emptied them. For a procedure's deposits, use extrinsic.Accumulate.
//
// Collective.
func AddShadows[T Number](a *runtime.Array[T]) error {
	o := begin("AddShadows", 0, nil).writes(subject, inner(a))
	return o.run(func() {
		requireShadows(inner(a))
		collective.Check(inner(a).HoldsDeposits())
		collective.Check(redistribute.AddShadows(o.Team.Mover(), *inner(a).Peek(), a.Layout()))
	})
}

// ClearShadows sets all shadow cells to zero, ready for deposits.
//
// Collective.
func ClearShadows[T runtime.Element](a *runtime.Array[T]) error {
	return begin("ClearShadows", 0, nil).reads(subject, inner(a)).run(func() {
		requireShadows(inner(a))
		inner(a).MarkShadows(dist.Open)
		inner(a).Peek().ClearShadows()
	})
}
