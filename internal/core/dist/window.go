package dist

import (
	"errors"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/storage"
)

// A window's extents need not exceed a part's by the same on all ranks, so no layout's shadows can hold it.
// An array that is fitted to its windows has the layout of a section instead, and each rank's view has shadows of its own.

var errViewFitted error = fault.Thrown{Err: errors.New("the view is from before its array was fitted to its windows; call Local again")}

// Fitted reports whether a has the memory that Fit gave it.
func (a *Array[T]) Fitted() bool { return a.parent == nil && hidden.Of(a.layout).IsSection() }

// CanFit reports whether a is free to take other memory, and would lose no shadows, copies or alignment by that.
func (a *Array[T]) CanFit() bool {
	return a.immovable() == nil && !a.lent && !a.Fitted() && !HasShadows(a.layout) && a.layout.Replicas() == 1 && (a.node == nil || a.node.root == nil)
}

// Fit gives a a section's layout, and memory that holds its elements already. All ranks call it in the same operation.
func (a *Array[T]) Fit(l *layout.Layout, view storage.View[T]) {
	if a.node != nil {
		a.node.own.release()
	}
	a.revoke(errViewFitted)
	a.layout, a.moves = l, a.moves+1
	a.own(view)
}
