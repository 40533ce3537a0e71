package emit

import (
	"maps"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/isl"
	"github.com/trine-hpc/trine/partition/internal/plan"
)

func (e *emitter) nodes(ph *plan.Phase, nodes []isl.Node) {
	for _, n := range nodes {
		switch n := n.(type) {
		case *isl.For:
			e.loop(ph, n)
		case *isl.If:
			e.line("if %s {", e.cond(n.Cond.Substitute(e.iterators)))
			e.nodes(ph, n.Then)
			if len(n.Else) > 0 {
				e.line("} else {")
				e.nodes(ph, n.Else)
			}
			e.line("}")
		case *isl.Call:
			e.bindIterators(ph, n)
			e.line("%s", e.code(ph.Statements[n.Name].Code))
			e.values = nil
		}
	}
}

// bindIterators gives a statement's iterators their values at a call.
func (e *emitter) bindIterators(ph *plan.Phase, c *isl.Call) {
	e.values = affine.Binding{}
	for i, iterator := range ph.Statements[c.Name].Iterators() {
		e.values[iterator] = c.Args[i].Substitute(e.iterators)
	}
}

func calls(nodes []isl.Node) (found []*isl.Call) {
	for _, n := range nodes {
		switch n := n.(type) {
		case *isl.For:
			found = append(found, calls(n.Body)...)
		case *isl.If:
			found = slices.Concat(found, calls(n.Then), calls(n.Else))
		case *isl.Call:
			found = append(found, n)
		}
	}
	return found
}

// sourceIterator returns the name of the source's iterator that a loop stands for, and whether it runs the other way.
func (e *emitter) sourceIterator(ph *plan.Phase, l *isl.For) (name string, reversed bool) {
	for _, exact := range []bool{true, false} {
		for _, c := range calls(l.Body) {
			for i, arg := range c.Args {
				for _, sign := range []int{1, -1} {
					if rest := arg.Minus(affine.Of(l.Iterator).Scale(sign)); rest.IsConstant() && (rest.Constant == 0 || !exact) {
						return ph.Statements[c.Name].Loops[i].Iterator.Name, sign < 0
					}
				}
			}
		}
	}
	return "v", false
}

func (e *emitter) loop(ph *plan.Phase, l *isl.For) {
	defer e.scoped()()
	outer := e.iterators
	defer func() { e.iterators = outer }()
	name, reversed := e.sourceIterator(ph, l)
	first, end, step := l.First.Substitute(outer), l.End.Substitute(outer), l.Step
	e.symbols[l.Iterator], e.iterators = e.fresh(name), maps.Collect(maps.All(outer))
	if reversed {
		first, end, step = first.Scale(-1), end.Scale(-1), -step
		e.iterators[l.Iterator] = affine.Of(l.Iterator).Scale(-1)
	}
	if e.innermost(ph, l, first, end, step) {
		return
	}
	e.loopHeader(l.Iterator, first, end, step)
	e.nodes(ph, l.Body)
	e.line("}")
}
