package ir

import (
	"go/token"

	"github.com/trine-hpc/trine/partition/internal/affine"
)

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
	Accesses  []*Access
	Reduction *Reduction
	Obstacle  string // why a loop within it is not affine
}

// Iterators returns those of the loops round the statement.
func (s *Statement) Iterators() []*affine.Symbol {
	iterators := make([]*affine.Symbol, len(s.Loops))
	for i, l := range s.Loops {
		iterators[i] = l.Iterator
	}
	return iterators
}

// Domain returns the condition that the iterators meet.
func (s *Statement) Domain() affine.Cond {
	parts := append([]affine.Cond{}, s.Guards...)
	for _, l := range s.Loops {
		parts = append(parts, l.Domain())
	}
	return affine.And(parts...)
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
