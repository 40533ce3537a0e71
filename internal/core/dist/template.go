package dist

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/storage"
)

// A Template is an index space with a mapping and no elements.
type Template struct{ a *Array[bool] }

// NewTemplate returns a template. All ranks call it in the same operation.
func NewTemplate(t *team.Team, l *layout.Layout) Template {
	a := New(t, l, storage.View[bool]{})
	a.node = &Node{self: template{a}}
	return Template{a}
}

// Movable returns the template as something to remap or align with.
func (t Template) Movable() Movable { return template(t) }

type template struct{ a *Array[bool] }

func (t template) Team() *team.Team                           { return t.a.Team() }
func (t template) Layout() *layout.Layout                     { return t.a.layout }
func (t template) Usable(by *team.Team) error                 { return t.a.Usable(by) }
func (t template) Hash(h agree.Hash) agree.Hash               { return t.a.Hash(h) }
func (t template) Describe() string                           { return fmt.Sprintf("the template %v", t.a.layout) }
func (t template) Number() int                                { return t.a.number }
func (t template) elementBytes() int                          { return 0 }
func (t template) abandon()                                   {}
func (t template) alignmentNode() (*Node, []layout.Subscript) { return t.a.alignmentNode() }
func (t template) immovable() error                           { return nil }

func (t template) prepare(l *layout.Layout) (func() error, error) {
	return func() error { t.a.layout = l; return nil }, nil
}
