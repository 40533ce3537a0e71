package plan

import (
	"cmp"
	"go/token"
	"math"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/isl"
	"github.com/trine-hpc/trine/partition/internal/lists"
)

// Costs in seconds, of a typical cluster. They are fixed so that a source gives the same code everywhere.
const (
	perStatement  = 1e-9
	perAccess     = 0.25e-9
	perStrided    = 1.5e-9 // more, if the innermost loop moves from slab to slab
	perPhase      = 1e-7
	perMessage    = 2e-6
	perSent       = 2e-9 // for an element
	perCopied     = 0.5e-9
	perTransposed = 2e-9 // copied into another order
	perMoved      = 4e-9 // redistributed
	perSkewed     = 2e-8 // to or from a skewed layout
)

// statementTrips is the assumed trip count of a non-affine loop within one statement.
const statementTrips = 50

func (p *planner) value(s *affine.Symbol) int {
	if n, ok := p.values[s]; ok {
		return n
	}
	return p.Options.Size
}

// size estimates an array's elements.
func (p *planner) size(v *ir.Var) float64 {
	if p.sizes[v] == 0 {
		p.sizes[v] = 1
		for axis := range v.Axes {
			p.sizes[v] *= float64(min(cmp.Or(p.shortExtent(v, axis), p.Options.Size), p.Options.Size))
		}
	}
	return p.sizes[v]
}

// shortExtent is 0, unless constants bound all the subscripts of a later axis, as for the directions of a lattice.
func (p *planner) shortExtent(v *ir.Var, axis int) (extent int) {
	for _, nest := range ir.Each[*ir.Nest](p.Body) {
		for st, a := range accessesOf(p.model(nest).statements) {
			if a.Var != v || a.Subscripts[axis].Expr == nil {
				continue
			}
			_, hi, bounded := p.valueRange(st, *a.Subscripts[axis].Expr)
			if !bounded || axis == 0 {
				return 0
			}
			extent = max(extent, hi+1)
		}
	}
	return extent
}

// count estimates the points of a set at typical sizes, as the product of its extents through its centre.
func (p *planner) count(s isl.Set) float64 {
	defer p.Release(p.Mark())
	s, n := p.At(s, p.value), 1.0
	if s.IsEmpty() {
		return 0
	}
	for dim := range s.Dims() {
		lo, _ := s.Least(dim)
		hi, _ := s.Greatest(dim)
		middle, _ := s.AtLeast(dim, (lo+hi)/2).Least(dim)
		s, n = s.Fix(dim, middle), n*float64(hi-lo+1)
	}
	return n
}

// volume estimates the size of a set's bounding box.
func (p *planner) volume(s isl.Set) float64 {
	defer p.Release(p.Mark())
	s, n := p.At(s, p.value), 1.0
	for dim := range s.Dims() {
		lo, _ := s.Least(dim)
		hi, _ := s.Greatest(dim)
		n *= float64(hi - lo + 1)
	}
	return n
}

func (st *statement) instanceSeconds() float64 {
	unit := perStatement + perAccess*float64(len(st.Accesses))
	if st.Obstacle != "" {
		unit *= statementTrips
	}
	return unit
}

func (p *planner) work(st *statement) float64 {
	if st.work == 0 {
		n := p.count(st.domain)
		if n == 0 { // the typical sizes happen to miss it
			n = math.Pow(float64(p.Options.Size)/4, float64(len(st.freeLoops())))
		}
		st.work = n * st.instanceSeconds()
	}
	return st.work
}

// A loopOrder says where the loop over a template's positions stands among a statement's loops.
type loopOrder int

const (
	sourceOrder loopOrder = iota
	positionsOutermost
)

// layoutOf returns the layout in which the phase accesses an element.
func (ph *Phase) layoutOf(a *ir.Access) Layout { return ph.UseOf[a].Layout }

// prefersInterchange reports whether making the loop over positions outermost suits the storage order.
func (p *planner) prefersInterchange(ph *Phase) bool {
	pl := ph.placement
	strided := func(order loopOrder) (n float64) {
		for i, st := range pl.statements {
			n += p.work(st) / st.instanceSeconds() * float64(pl.strided(i, order, ph.layoutOf))
		}
		return n
	}
	return slices.ContainsFunc(pl.positions, varies) && (ph.skewed() || strided(positionsOutermost) < strided(sourceOrder))
}

