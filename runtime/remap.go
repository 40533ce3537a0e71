package runtime

import (
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
)

// Redistribute is HPF's REDISTRIBUTE: it gives the array a new mapping, with that
// mapping's order and shadows, and keeps its values. Its sections follow it, and so
// do the arrays aligned with it by [Array.Realign]. Its own alignment, if any, ends.
//
// Views from [Array.Local] no longer show the array afterwards. If it fails,
// nothing has moved.
//
// Collective.
func (a *Array[T]) Redistribute(m layout.Mapping) error {
	return dist.Redistribute("Array.Redistribute", a.inner(), m, false)
}

// RedistributeRelabelled is [Array.Redistribute], but deals the mapping's parts to its
// ranks in the order that moves the fewest bytes, counting the arrays that follow.
// [Array.Layout] then tells which rank has which part. To give another array the
// same owners, use that layout's mapping in place of m.
//
// Collective.
func (a *Array[T]) RedistributeRelabelled(m layout.Mapping) error {
	return dist.Redistribute("Array.RedistributeRelabelled", a.inner(), m, true)
}

// An AlignTarget is what an array can be aligned with: an [Array], a section or a [Template].
type AlignTarget interface{ movable() dist.Movable }

func (a *Array[T]) movable() dist.Movable { return a.inner() }

// Realign is HPF's REALIGN: it moves each element to the element of target that the
// subscripts name, as in [layout.Align], or with none to the one of the same index.
// The array keeps its values, order and shadows.
//
// From then on it follows every Redistribute of the target or, if that is itself
// aligned, of the root of their chain. Arrays that were aligned with this one stay
// where they are.
//
// Collective.
func (a *Array[T]) Realign(target AlignTarget, subscripts ...layout.Subscript) error {
	if target == nil {
		target = (*Array[T])(nil)
	}
	return dist.Realign("Array.Realign", a.inner(), target.movable(), subscripts)
}

// A Template is an index space that has a mapping but no elements, so that
// arrays can be aligned with it and redistributed together.
type Template struct{ inner dist.Template }

// NewTemplate returns a template with the given mapping and shape.
//
// Collective.
func NewTemplate(t *Team, m layout.Mapping, shape ...int) (template *Template, err error) {
	const op = "runtime.NewTemplate"
	if t == nil {
		return nil, errors.New(op + ": the team is nil")
	}
	l, err := layout.New(m, t.Size(), shape...)
	err = t.inner().Do(op, agree.Hash(0).Layout(l), err, func() string { return fmt.Sprint("of ", l) }, func() error {
		template = &Template{dist.NewTemplate(t.inner(), l)}
		return nil
	})
	return template, err
}

func (t *Template) movable() dist.Movable {
	if t == nil {
		t = new(Template)
	}
	return t.inner
}

// Layout returns where each index of the template lies.
//
// Not collective.
func (t *Template) Layout() *layout.Layout { return t.movable().Layout() }

// Redistribute gives the template a new mapping, and moves the arrays that are
// aligned with it: see [Array.Redistribute].
//
// Collective.
func (t *Template) Redistribute(m layout.Mapping) error {
	return dist.Redistribute("Template.Redistribute", t.movable(), m, false)
}

// RedistributeRelabelled is [Template.Redistribute] with the ranks in the order that
// moves the fewest bytes of the aligned arrays: see [Array.RedistributeRelabelled].
//
// Collective.
func (t *Template) RedistributeRelabelled(m layout.Mapping) error {
	return dist.Redistribute("Template.RedistributeRelabelled", t.movable(), m, true)
}
