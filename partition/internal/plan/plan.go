package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/isl"
	"github.com/trine-hpc/trine/partition/internal/poly"
)

// Options say what is allowed, and what to plan for.
type Options struct {
	Reassociate bool
	Ranks       int
	Size        int // of every parameter; if 0, what gives the largest array millions of elements

	whole bool // every rank does all
}

// A Plan is a program's steps.
type Plan struct {
	*ir.Program
	Steps  []Step
	Phases []*Phase // all those within the steps
	// Within a phase, the current part's positions and the current tile's steps.
	Lo, Hi, From, To *affine.Symbol

	Layouts       []ArrayLayout // in the order of their first use
	Communication Kind
	TimeTiled     bool
	Share         float64 // the share of the work that is divided among ranks
	SpeedUp       float64 // that the costs predict
	// The drop-in follows the plan Whole, if there is one, on fewer ranks than LeastRanks.
	Whole      *Plan
	LeastRanks int
	Options    Options
	Notes      []ir.Note

	planner *planner
}

// An ArrayLayout is an array in one layout.
type ArrayLayout struct {
	Array  *ir.Var
	Layout Layout
}

type planner struct {
	*poly.World
	*Plan
	models            map[*ir.Nest]*group
	layouts           map[*ir.Var][]Layout // that an array may take, on templates that are not cyclic
	loopLayouts       map[*ir.Loop]Layout  // where the iterations lie, by the arrays that they index
	communicationFree bool                 // some placement needs no communication in any nest
	live              map[*ir.Var]bool
	values            map[*affine.Symbol]int // of iterators that all ranks follow: a typical one
	index             map[*ir.Var]int        // of the arrays
	sizes             map[*ir.Var]float64
	line              ir.Line // being planned
}

// Make plans a program.
func Make(w *poly.World, program *ir.Program, options Options) (result *Plan, err error) {
	p := &planner{World: w, models: map[*ir.Nest]*group{}, live: map[*ir.Var]bool{}, values: map[*affine.Symbol]int{},
		index: map[*ir.Var]int{}, sizes: map[*ir.Var]float64{}, line: program.Line}
	p.Plan = &Plan{Program: program, Options: options, Notes: slices.Clone(program.Notes), planner: p,
		Lo: w.Parameter("lo"), Hi: w.Parameter("hi"), From: w.Parameter("from"), To: w.Parameter("to")}
	defer isl.Recover(func(failure error) { result, err = nil, fmt.Errorf("%s:%d: %w", p.line.File, p.line.Number, failure) })
	p.numberArrays()
	p.align()
	p.communicationFree = p.addSkews()
	p.Steps = p.cheapest(p.control(program.Body), wholeProgram)[0]
	p.account()
	p.tile(p.Steps)
	p.grid()
	for _, step := range flatten(p.Steps) {
		if ph, ok := step.(*Phase); ok {
			p.generate(ph)
			p.Phases = append(p.Phases, ph)
		}
		p.explain(step)
	}
	if !p.communicationFree && (p.Communication != None || 0 < p.Share && p.Share < 0.99) {
		p.note(program.Line, "no communication-free affine partition exists that keeps each array in one place")
	}
	return p.Plan, p.planWhole()
}

// defaultSizes are the extents, by the number of axes, that give an array 4 to 8 million elements.
var defaultSizes = [...]int{1: 4_000_000, 2: 2000, 3: 200}

// numberArrays numbers the arrays, and chooses the sizes to plan for.
func (p *planner) numberArrays() {
	enter := func(v *ir.Var) {
		if _, known := p.index[v]; !known && v.Kind == ir.Array {
			p.index[v] = len(p.index)
		}
	}
	for _, v := range p.Parameters {
		enter(v)
	}
	for _, n := range ir.Each[ir.Node](p.Body) {
		switch n := n.(type) {
		case *ir.Make:
			enter(n.Array)
		case *ir.Swap:
			enter(n.To[0])
		}
	}
	axes := 1
	for v := range p.index {
		if v.Axes == 3 && p.shortExtent(v, 1)+p.shortExtent(v, 2) > 0 {
			axes = max(axes, 2)
		} else {
			axes = max(axes, v.Axes)
		}
	}
	p.Options.Size = cmp.Or(p.Options.Size, defaultSizes[axes])
	for _, loop := range ir.Each[*ir.For](p.Body) {
		for _, a := range loop.Header.Accesses() {
			if a.Write && a.Var.Symbol != nil {
				p.values[a.Var.Symbol] = p.Options.Size / 2
			}
		}
	}
}

// controlTrips is how often a loop is taken to run if it is not affine.
const controlTrips = 100

// control returns the alternatives for each of some nodes.
func (p *planner) control(nodes []ir.Node) (sequence []alternatives) {
	for _, n := range nodes {
		var c alternatives
		switch n := n.(type) {
		case *ir.Nest:
			p.line = n.Line
			for _, body := range p.alternativesFor(p.model(n)) {
				c = append(c, []Step{&Control{Node: n, Body: body, trips: 1}})
			}
		case *ir.For:
			for _, body := range p.cheapest(p.control(n.Body), inLoop) {
				c = append(c, []Step{&Control{Node: n, Body: body, trips: controlTrips}})
			}
		case *ir.If:
			others := p.cheapest(p.control(n.Else), inSequence)
			for _, body := range p.cheapest(p.control(n.Then), inSequence) {
				for _, other := range others {
					c = append(c, []Step{&Control{Node: n, Body: body, Else: other, trips: 1}})
				}
			}
		default:
			c = alternatives{{&Control{Node: n}}}
		}
		sequence = append(sequence, c)
	}
	return sequence
}

// Extents returns a shape for each array parameter that holds what the nests index when
// every integer parameter has one size.
func (plan *Plan) Extents(size int) map[*ir.Var][]int {
	p, shapes := plan.planner, map[*ir.Var][]int{}
	for v := range p.index {
		shapes[v] = slices.Repeat([]int{size}, v.Axes)
	}
	value := func(s *affine.Symbol) int {
		if m := p.Definitions[s]; m.Array != nil && shapes[m.Array] != nil {
			return shapes[m.Array][m.Axis]
		} else if _, counts := p.values[s]; counts {
			return size - 1
		}
		return size
	}
	for range 2 { // one array's extent may bound the loops over another
		for _, nest := range ir.Each[*ir.Nest](p.Body) {
			for st, a := range accessesOf(p.model(nest).statements) {
				for axis, e := range a.Exprs() {
					if e != nil && !a.Conditional {
						last, _ := p.At(p.image(st, *e), value).Greatest(0)
						shapes[a.Var][axis] = max(shapes[a.Var][axis], last+1)
					}
				}
			}
		}
		for v, shape := range shapes {
			for other, otherShape := range shapes {
				for axis := range shape {
					if v.Swappable && other.Swappable && v.Axes == other.Axes {
						shape[axis] = max(shape[axis], otherShape[axis])
					}
				}
			}
			for axis := 1; v.Flat && axis < v.Axes; axis++ {
				shape[axis] = v.Extents[axis].Value(value)
			}
		}
	}
	return shapes
}
