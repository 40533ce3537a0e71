package fft

import (
	"slices"
	"sync"

	"github.com/trine-hpc/trine/fft/internal/fftw"
	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/layout"
)

// A route is a rank's way through a transform. All ranks have the same sweeps, and none changes once it is made.
type route struct {
	dst, src *layout.Layout
	sweeps   []sweep
	fold     *fold // if the arrays are vectors, of which dst and src are matrices
}

// A sweep goes through memory once. It transforms one axis, or two, a plane at a time.
type sweep struct {
	passes   []pass
	from, to *layout.Layout // with the same owners
	fastest  int            // the axis along which a temporary for the result runs
	// Where the source is if it lies otherwise, and likewise the target of the last sweep.
	source, target elsewhere
}

// A pass transforms the lines along an axis.
type pass struct {
	*fftw.Plan
	axis    int
	factor  float64
	twiddle *twiddle // or nil
}

// elsewhere says how a rank's part of a sweep lies in an array with other owners.
type elsewhere struct {
	moves bool
	boxed bool // all parts are boxes, of which these meet the rank's
	ranks []int
	boxes []box
}

// A box is a rank's part, in the local indices of the sweep.
type box struct{ lo, hi kernel.Vector }

var ones = kernel.Vector{1, 1, 1, 1, 1, 1, 1} // the extents of axes that an array lacks

type routeKey struct {
	job
	dst, src layout.ID
	rank     int
}

const maxRoutes = 64

var routes = struct {
	sync.Mutex
	byKey map[routeKey]*route
}{byKey: map[routeKey]*route{}}

func routeFor(j job, dst, src *layout.Layout, rank int) (r *route, err error) {
	routes.Lock()
	defer routes.Unlock()
	key := routeKey{j, dst.ID(), src.ID(), rank}
	if r = routes.byKey[key]; r != nil {
		return r, nil
	}
	if err = collective.Attempt(func() { r = j.route(dst, src, rank) }); err != nil {
		return nil, err
	}
	if len(routes.byKey) == maxRoutes {
		clear(routes.byKey)
	}
	routes.byKey[key] = r
	return r, nil
}

func (j *job) route(dst, src *layout.Layout, rank int) *route {
	field, spectrum := src, dst
	if j.inverse {
		field, spectrum = dst, src
	}
	collective.Check(j.fit(field.Shape(), spectrum.Shape()))
	r := &route{dst: dst, src: src}
	if field.Size() == 0 {
		return r
	}
	factor := j.factor(field.Shape())
	if r.fold = j.fold(field); r.fold != nil {
		r.dst, r.src, j.halved = r.fold.rows, r.fold.columns, none
		j.divide(r, j.stages(r.src, r.dst, []int{1, 0}, true), layout.ColumnMajor, rank)
		r.sweeps[0].passes[0].twiddle = newTwiddle(r.sweeps[0].from.Part(rank), j.inverse)
	} else {
		stages := j.stages(field, spectrum, j.order(field), j.real)
		if j.inverse {
			slices.Reverse(stages)
			for i, s := range stages {
				stages[i].from, stages[i].to = s.to, s.from
				slices.Reverse(s.axes)
			}
		}
		j.divide(r, stages, field.Order(), rank)
	}
	last := &r.sweeps[len(r.sweeps)-1]
	last.passes[len(last.passes)-1].factor, last.target = factor, locate(r.dst, last.to, rank)
	return r
}

// planeElements bounds a plane that is transformed as a whole, so that it stays in cache.
var planeElements = 1 << 19

// divide makes the sweeps. It chooses how each temporary lies, so that a pass turns its lines
// on the way in or out, but where it can not both.
func (j *job) divide(r *route, stages []stage, order layout.Order, rank int) {
	var steps []sweep // of one pass each
	for _, s := range stages {
		halved := false
		for _, k := range s.axes {
			step, kind := sweep{from: s.from, to: s.from}, j.kind
			if halved {
				step.from = s.to
			}
			if halved = halved || k == j.halved; halved {
				step.to = s.to
			}
			if k == j.halved && j.inverse {
				kind = fftw.ToReal
			} else if k == j.halved {
				kind = fftw.FromReal
			}
			n := max(step.from.Extent(k), step.to.Extent(k))
			plan := collective.Must(fftw.New(fftw.Problem{Kind: kind, N: n, Single: j.single, Complex: j.complex && k != j.halved, Measure: j.measure}))
			step.passes = []pass{{Plan: plan, axis: k, factor: 1}}
			steps = append(steps, step)
		}
	}
	at, runs, final := r.src, fastest(r.src), fastest(r.dst)
	for len(steps) > 0 {
		s, axis := steps[0], steps[0].passes[0].axis
		steps, s.source, s.fastest = steps[1:], locate(at, s.from, rank), axis
		if len(steps) > 0 {
			next := steps[0].passes[0].axis
			within := func(k int) bool { return k == axis || k == next }
			switch {
			case steps[0].from == s.to && within(runs) && (len(steps) > 1 || within(final)) && s.to.Extent(axis)*s.to.Extent(next) <= planeElements:
				s.passes, s.to, s.fastest, steps = append(s.passes, steps[0].passes...), steps[0].to, next, steps[1:]
				if within(final) {
					s.fastest = final
				}
			case runs == axis:
				s.fastest = next
			case runs == final:
				s.fastest = runs
			}
		}
		// Messages are packed in their layout's order, so they are quickest between temporaries that both lie so.
		if j.messages && s.source.moves {
			s.from = reshaped(s.from, s.from.Shape(), at.Order())
		}
		if j.messages && len(steps) > 0 && steps[0].from != s.to {
			s.to = reshaped(s.to, s.to.Shape(), order)
			s.fastest = fastest(s.to)
		}
		r.sweeps, at, runs = append(r.sweeps, s), s.to, s.fastest
	}
}

// fastest returns the axis along which a layout's elements are neighbours in memory.
func fastest(l *layout.Layout) int {
	axes := fastestFirst(l)
	return axes[max(slices.IndexFunc(axes, func(k int) bool { return l.Extent(k) > 1 }), 0)]
}

// locate finds a rank's part of a sweep in an array.
func locate(array, sweep *layout.Layout, rank int) (e elsewhere) {
	e.moves = !array.SameOwners(sweep)
	if e.boxed = e.moves && inBoxes(array) && inBoxes(sweep); !e.boxed || sweep.Part(rank).Size() == 0 {
		return e
	}
	mine := sweep.Part(rank)
	for other := range array.Ranks() {
		b := box{hi: ones}
		theirs := array.Part(other)
		meets := theirs.Size() > 0
		for k := 0; meets && k < array.Axes(); k++ {
			first, end, _ := mine.Indices(k).Bounds()
			lo, hi, _ := theirs.Indices(k).Bounds()
			b.lo[k], b.hi[k], meets = lo-first, hi-first, lo < end && hi > first
		}
		if meets {
			e.ranks, e.boxes = append(e.ranks, other), append(e.boxes, b)
		}
	}
	return e
}

// sharingRanks is the most ranks of a team that can reach each other's parts.
const sharingRanks = 64

func inBoxes(l *layout.Layout) bool {
	if l.Ranks() > sharingRanks || l.Replicas() > 1 {
		return false
	}
	for k, divisions := range hidden.Of(l).Divisions() {
		for d := range divisions {
			if _, _, contiguous := hidden.Of(l).Indices(k, d).Bounds(); !contiguous {
				return false
			}
		}
	}
	return true
}
