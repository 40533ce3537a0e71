// Package ir is a Go function as the paralleliser sees it: control flow that all ranks
// follow, round affine loop nests and serial code.
package ir

import (
	"fmt"
	"go/types"
	"path/filepath"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// A Line is a place in the source.
type Line struct {
	File   string
	Number int
}

func (l Line) String() string { return fmt.Sprintf("%s:%d", filepath.Base(l.File), l.Number) }

// A Kind says where a variable's value lives.
type Kind int

// The kinds of variable.
const (
	Scalar   Kind = iota // on every rank
	Array                // wherever the plan puts it
	OnRank0              // on rank 0
	Local                // within one statement
	Constant             // of the function
)

// A Var is a variable or a constant. Those of an inlined function are new for each call.
type Var struct {
	ID   int
	Name string
	Kind Kind
	Type string
	Line Line

	Basic  types.BasicInfo // of a scalar, or of an array's elements
	Symbol *affine.Symbol  // of an int
	Value  Code            // of a constant, from its type on

	Argument bool
	Global   bool
	Nonlocal bool // unknown code may change it: it is a global, or a pointer to settings
	Changed  bool
	MayRead  bool // the function may read it

	Axes      int
	Element   string
	Stored    string        // the element type of its distributed array
	Extents   []affine.Expr // of all axes
	Flat      bool          // the source indexes one slice
	Swappable bool          // it may stand for several arrays in turn
}

// Code is source text in which variables are pieces of their own.
type Code []Piece

// A Piece has one of its fields set.
type Piece struct {
	Text     string
	SpmdFunc string // a function of package spmd
	Int      *affine.Expr
	Access   *Access
	Factor   Code // a product that is itself a factor, so that computing it earlier changes no rounding
}

// Text returns code without variables.
func Text(text string) Code { return Code{{Text: text}} }

// An Access is a mention of a variable, or of an array's element. In serial code an
// array has no subscripts.
type Access struct {
	Var         *Var
	Subscripts  []Subscript
	Read, Write bool
	Conditional bool // the statement may run without it
	KeepsOld    bool // a may-write, which counts as a read because the old value may stay
}

// A Subscript is an affine expression, or else code.
type Subscript struct {
	Expr *affine.Expr
	Code Code
	// Periodic may be set beside either.
	Periodic *Periodic
}

// A Periodic subscript, wherever it is in range, is its index modulo the period.
type Periodic struct {
	Index, Period affine.Expr
	Natural       bool // it is not negative, if the period is positive
}

// Pieces returns the pieces of code, with those inside subscripts and factors.
func (c Code) Pieces() (pieces []Piece) {
	for _, p := range c {
		pieces = append(append(pieces, p), p.Factor.Pieces()...)
		if p.Access != nil {
			for _, s := range p.Access.Subscripts {
				pieces = append(pieces, s.Code.Pieces()...)
			}
		}
	}
	return pieces
}

// Accesses returns the mentions of variables that outlive the code.
func (c Code) Accesses() (accesses []*Access) {
	for _, p := range c.Pieces() {
		if a := p.Access; a != nil && a.Var.Kind != Local && a.Var.Kind != Constant {
			accesses = append(accesses, a)
		}
	}
	return accesses
}

// Symbols returns the symbols in the code, perhaps several times.
func (c Code) Symbols() (symbols []*affine.Symbol) {
	for _, p := range c.Pieces() {
		if p.Int != nil {
			symbols = append(symbols, p.Int.Symbols()...)
		}
		if p.Access != nil {
			symbols = append(symbols, p.Access.Symbols()...)
		}
	}
	return symbols
}

// Symbols returns the symbols of the affine subscripts.
func (a *Access) Symbols() (symbols []*affine.Symbol) {
	for _, s := range a.Subscripts {
		if s.Expr != nil {
			symbols = append(symbols, s.Expr.Symbols()...)
		}
	}
	return symbols
}

// Exprs returns the subscripts, with nil for those that are not affine.
func (a *Access) Exprs() []*affine.Expr {
	return lists.Map(a.Subscripts, func(s Subscript) *affine.Expr { return s.Expr })
}

// IsAffine reports whether all subscripts are.
func (a *Access) IsAffine() bool { return !slices.Contains(a.Exprs(), nil) }

func (a *Access) String() string {
	text := a.Var.Name
	for _, e := range a.Exprs() {
		if e == nil {
			text += "[...]"
		} else {
			text += "[" + e.String() + "]"
		}
	}
	return text
}
