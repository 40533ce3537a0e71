// Package access lets an array or a call restrict the views that it hands out, without
// showing users a way to lift the restriction.
package access

// A Guard is shared by a view and all that are cut from it. Reading or writing through
// them panics with that error, unless it is nil.
type Guard struct{ Read, Write error }

// A Holder is the part of a view that refers to its guard. Its methods are private, so
// embedding it adds nothing to the view's.
type Holder struct{ guard *Guard }

func (h Holder) self() Holder     { return h }
func (h *Holder) attach(g *Guard) { h.guard = g }

// Attach gives a view a guard.
func Attach(view interface{ attach(*Guard) }, g *Guard) { view.attach(g) }

// Of returns the holder in a view.
func Of[View interface{ self() Holder }](view View) Holder { return view.self() }

// Refusal returns why the view cannot be read or written, or nil.
func Refusal(h Holder, writing bool) error {
	switch {
	case h.guard == nil:
		return nil
	case writing:
		return h.guard.Write
	}
	return h.guard.Read
}
