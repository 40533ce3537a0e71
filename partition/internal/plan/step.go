// Package plan decides where each statement of a program runs, and what the ranks must
// send each other for it.
//
// It follows the owner-computes rule: an element's owner runs the statements that write it. A
// phase is a part of a nest with no flow dependence between owners, so that all its remote reads
// can be fetched first. Loop fission, interchange, index-set splitting and pipelining turn a nest
// into phases, and a search by estimated cost picks among the alternatives.
package plan

import (
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/isl"
	"github.com/trine-hpc/trine/partition/internal/poly"
	"github.com/trine-hpc/trine/partition/internal/spmdform"
)

// A Template is a line of positions that is divided among the ranks.
type Template struct {
	Cyclic        bool
	Grid          bool // its slabs' columns may be divided too
	Reach         int  // the farthest that a phase then reads from its own column
	cyclicVersion *Template
}

// Format returns "Block" or "Cyclic", which is also the method of spmd.Rank that makes such a template.
func (t *Template) Format() string {
	if t.Cyclic {
		return "Cyclic"
	}
	return "Block"
}

// A Layout puts element x of an array at position Stride*(Direction·x)+Offset of a template.
// The zero Layout is the whole array on every rank.
type Layout struct {
	Template       *Template
	Direction      [3]int
	Skewed         bool
	Stride, Offset int
}

// Axis returns the axis whose index the position replaces in storage.
func (f Layout) Axis() int { return spmdform.Dropped(f.Direction) }

// Kept returns the axes whose subscripts follow the first in storage.
func (f Layout) Kept(axes int) []int { return spmdform.Kept(f.Direction, f.Skewed, axes) }

// Slab returns the layout's combination of some subscripts, unless one that it needs is nil.
func (f Layout) Slab(subscripts []*affine.Expr) (slab affine.Expr, ok bool) {
	for axis, s := range subscripts {
		if f.Direction[axis] != 0 && s == nil {
			return slab, false
		} else if s != nil {
			slab = slab.Plus(s.Scale(f.Direction[axis]))
		}
	}
	return slab, true
}

// A Step is a [*Control], a [*Loop] or a [*Phase].
type Step interface{ step() }

// A Control is a node of the program that all ranks follow, with the steps for what it contains.
type Control struct {
	Node       ir.Node
	Body, Else []Step
	Tiled      bool // it is a loop whose phases wait, and run together
	trips      float64
}

// A Loop is a loop of a nest that all ranks follow. It runs from First by steps to just before End.
type Loop struct {
	Iterator   *affine.Symbol
	First, End affine.Expr
	Step       int
	Body       []Step
	Tiled      bool // its phases wait, and run together

	trips    float64
	group    *group
	schedule []affine.Expr // its iteration for each statement; nil if it is their outermost loop
}

// A Phase runs some statements, on their owners or, without a template, on all ranks alike.
type Phase struct {
	Line       ir.Line
	Template   *Template
	Uses       []*Use
	UseOf      map[*ir.Access]*Use
	Reductions []*ir.Reduction
	LastValues []*LastValue
	Overlapped bool
	Swept      bool     // it waits, in a loop that is tiled
	Columns    *Columns // of one that is swept or on a grid, or nil
	Pipeline   *Pipeline

	// These are set for the phases that are chosen.
	Guard      affine.Cond // if false, the phase has no instances
	InRange    affine.Cond // if false, it would index a skewed array out of range
	Positions  poly.Span
	Code       []isl.Node
	Statements map[string]*ir.Statement // by the names in the code
	Summary    string

	placement   *placement
	independent bool // no dependence joins different positions
	order       loopOrder
	seconds     float64 // on the busiest rank
	dividedWork float64 // the work that is divided among ranks
}

func (*Control) step() {}
func (*Loop) step()    {}
func (*Phase) step()   {}

// A Box has a range for each axis, or nil for all of it.
type Box []*poly.Span

// A Use is a phase's use of an array in one layout.
type Use struct {
	Array        *ir.Var
	Layout       Layout
	Write        bool
	Reduced      bool
	Below, Above int          // the shadow, in positions
	Beside       Reach        // on a grid
	Period       *affine.Expr // modulo which the shadow wraps round, or nil
	Shadow       Box
	Broadcast    []Box

	shadowReads, broadcastReads []footprint
	volume                      float64 // of the broadcast reads
	moved                       Kind    // what it takes to bring the array into the layout
	fetched                     Kind    // what it takes to fetch other ranks' elements
}

// A footprint is an access with the elements that it touches.
type footprint struct {
	access   *ir.Access
	elements isl.Set
}

// A LastValue is a private variable whose final value the owner of a position sends to all.
type LastValue struct {
	Var      *ir.Var
	Position affine.Expr
	writer   isl.Set
}

// A Pipeline cuts a phase into tiles, after each of which new values go to ranks further on.
type Pipeline struct {
	Direction int
	Steps     poly.Span
	Flows     []*Flow
	steps     []affine.Expr // by statement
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
	ShadowExchange
	Broadcast
	Pipelined
	Redistribute
)

func (k Kind) String() string {
	return [...]string{"none", "halo", "broadcast", "pipeline", "redistribute"}[k]
}

// flatten returns some steps and all those within them.
func flatten(steps []Step) (all []Step) {
	for _, s := range steps {
		all = append(all, s)
		switch s := s.(type) {
		case *Control:
			all = slices.Concat(all, flatten(s.Body), flatten(s.Else))
		case *Loop:
			all = append(all, flatten(s.Body)...)
		}
	}
	return all
}
