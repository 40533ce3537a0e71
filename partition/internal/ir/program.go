package ir

import (
	"fmt"
	"go/token"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// A Program is one function with the functions that it calls inlined.
type Program struct {
	Package, Name string
	Unpacked      *Unpacked // or nil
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
		Shape []affine.Expr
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

// Each returns the nodes of one type among some nodes and all those within them.
func Each[N Node](nodes []Node) (found []N) {
	for _, n := range nodes {
		if wanted, ok := n.(N); ok {
			found = append(found, wanted)
		}
		switch n := n.(type) {
		case *For:
			found = append(found, Each[N](n.Body)...)
		case *If:
			found = slices.Concat(found, Each[N](n.Then), Each[N](n.Else))
		}
	}
	return found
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
		code = lists.Map(n.Shape, func(e affine.Expr) Piece { return Piece{Int: &e} })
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

// A Nest is statements within affine loops (a static control part), or a single one that accesses an array.
type Nest struct {
	Line       Line
	Statements []*Statement
	Declares   []*Var
}

// A Loop runs an iterator from First by steps, while a condition holds.
type Loop struct {
	Iterator *affine.Symbol
	First    affine.Expr
	Step     int
	While    affine.Cond
	End      affine.Expr // just beyond the last value, if the condition gives that simply; or else First
	Line     Line
}

// Domain returns the condition that the iterator meets.
func (l *Loop) Domain() affine.Cond {
	travelled, stride := affine.Of(l.Iterator).Minus(l.First), l.Step
	if l.Step < 0 {
		travelled, stride = travelled.Scale(-1), -stride
	}
	return affine.And(affine.Compare(travelled, token.GEQ, affine.Expr{}), l.While,
		affine.Compare(travelled.Divide(affine.Floor, stride).Scale(stride), token.EQL, travelled))
}

// A Statement is the unit that runs on one rank. It may hold branches and loops that are not affine.
type Statement struct {
	Line   Line
	Loops  []*Loop
	Guards []affine.Cond
	Order  []int // its place in the nest and in each loop's body
	Code   Code
	// Accesses are those of the code. A may-write also counts as a read. Reads that only get what the statement has itself
	// written are left out.
	Accesses   []*Access
	Reductions []*Reduction
	Obstacle   string // why a loop within it is not affine
}

// Iterators returns those of the loops round the statement.
func (s *Statement) Iterators() []*affine.Symbol {
	return lists.Map(s.Loops, func(l *Loop) *affine.Symbol { return l.Iterator })
}

// Domain returns the condition that the iterators meet.
func (s *Statement) Domain() affine.Cond {
	return affine.And(slices.Concat(s.Guards, lists.Map(s.Loops, (*Loop).Domain))...)
}

// A Reduction is a statement's only use of a variable: to fold values into it.
type Reduction struct {
	Var               *Var
	Name              string // for people
	Identity          string // or "" if folding a value in twice does no harm
	Combine           Code   // the body of a function of x and y
	OrderSensitive    bool   // rounding depends on the order
	ZeroSignSensitive bool   // only the sign of a zero depends on the order
}