// estimate estimates the time of a phase's computation on the busiest rank.
func (p *planner) estimate(ph *Phase) {
	pl := ph.placement
	// A layout is charged only for the strided accesses that it adds to the source's, and the simplest wins a tie.
	penalty := 1.0
	if ph.skewed() {
		penalty = 1.1
	} else if slices.ContainsFunc(ph.Uses, func(u *Use) bool { return u.Layout.Axis() > 0 }) {
		penalty = 1.02
	}
	var all, divided float64
	for i, st := range pl.statements {
		source := placement{group: &group{statements: []*statement{{Statement: st.Statement}}}, positions: pl.positions[i:]}
		added := max(0, pl.strided(i, ph.order, ph.layoutOf)-source.strided(0, sourceOrder, asWritten))
		work := p.work(st) * penalty * (1 + perStrided*float64(added)/st.instanceSeconds())
		all += work
		if varies(pl.positions[i]) {
			divided += work
			ph.dividedWork += st.work
		}
	}
	ph.seconds = perPhase + all - divided
	if divided == 0 {
		return
	}
	ranks := p.busyRanks(ph)
	ph.seconds += divided / ranks
	if ph.Pipeline != nil { // it fills and drains, and each of its tiles sends
		ph.seconds += divided/ranks/4 + 8*float64(p.Options.Ranks)*perMessage
		for _, f := range ph.Pipeline.Flows {
			if f.Reach == 0 {
				ph.seconds += p.size(f.Use.Array) * perSent
			}
		}
	}
}

func asWritten(*ir.Access) Layout { return Layout{} }

// stridedWithin counts the strided accesses that remain if each statement's given time becomes the outermost loop.
func (g *group) stridedWithin(times []affine.Expr) (n int) {
	pl := placement{group: g, positions: times}
	for i, st := range g.statements {
		if len(st.freeLoops()) > 2 {
			n += pl.strided(i, positionsOutermost, asWritten)
		}
	}
	return n
}

// strided counts the accesses of a statement that are not contiguous in its innermost loop.
func (pl *placement) strided(i int, order loopOrder, layout func(*ir.Access) Layout) (n int) {
	st, at := pl.statements[i], pl.positions[i]
	free := st.freeLoops()
	if iterators := at.Iterators(); order == positionsOutermost && len(iterators) > 0 && len(free) > 1 {
		if len(iterators) > 1 {
			return 0
		}
		free = slices.DeleteFunc(free, func(l *ir.Loop) bool { return l.Iterator == iterators[0] })
	}
	for _, a := range st.Accesses {
		if a.Var.Axes > 1 && len(free) > 0 {
			last := layout(a).Kept(a.Var.Axes)[a.Var.Axes-2]
			for axis, e := range a.Exprs() {
				if e != nil && e.Has(free[len(free)-1].Iterator) && (axis != last || layout(a).Skewed) {
					n++
					break
				}
			}
		}
	}
	return n
}

// busyRanks estimates how many ranks a phase keeps at work.
func (p *planner) busyRanks(ph *Phase) float64 {
	pl := ph.placement
	divided := lists.Filter(p.byWork(pl.group), func(i int) bool { return varies(pl.positions[i]) })
	i := divided[0] // the heaviest
	st, ranks := pl.statements[i], float64(p.Options.Ranks)
	defer p.Release(p.Mark())
	positions := p.image(st, pl.positions[i])
	lo, hi, some := extremes(p.At(positions, p.value))
	if !some {
		lo, hi = 0, p.Options.Size
	}
	ranks = min(ranks, float64(hi-lo+1))
	if ph.Template.Cyclic {
		return max(1, ranks/1.03)
	}
	// Blocks are uneven if the work at a position depends on it, or the positions move from one round to the next.
	var most, sum float64
	for _, eighth := range []int{1, 4, 7} {
		at, _ := p.At(positions, p.value).AtLeast(0, lo+(hi-lo)*eighth/8).Least(0)
		n := p.count(st.domain.Intersect(st.space.Set(affine.Compare(pl.positions[i], token.EQL, affine.Int(at)))))
		most, sum = max(most, n), sum+n
	}
	if most > 0 {
		ranks *= sum / 3 / most
	}
	early, late, some := extremes(p.At(positions, func(s *affine.Symbol) int {
		if n, ok := p.values[s]; ok {
			return n / 2
		}
		return p.Options.Size
	}))
	if some && math.Abs(float64(late-early-hi+lo)) > float64(hi-lo)/8 {
		ranks /= 2
	}
	return max(1, ranks)
}
