package ir

import (
	"fmt"
	"iter"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
)

// A Program is one function with the functions that it calls inlined.
type Program struct {
	Package, Name string
	Line          Line
	Constraint    string // the file's //go:build line
	Parameters    []*Var
	Results       []*Var
	Nonlocals     []*Var // those that all ranks read
	Shared        []*Var // parameters on rank 0 that may change, and go to all ranks at the end
	Globals       []*Var // those that may change, share memory with an argument, or be an error that is returned; and shared parameters that hold pointers
	Constants     []*Var
	Assumptions   []affine.Cond
	Limits        []Limit // on entry
	Body          []Node
	WhollySerial  bool // the body only calls the original

	Definitions map[*affine.Symbol]Definition // of parameters
	Imports     map[string]string             // paths, by the names that the code uses
	UsedNames   map[string]bool               // names of the package and of Go that the code uses
	Declared    func(name string) bool        // whether the package has a name
	Notes       []Note
}

// A Limit bounds a value's magnitude, so that no loop bound overflows.
type Limit struct {
	Value affine.Expr
	Bits  int
}

// Code returns the test that the limit holds.
func (l Limit) Code() Code {
	return Code{{Text: fmt.Sprintf("-1<<%d < ", l.Bits)}, {Int: &l.Value}, {Text: " && "}, {Int: &l.Value}, {Text: fmt.Sprintf(" < 1<<%d", l.Bits)}}
}

// A Definition is the code that a parameter stands for, or else an array's extent.
type Definition struct {
	Code  Code
	Array *Var
	Axis  int
}

// A Note is a line of the report.
type Note struct {
	Line Line
	Text string
}

// A Node is a [*Nest] or one of the types below.
type Node interface{ node() }

type (
	// Replicated is a statement on scalars that every rank runs.
	Replicated struct {
		Code     Code
		Declares []*Var
		Short    bool // := in place of the first = declares them
	}
	// Require fails on all ranks unless a condition holds.
	Require struct {
		Cond    Code
		Message string
	}
	// Declare makes variables with zero values.
	Declare struct{ Vars []*Var }
	// Serial is code that runs once.
	Serial struct {
		Line     Line
		Reason   string
		Code     Code
		Declares []*Var
		Opaque   bool   // it may reach any array
		Arrays   []*Var // those that it can reach
	}
	// For is a loop that all ranks follow.
	For struct {
		Line    Line
		Header  Code
		Body    []Node
		Reason  string // why it is no part of a nest
		Endless bool   // it has no test and no break
	}
	// If is a branch that all ranks take alike.
	If struct {
		Cond       Code
		Then, Else []Node
	}
	// Return ends the function. An array, or a value on rank 0, is a single access.
	Return struct{ Values []Code }
	// Make creates an array of zeros.
	Make struct {
		Array *Var
		Shape []Code
	}
	// Free ends an array from Make.
	Free struct{ Array *Var }
	// Swap makes some variables stand for the arrays of others.
	Swap struct {
		To, From []*Var
		Declares bool
	}
)

func (*Nest) node()       {}
func (*Replicated) node() {}
func (*Require) node()    {}
func (*Declare) node()    {}
func (*Serial) node()     {}
func (*For) node()        {}
func (*If) node()         {}
func (*Return) node()     {}
func (*Make) node()       {}
func (*Free) node()       {}
func (*Swap) node()       {}

// All yields some nodes and all those within them.
func All(nodes []Node) iter.Seq[Node] {
	return func(yield func(Node) bool) { visit(nodes, yield) }
}

// Each yields the nodes of one type among those that [All] yields.
func Each[N Node](nodes []Node) iter.Seq[N] {
	return func(yield func(N) bool) {
		visit(nodes, func(n Node) bool {
			wanted, ok := n.(N)
			return !ok || yield(wanted)
		})
	}
}

func visit(nodes []Node, yield func(Node) bool) bool {
	for _, n := range nodes {
		ok := yield(n)
		switch n := n.(type) {
		case *For:
			ok = ok && visit(n.Body, yield)
		case *If:
			ok = ok && visit(n.Then, yield) && visit(n.Else, yield)
		}
		if !ok {
			return false
		}
	}
	return true
}

// CodeOf returns the code of a node itself, without that of nodes within it.
func CodeOf(n Node) (code Code) {
	switch n := n.(type) {
	case *Nest:
		for _, s := range n.Statements {
			code = append(code, s.Code...)
		}
	case *Replicated:
		code = n.Code
	case *Serial:
		code = n.Code
	case *For:
		code = n.Header
	case *If:
		code = n.Cond
	case *Require:
		code = n.Cond
	case *Return:
		code = slices.Concat(n.Values...)
	case *Make:
		code = slices.Concat(n.Shape...)
	}
	return code
}

// Writes reports whether serial code may change an array.
func (s *Serial) Writes(array *Var) bool {
	return s.Opaque || slices.ContainsFunc(s.Code.Accesses(), func(a *Access) bool { return a.Var == array && a.Write })
}

// SymbolCode returns the code that the parameters in a node's subscripts, bounds and guards stand for.
func (p *Program) SymbolCode(n Node) (code Code) {
	symbols := CodeOf(n).Symbols()
	if nest, ok := n.(*Nest); ok {
		for _, s := range nest.Statements {
			symbols = append(symbols, s.Domain().Symbols()...)
		}
	}
	for _, s := range symbols {
		code = append(code, p.Definitions[s].Code...)
	}
	return code
}
