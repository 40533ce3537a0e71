package fsource

import (
	"regexp"
	"slices"
)

// A match is two array arguments that an expression or an assignment combines, element by element.
type match struct {
	a, b  *Symbol
	whole bool // on every path that uses them, so that they must have one shape
}

// Alike returns s and the array arguments that the procedure takes to be indexed as it is. Equal subscripts
// count only for arrays that have no others, since one that does may end in a neighbour's values.
func (e *Effects) Alike(s *Symbol) []*Symbol {
	group := []*Symbol{s}
	for i := 0; i < len(group); i++ {
		for _, m := range e.matches {
			if m.b == group[i] {
				m.a, m.b = m.b, m.a
			}
			if m.a == group[i] && !slices.Contains(group, m.b) && (m.whole || e.Of(m.a).isPlain() && e.Of(m.b).isPlain()) {
				group = append(group, m.b)
			}
		}
	}
	return group
}

func (u *Usage) isPlain() bool { return !u.scattered && !u.Escapes }

// elementwise matches the names that the dump gives the common elemental intrinsics.
var elementwise = regexp.MustCompile(`^(?:__)?(?:convert|abs|max|min|mod|sign|merge|sqrt|exp|log|log10|sin|cos|tan|tanh|real|dble|conjg|aimag|cmplx)(?:\d?_\w+)?$`)

// combine notes the matches among some operands.
func (w *walker) combine(operands ...*Node) {
	var arrays []*Node
	for operands = slices.Clone(operands); len(operands) > 0; operands = operands[1:] {
		n := operands[0]
		if op, inner := n.Operation(); op != "" {
			operands = append(operands, inner...)
		} else if n != nil && n.kind == callNode && elementwise.MatchString(n.Text) {
			operands = append(operands, arguments(n.Children)...)
		} else if s := w.unit.Variable(n); s != nil && s.isDummy() && s.Dims != nil && n.parts == nil {
			arrays = append(arrays, n)
		}
	}
	for i, x := range arrays {
		for _, y := range arrays[:i] {
			m, all := match{a: w.unit.Variable(x), b: w.unit.Variable(y)}, isAll(x) && isAll(y)
			// A transpose is a plain copy on one rank, but on its other path the shapes differ.
			m.whole = all && !w.inBranch() && (!w.jumps || w.Of(m.a).isPlain() && w.Of(m.b).isPlain())
			if m.a != m.b && len(m.a.Dims) == len(m.b.Dims) && (all || slices.EqualFunc(x.Children, y.Children, (*Node).Equal)) && !slices.Contains(w.matches, m) {
				w.matches = append(w.matches, m)
			}
		}
	}
}

// isAll reports whether n is all of an array, as x and x(:, :) are.
func isAll(n *Node) bool {
	return n.IsWhole() || !slices.ContainsFunc(n.subscripts(), func(subscript *Node) bool { return subscript.Text != ":" })
}
