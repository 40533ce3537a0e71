package plan

import (
	"math"
	"slices"
)

const (
	// perFresh is the cost of an element's copy into another order, in memory that has not been touched yet.
	perFresh = 8e-9
	// vectorShare is what remains of the statements' cost once they are vectorised.
	vectorShare = 0.5
)

// leastRanks returns the fewest ranks on which it pays to divide some work, if the arrays are whole on every rank
// before and after. It is math.MaxInt if that never does.
func (p *planner) leastRanks(work float64) int {
	work *= vectorShare
	copies, gathers := 0.0, 0.0
	for i, place := range p.Layouts {
		v, f := place.Array, place.Layout
		if f.Skewed || f.Axis() > 0 {
			copies += p.size(v) * perFresh
		}
		if f.Template != nil && v.Argument && v.Changed && !slices.ContainsFunc(p.Layouts[:i], func(l ArrayLayout) bool { return l.Array == v && l.Layout.Template != nil }) {
			gathers += p.size(v) * perCopied
		}
	}
	if work <= gathers {
		return math.MaxInt
	}
	return int(math.Ceil(min((work+copies)/(work-gathers), 1<<30)))
}

// planWhole adds the plan in which every rank does all, if the drop-in is quicker that way on 2 ranks.
func (p *planner) planWhole() (err error) {
	if p.LeastRanks <= 2 {
		return nil
	}
	options := p.Options
	options.whole = true
	if p.Whole, err = Make(p.World, p.Program, options); p.LeastRanks == math.MaxInt {
		p.note(p.Line, "%sParallel has every rank do all the work, which takes less than gathering the results", p.Title())
	} else {
		p.note(p.Line, "on fewer than %d ranks, %sParallel has every rank do all the work, which takes less than moving the arrays", p.LeastRanks, p.Title())
	}
	return err
}
