package hpf

import (
	"slices"

	"github.com/trine-hpc/trine/layout"
)

// An inquiry about a template has an Arg that stands for it. That has no Index, and only the template's name and bounds.

// inquired returns the argument that an inquiry names, or else a stand-in for the template, which may be declared later.
func (p *parser) inquired(inquiry string, name token) *Arg {
	if p.args[name.key] != nil || p.callback || !slices.Contains([]string{"LOCAL_SIZE", "LOCAL_LBOUND", "LOCAL_UBOUND", "COMM"}, inquiry) {
		if s := p.spaces[name.key]; s != nil && !s.processors {
			fail(name.at, "%v is a template, which has no elements; ask only for its LOCAL_LBOUND, LOCAL_UBOUND, LOCAL_SIZE or COMM", name)
		}
		return p.arg(name)
	}
	i := slices.IndexFunc(p.standIns, func(a *Arg) bool { return a.placement.template.name.key == name.key })
	if i < 0 {
		i, p.standIns = len(p.standIns), append(p.standIns, &Arg{Name: name.text, Pos: name.at, Index: -1, placement: placement{template: &space{name: name}}})
	}
	return p.standIns[i]
}

// findTemplate gives a stand-in its template.
func (c *checker) findTemplate(a *Arg) {
	if !a.IsTemplate() || a.Dims != nil {
		return
	}
	name := a.placement.template.name
	if c.spaces[name.key] == nil {
		c.arg(name)
	}
	_, s := c.mappable(name)
	a.Dims, a.placement.template, a.placement.fromLower = s.dims, s, true
}

// checkTemplates follows the placing of all templates.
func (c *checker) checkTemplates() {
	for _, a := range c.standIns {
		if c.findTemplate(a); !a.placement.template.placement.mapped() {
			fail(a.Pos, "the template %q is not distributed; add a DISTRIBUTE line for it", a.Name)
		}
	}
}

// IsTemplate reports whether a stands for a template.
func (a *Arg) IsTemplate() bool { return a.placement.template != nil }

// TemplateLayout returns the layout of the template that a stands for.
func (a *Arg) TemplateLayout(env MappingEnv, ranks int) (_ *layout.Layout, err error) {
	defer catch(&err)
	s := a.placement.template
	return layout.New(s.placement.distribution.mapping(env), ranks, extentsOf(s.spans(env))...)
}
