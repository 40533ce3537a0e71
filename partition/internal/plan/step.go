// Package plan decides where each statement of a program runs, and what the ranks must
// send each other for it.
//
// Every element has an owner, which runs the statements that write it. A phase is a part of
// a nest in which no value passes from one owner to another, so that all it reads from
// others can be fetched first. A nest that is no phase is split, reordered or pipelined
// until its parts are, and a search by cost picks among the ways.
package plan

import (
	"github.com/trine-hpc/trine/internal/base/spmdform"
	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/isl"
	"github.com/trine-hpc/trine/partition/internal/poly"
)

// A Template is a line of positions that is divided among the ranks.
type Template struct {
	ID     int
	Cyclic bool
	twin   *Template // the same, but cyclic
}

// A Form puts element x of an array at position Stride*(Direction·x)+Offset of a template.
// The zero Form is the whole array on every rank.
type Form struct {
	Template       *Template
	Direction      [3]int
	Skewed         bool
	Stride, Offset int
}

// Axis returns the axis whose index the position replaces in storage.
func (f Form) Axis() int { return spmdform.Dropped(f.Direction) }

// Kept returns the axes whose subscripts follow the first in storage.
func (f Form) Kept(axes int) []int { return spmdform.Kept(f.Direction, f.Skewed, axes) }

// Slab returns the form's combination of some subscripts, unless one that it needs is nil.
func (f Form) Slab(subscripts []*affine.Expr) (slab affine.Expr, ok bool) {
	for axis, s := range subscripts {
		if f.Direction[axis] != 0 && s == nil {
			return slab, false
		} else if s != nil {
			slab = slab.Plus(s.Scale(f.Direction[axis]))
		}
	}
	return slab, true
}

// A Step is a [*Host], a [*Loop] or a [*Phase].
type Step interface{ step() }

// A Host is a node of the program, with the steps for what it holds.
type Host struct {
	Node       ir.Node
	Body, Else []Step
	trips      float64
}

// A Loop is a loop of a nest that all ranks follow. It runs from First by steps to just before End.
type Loop struct {
	Iterator   *affine.Symbol
	First, End affine.Expr
	Step       int
	Body       []Step

	trips  float64
	group  *group
	chosen []affine.Expr // what it stands for in each item, unless it is their outermost loop
}

// A Phase runs some statements, on their owners or, without a template, on all ranks alike.
type Phase struct {
	Line       ir.Line
	Template   *Template
	Uses       []*Use
	Tables     map[*ir.Access]*Use
	Reductions []*ir.Reduction
	Lasts      []*Last
	Overlapped bool
	Pipeline   *Pipeline

	// These are set for the phases that are chosen.
	Guard      affine.Cond // without which it has nothing to do
	InRange    affine.Cond // without which it would index a skewed array out of range
	Positions  poly.Span
	Code       []isl.Node
	Statements map[string]*ir.Statement // by the names in the code
	Summary    string

	placement *placement
	outermost bool    // the loop over positions has been moved outwards
	seconds   float64 // on the busiest rank
	spread    float64 // the work that is divided among ranks
}

func (*Host) step()  {}
func (*Loop) step()  {}
func (*Phase) step() {}

// A Box has a range for each axis, or nil for all of it.
type Box []*poly.Span

// A Use is a phase's use of an array in one form.
type Use struct {
	Array        *ir.Var
	Form         Form
	Write        bool
	Reduced      bool
	Below, Above int // the halo, in positions
	Halo         Box
	Shared       []Box

	near, far []reading // the reads that need a halo, and those that need more
	volume    float64   // of those
	moved     Kind      // what it takes to bring the array into the form
	fetched   Kind      // and to fetch the rest
}

// A reading is an access with the instances that make it.
type reading struct {
	access   *ir.Access
	elements isl.Set
}

// A Last is a private variable whose final value the owner of a position sends to all.
type Last struct {
	Var      *ir.Var
	Position affine.Expr
	writer   isl.Set
}

// A Pipeline cuts a phase into tiles, after each of which new values go to ranks further on.
type Pipeline struct {
	Direction int
	Steps     poly.Span
	Flows     []*Flow
	steps     []affine.Expr // by item
}

// A Flow is an array whose new values pass along a pipeline.
type Flow struct {
	Use     *Use
	Reach   int // in positions, or 0 for all the way
	Written Box
}

// A Kind is a pattern of communication. Later ones are heavier.
type Kind int

// The kinds.
const (
	None Kind = iota
	Halo
	Broadcast
	Pipelined
	Redistribute
)

func (k Kind) String() string {
	return [...]string{"none", "halo", "broadcast", "pipeline", "redistribute"}[k]
}

// Walk calls visit for some steps and all those within them.
func Walk(steps []Step, visit func(Step)) {
	for _, s := range steps {
		visit(s)
		switch s := s.(type) {
		case *Host:
			Walk(s.Body, visit)
			Walk(s.Else, visit)
		case *Loop:
			Walk(s.Body, visit)
		}
	}
}
