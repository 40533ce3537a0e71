// Package access lets an array or a call restrict the views that it hands out, without
// showing users a way to lift the restriction.
package access

import "sync/atomic"

// A Guard is shared by a view and all that are cut from it. Reading or writing through
// them panics with that error, unless it is nil.
type Guard struct {
	Read, Write error
	// Shown says that a view has left Trine's own loops, so that its shadows may change at any time.
	Shown atomic.Bool
	// EdgesClear says that the shadow cells beyond the array's edges have been zeroed.
	EdgesClear bool
}

// Refusal returns why a view with that guard, which may be nil, cannot be read or written.
func (g *Guard) Refusal(writing bool) error {
	switch {
	case g == nil:
		return nil
	case writing:
		return g.Write
	}
	return g.Read
}

// Reading and Writing are the arguments of [Guard.Refusal].
const Reading, Writing = false, true
