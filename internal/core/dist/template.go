package dist

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/storage"
)

// A Template is an index space with a mapping: an array with no elements to move.
type Template struct{ *Array[bool] }

// NewTemplate returns a template. All ranks call it in the same operation.
func NewTemplate(t *team.Team, l *layout.Layout) Template {
	template := Template{New(t, l, storage.View[bool]{})}
	template.node = newNode(template)
	return template
}

// Describe names the template by its layout.
func (t Template) Describe() string { return fmt.Sprintf("the template %v", t.layout) }

func (t Template) elementBytes() int { return 0 }

func (t Template) prepare(l *layout.Layout) (func() error, error) {
	return func() error { t.layout = l; return nil }, nil
}
