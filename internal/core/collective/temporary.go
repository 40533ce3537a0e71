package collective

import (
	"slices"

	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/storage"
)

// A Frame is an *[Operation], or a pointer to a struct that embeds one.
type Frame interface{ operation() *Operation }

func (o *Operation) operation() *Operation { return o }

// A Resource is something that an operation's work has made, such as a dist.Array.
type Resource interface{ Recycle() }

type cleanup func()

func (f cleanup) Recycle() { f() }

// Own recycles r when the work ends, however it ends. The latest goes first.
func (o *Operation) Own(r Resource) { o.owned = append(o.owned, r) }

// Defer is [Operation.Own] for a function to call.
func (o *Operation) Defer(f func()) { o.Own(cleanup(f)) }

// Keep lets r outlive the operation, and reports whether that owned it.
func (o *Operation) Keep(r Resource) bool {
	before := len(o.owned)
	o.owned = slices.DeleteFunc(o.owned, func(other Resource) bool { return other == r })
	return len(o.owned) < before
}

func (o *Operation) release() {
	for _, r := range slices.Backward(o.owned) {
		r.Recycle()
	}
	clear(o.owned)
	o.owned = o.owned[:0]
}

// Part returns this rank's part of a layout.
func (o *Operation) Part(l *layout.Layout) layout.Part { return l.Part(o.Comm().Rank()) }

// Borrow returns an array of arbitrary values, until the work ends. Not collective: the caller
// shares the error, which lets several temporaries take one vote.
func Borrow[T storage.Element](f Frame, l *layout.Layout) (*dist.Array[T], error) {
	o := f.operation()
	view, err := dist.Borrow[T](o.Part(l), false)
	if err != nil {
		return nil, err
	}
	o.Defer(func() { dist.Return(view) })
	return dist.Temporary(o.Team, l, view), nil
}

// Temporary is [Borrow], but stops the work if any rank lacks the memory. Collective.
func Temporary[T storage.Element](f Frame, l *layout.Layout) *dist.Array[T] {
	a, err := Borrow[T](f, l)
	f.operation().Share(err)
	return a
}

// LocalTemporary is [Temporary] for a layout with the owners of an array that exists already,
// and so fits in memory. Not collective: a failure ends the job.
func LocalTemporary[T storage.Element](f Frame, l *layout.Layout) *dist.Array[T] {
	a, err := Borrow[T](f, l)
	if err != nil {
		fault.Abort(1, f.operation().Name+": "+err.Error())
	}
	return a
}
