// Package poly carries affine expressions into isl and back.
package poly

import (
	"fmt"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/isl"
)

// A World creates symbols, and maps them to isl's parameters and back.
type World struct {
	*isl.Context
	symbols    int
	names      map[string]string // of parameters, by their terms' keys
	parameters []affine.Expr
}

// New returns a world with no symbols.
func New(c *isl.Context) *World { return &World{Context: c, names: map[string]string{}} }

// Parameter returns a new symbol for a value that a loop nest does not change.
func (w *World) Parameter(name string) *affine.Symbol {
	w.symbols++
	return &affine.Symbol{ID: w.symbols, Name: name}
}

// Iterator returns a new symbol for a loop.
func (w *World) Iterator(name string) *affine.Symbol {
	s := w.Parameter(name)
	s.Iterator = true
	return s
}

// parameterName returns isl's name for a term. A product of parameters is one more parameter to isl.
func (w *World) parameterName(t affine.Term) string {
	name, known := w.names[t.Key()]
	if !known {
		name = "p" + strconv.Itoa(len(w.parameters))
		w.names[t.Key()] = name
		w.parameters = append(w.parameters, affine.Term{Coefficient: 1, Factors: t.Factors}.Expr())
	}
	return name
}

// A Space is named points with a symbol for each coordinate. Other symbols are parameters.
type Space struct {
	*World
	Name string
	Dims []*affine.Symbol
}

// Space returns a space.
func (w *World) Space(name string, dims []*affine.Symbol) Space { return Space{w, name, dims} }

func (s Space) tuple() string {
	dims := make([]string, len(s.Dims))
	for i := range dims {
		dims[i] = "d" + strconv.Itoa(i)
	}
	return s.Name + "[" + strings.Join(dims, ",") + "]"
}

// linear returns the text of e's plain terms, the parameters in it, and the other terms.
func (s Space) linear(e affine.Expr) (text string, parameters []string, rest []affine.Term) {
	text = strconv.Itoa(e.Constant)
	for _, t := range e.Terms {
		var name string
		switch dim := slices.Index(s.Dims, t.Factors[0].Symbol); {
		case len(t.Factors) == 1 && t.Factors[0].Op != affine.Name:
			rest = append(rest, t)
			continue
		case len(t.Factors) == 1 && dim >= 0:
			name = "d" + strconv.Itoa(dim)
		default:
			name = s.parameterName(t)
			parameters = append(parameters, name)
		}
		text += fmt.Sprintf(" %+d*%s", t.Coefficient, name)
	}
	return text, parameters, rest
}

func header(parameters []string) string {
	slices.Sort(parameters)
	return "[" + strings.Join(slices.Compact(parameters), ",") + "]->"
}

// Function returns an affine expression as a function on the space.
func (s Space) Function(e affine.Expr) isl.Function {
	text, parameters, rest := s.linear(e)
	f := s.Context.Function(header(parameters) + "{" + s.tuple() + "->[(" + text + ")]}")
	for _, t := range rest {
		f = f.Combine("add", s.atom(t.Factors[0]).Scale(t.Coefficient))
	}
	return f
}

func (s Space) atom(a *affine.Atom) isl.Function {
	f := s.Function(a.Args[0])
	switch a.Op {
	case affine.Min, affine.Max:
		for _, arg := range a.Args[1:] {
			f = f.Combine(map[affine.Op]string{affine.Min: "min", affine.Max: "max"}[a.Op], s.Function(arg))
		}
		return f
	case affine.Select:
		return f.On(s.Set(*a.Cond)).Else(s.Function(a.Args[1]).On(s.Set(a.Cond.Not())))
	case affine.Floor:
		return f.Floor(a.Divisor)
	}
	zero := s.Function(affine.Expr{}) // Go rounds towards zero
	quotient := f.Floor(a.Divisor).On(f.Compare("ge", zero)).Else(f.Scale(-1).Floor(a.Divisor).Scale(-1).On(f.Compare("lt", zero)))
	if a.Op == affine.Rem {
		return f.Combine("add", quotient.Scale(-a.Divisor))
	}
	return quotient
}

var comparisons = map[token.Token]string{
	token.EQL: "eq", token.NEQ: "ne", token.LSS: "lt", token.LEQ: "le", token.GTR: "gt", token.GEQ: "ge",
}

