package plan

import (
	"go/token"
	"math"
	"slices"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/ir"
	"github.com/trine-hpc/trine/partition/internal/isl"
)

// Costs in seconds, of a typical cluster. They are fixed so that a source gives the same code everywhere.
const (
	perStatement = 1e-9
	perAccess    = 0.25e-9
	perJump      = 1.5e-9 // more, if the innermost loop moves from slab to slab
	perPhase     = 1e-7
	perMessage   = 2e-6
	perSent      = 2e-9 // for an element
	perCopied    = 0.5e-9
	perTurned    = 2e-9 // copied into another order
	perMoved     = 4e-9 // redistributed
	perDealt     = 2e-8 // to or from a skewed form
)

// hiddenTrips is how often a loop that is not affine is taken to run.
const hiddenTrips = 50

func (p *planner) value(s *affine.Symbol) int {
	if n, ok := p.values[s]; ok {
		return n
	}
	return p.Options.Size
}

func (p *planner) size(v *ir.Var) float64 { return math.Pow(float64(p.Options.Size), float64(v.Axes)) }

// count estimates the points of a set at typical sizes, from its extents through the middle.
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

// volume estimates the box round a set.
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

func (it *item) unit() float64 {
	unit := perStatement + perAccess*float64(len(it.Accesses))
	if it.Obstacle != "" {
		unit *= hiddenTrips
	}
	return unit
}

func (p *planner) work(it *item) float64 {
	if it.work == 0 {
		n := p.count(it.domain)
		if n == 0 { // the typical sizes happen to miss it
			n = math.Pow(float64(p.Options.Size)/4, float64(len(it.free())))
		}
		it.work = n * it.unit()
	}
	return it.work
}

// price estimates a phase's work, and moves the loop over positions outwards if that is allowed and suits the storage.
func (p *planner) price(ph *Phase, mayInterchange bool) {
	pl := ph.placement
	stored := func(a *ir.Access) Form { return ph.Tables[a].Form }
	jumps := func(outermost bool) (n float64) {
		for i, it := range pl.items {
			n += p.work(it) / it.unit() * float64(pl.jumps(i, outermost, stored))
		}
		return n
	}
	skewed := ph.skewed()
	ph.outermost = mayInterchange && slices.ContainsFunc(pl.positions, varies) && (skewed || jumps(true) < jumps(false))

	// Tuning the source's own order is not the aim: a layout pays for the jumps that it adds, and the plainest wins a tie.
	plainness := 1.0
	if skewed {
		plainness = 1.1
	} else if slices.ContainsFunc(ph.Uses, func(u *Use) bool { return u.Form.Axis() > 0 }) {
		plainness = 1.02
	}
	var all, spread float64
	for i, it := range pl.items {
		source := placement{group: &group{items: []*item{{Statement: it.Statement}}}, positions: pl.positions[i:]}
		added := max(0, pl.jumps(i, ph.outermost, stored)-source.jumps(0, false, asWritten))
		work := p.work(it) * plainness * (1 + perJump*float64(added)/it.unit())
		if all += work; varies(pl.positions[i]) {
			spread += work
		}
	}
	ph.seconds = perPhase + all - spread
	if spread == 0 {
		return
	}
	ranks := p.busyRanks(ph)
	ph.seconds += spread / ranks
	for i, it := range pl.items {
		if varies(pl.positions[i]) {
			ph.spread += it.work
		}
	}
	if ph.Pipeline != nil { // it fills and drains, and each of its tiles sends
		ph.seconds += spread/ranks/4 + 8*float64(p.Options.Ranks)*perMessage
		for _, f := range ph.Pipeline.Flows {
			if f.Reach == 0 {
				ph.seconds += p.size(f.Use.Array) * perSent
			}
		}
	}
}

func asWritten(*ir.Access) Form { return Form{} }

// jumpsWithin counts the jumps that are left if a loop round the group stands for an iterator of each item.
func (g *group) jumpsWithin(times []affine.Expr) (n int) {
	pl := placement{group: g, positions: times}
	for i, it := range g.items {
		if len(it.free()) > 2 {
			n += pl.jumps(i, true, asWritten)
		}
	}
	return n
}

// jumps counts the accesses of an item that change slab in its innermost loop.
func (pl *placement) jumps(i int, outermost bool, form func(*ir.Access) Form) (n int) {
	it, at := pl.items[i], pl.positions[i]
	free := it.free()
	if iterators := at.Iterators(); outermost && len(iterators) > 0 && len(free) > 1 {
		if len(iterators) > 1 {
			return 0
		}
		free = slices.DeleteFunc(free, func(l *ir.Loop) bool { return l.Iterator == iterators[0] })
	}
	for _, a := range it.Accesses {
		if a.Var.Axes > 1 && len(free) > 0 {
			last := form(a).Kept(a.Var.Axes)[a.Var.Axes-2]
			for axis, e := range a.Exprs() {
				if e != nil && e.Has(free[len(free)-1].Iterator) && (axis != last || form(a).Skewed) {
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
	i := slices.IndexFunc(p.byWork(pl.group), func(i int) bool { return varies(pl.positions[i]) })
	i = p.byWork(pl.group)[i]
	it, ranks := pl.items[i], float64(p.Options.Ranks)
	defer p.Release(p.Mark())
	positions := p.image(it, pl.positions[i])
	lo, hi, some := extremes(p.At(positions, p.value))
	if !some {
		lo, hi = 0, p.Options.Size
	}
	if ranks = min(ranks, float64(hi-lo+1)); ph.Template.Cyclic {
		return max(1, ranks/1.03)
	}
	// Blocks are uneven if the work at a position depends on it, or the positions move from one round to the next.
	var most, sum float64
	for _, eighth := range []int{1, 4, 7} {
		at, _ := p.At(positions, p.value).AtLeast(0, lo+(hi-lo)*eighth/8).Least(0)
		n := p.count(it.domain.Intersect(it.space.Set(affine.Compare(pl.positions[i], token.EQL, affine.Int(at)))))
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