// Set returns the points at which a condition holds.
func (s Space) Set(c affine.Cond) isl.Set {
	if !c.IsJoin() {
		return s.Function(c.Left).Compare(comparisons[c.Op], s.Function(c.Right))
	}
	start, combine := "true", isl.Set.Intersect
	if c.Op == token.LOR {
		start, combine = "false", isl.Set.Union
	}
	set := s.Context.Set("{" + s.tuple() + ":" + start + "}")
	for _, part := range c.Parts {
		set = combine(set, s.Set(part))
	}
	return set.Coalesce()
}

// Map returns the relation from each point to a named tuple of values. A nil value is any.
func (s Space) Map(name string, values ...*affine.Expr) isl.Relation {
	var coordinates, parameters []string
	direct := true
	for i, v := range values {
		coordinates = append(coordinates, "u"+strconv.Itoa(i))
		if v != nil {
			text, more, rest := s.linear(*v)
			coordinates[i], parameters, direct = text, append(parameters, more...), direct && len(rest) == 0
		}
	}
	if direct {
		return s.Relation(header(parameters) + "{" + s.tuple() + "->" + name + "[" + strings.Join(coordinates, ",") + "]}")
	}
	r := s.Map("")
	for _, v := range values {
		if v == nil {
			r = r.Join(s.Map("", nil))
		} else {
			r = r.Join(s.Function(*v).Relation())
		}
	}
	image := Space{Dims: make([]*affine.Symbol, len(values))}.tuple()
	return r.Then(s.Relation("{" + image + "->" + name + image + "}"))
}

// Holds returns the values of the parameters for which a condition on them holds.
func (w *World) Holds(c affine.Cond) isl.Set { return w.Space("", nil).Set(c).Parameters() }

// OneDimensional returns the one-dimensional set within a union of sets.
func (w *World) OneDimensional(s isl.Sets) isl.Set { return s.Like(w.Set("{[x]}")) }

// At returns the points that a set has when a function gives the symbols their values.
func (w *World) At(s isl.Set, value func(*affine.Symbol) int) isl.Set {
	return s.Bind(func(name string) int { return w.parameter(name).Value(value) })
}

func (w *World) parameter(name string) affine.Expr {
	i, _ := strconv.Atoi(name[1:]) // parameterName made it
	return w.parameters[i]
}

// Scanner returns a generator of loops and expressions, for the given values of the parameters.
func (w *World) Scanner(given isl.Set) *isl.Scanner {
	return &isl.Scanner{Given: given, Iterator: func() *affine.Symbol { return w.Iterator("") }, Parameter: w.parameter}
}

// A Span is a half-open range.
type Span struct{ Lo, Hi affine.Expr }

// Bounds returns a range that holds a bounded set of one coordinate. It is tight for a convex set that has points.
func (w *World) Bounds(line, given isl.Set) Span {
	var los, his []affine.Expr
	var visit func([]isl.Node)
	visit = func(nodes []isl.Node) {
		for _, n := range nodes {
			switch n := n.(type) {
			case *isl.For:
				los, his = append(los, n.First), append(his, n.End)
			case *isl.If:
				visit(slices.Concat(n.Then, n.Else))
			case *isl.Call:
				los, his = append(los, n.Args[0]), append(his, n.Args[0].Shift(1))
			}
		}
	}
	identity := w.Relation("{S[x]->[x]}")
	for _, piece := range line.Given(given).Pieces() {
		visit(w.Scanner(piece.Parameters()).Scan(identity.To(piece.Sets())))
	}
	if los == nil {
		return Span{}
	}
	return Span{w.extreme(affine.Min, los, line.Parameters().Intersect(given)), w.extreme(affine.Max, his, line.Parameters().Intersect(given))}
}

// extreme is [affine.Extreme] without the redundant arguments.
func (w *World) extreme(op affine.Op, args []affine.Expr, given isl.Set) affine.Expr {
	better := map[affine.Op]token.Token{affine.Min: token.LEQ, affine.Max: token.GEQ}[op]
	for i := len(args) - 1; i >= 0; i-- {
		for j, other := range args {
			if j != i && given.IsSubset(w.Holds(affine.Compare(other, better, args[i]))) {
				args = slices.Delete(args, i, i+1)
				break
			}
		}
	}
	return affine.Extreme(op, args...).Simplify()
}
