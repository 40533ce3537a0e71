package sparse

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/internal/solver/converge"
)

// A method iterates in rounds, between which the solver computes the residual afresh.
type method interface {
	// scratch returns a vector that is free between rounds, and gets that residual.
	scratch() *vector
	// round improves x for as long as the solver continues. It may resume the last round,
	// whose recurrence is then still true, instead of starting from the residual.
	round(resume bool)
}

// A correction is the system a·d = r, which tells the error of x.
type correction struct {
	d, r   *vector
	scaled float64 // the scaled residual that r had before it was scaled to 1
}

// A fallback is the best x that met the tolerance. The iterates of a singular system can
// diverge when they are driven further.
type fallback struct {
	x        *vector
	measures converge.Measures
	valid    bool
}

// Reduce is that of [converge.Solver].
func (s *solver) Reduce(goal float64) (converge.Measures, bool) {
	s.iterate(goal)
	if !s.measured {
		s.measure()
	}
	brokeDown := s.Stop != Converged && s.Stop != IterationLimit && s.Stop != Canceled
	if best := s.best; brokeDown && best.valid && !(s.scaled <= best.measures.Scaled) {
		copy(s.x.data, best.x.data)
		s.measures, s.estimate = best.measures, 0
		s.markX(s.measures.Scaled)
	}
	return s.measures, s.Stop == Converged
}

// Correction is that of [converge.Solver].
func (s *solver) Correction(rows converge.Choice) (size float64, reached bool) {
	if s.correction.d == nil {
		v := s.vectors(s.layout, 2)
		s.correction = correction{d: v[0], r: v[1]}
	}
	c, x, b := &s.correction, s.x, s.b
	if rows.Backward > 0 && s.annihilatesConstants(c.d, c.r) {
		return 0, true // some rows' residual alone has no solution, and x is near 0 only by the choice of its level
	}
	s.findResidual()
	s.magnitudes(c.r, x)
	s.gauge.Measure(s.method.scratch().data, s.scaled, c.r.data)
	clear(c.d.data)
	if c.scaled = s.gauge.Select(c.r.data, s.method.scratch().data, c.r.data, rows); c.scaled == 0 {
		return 0, true
	}
	s.x, s.b, s.estimate = c.d, c.r, 0
	s.iterate(rows.Goal())
	s.x, s.b, s.estimate = x, b, 0
	return c.scaled * (converge.Largest(s, c.d.data) / converge.Largest(s, x.data)), s.scaled <= converge.CorrectionGoal
}

// annihilatesConstants reports whether every row sums to zero, as under Neumann conditions
// alone. It overwrites two vectors.
func (s *solver) annihilatesConstants(ones, sizes *vector) bool {
	const rounding = 1e-14
	sums, others := s.method.scratch(), 0.0
	s.magnitudes(sizes, ones.ones())
	s.multiply(sums, ones)
	for i, sum := range sums.data {
		if !(math.Abs(sum) <= rounding*sizes.data[i]) {
			others++
		}
	}
	return s.Sum(others)[0] == 0
}

// Correct is that of [converge.Solver].
func (s *solver) Correct() {
	floats.AddScaled(s.x.data, s.correction.scaled, s.correction.d.data)
	s.best.valid = false
}

func (s *solver) correcting() bool { return s.x == s.correction.d }

// iterate runs rounds until the true scaled residual reaches a goal, or s.Stop tells why not.
func (s *solver) iterate(goal float64) {
	s.Stop = ""
	rounds := converge.Rounds{Resumes: s.resumes}
	if !s.correcting() {
		rounds.PauseAt = s.tolerance
	}
	for {
		s.findResidual()
		if s.History == nil {
			s.History = []float64{s.scaled}
			s.markX(s.scaled)
		}
		target := goal
		if !s.correcting() {
			if s.scaled <= s.tolerance {
				s.measure()
			}
			target = converge.Target(goal, s.tolerance, s.measures.Rounding)
		}
		if s.stops(target, rounds.Stagnated(s.scaled)) {
			return
		}
		if s.measured && (!s.best.valid || s.scaled < s.best.measures.Scaled) {
			s.keepX()
		}
		var resume bool
		s.goal, resume = rounds.Next(s.scaled, s.estimate, target)
		s.method.round(resume)
	}
}

func (s *solver) keepX() {
	if s.best.x == nil {
		s.best.x = s.vectors(s.layout, 1)[0]
	}
	copy(s.best.x.data, s.x.data)
	s.best.measures, s.best.valid = s.measures, true
}

// stops sets s.Stop, and reports whether there is one.
func (s *solver) stops(target float64, stagnated bool) bool {
	switch {
	case s.scaled <= target:
		s.Stop = Converged
	case s.Stop != "":
	case !finite(s.scaled):
		s.Stop = NotFinite
	case s.canceled:
		s.Stop = Canceled
	case s.Iterations >= s.limit:
		s.Stop = IterationLimit
	case stagnated:
		s.Stop = Stagnated
	}
	return s.Stop != ""
}

// findResidual puts b - a·x in the method's scratch vector, and sets s.scaled.
func (s *solver) findResidual() {
	r := s.method.scratch()
	s.multiply(r, s.x)
	floats.SubTo(r.data, s.b.data, r.data)
	s.scaled, s.measured = s.gauge.Scaled(r.data), false
}

// measure follows findResidual, and makes x the mark.
func (s *solver) measure() {
	s.gauge.Moved(s.x.data, s.mark.data, s.scaled)
	s.magnitudes(s.mark, s.x)
	s.measures, s.measured = s.gauge.Measure(s.method.scratch().data, s.scaled, s.mark.data), true
	if s.preconditioner != nil && s.scaled > 0 && s.scaled <= s.measures.Rounding {
		// A nearly exact preconditioner gets here in one leap, which shows nothing of the error.
		s.measures.Error = max(s.measures.Error, s.preconditionedSize(s.method.scratch())/s.preconditionedSize(s.b))
	}
	s.markX(s.scaled)
}

// preconditionedSize overwrites the mark.
func (s *solver) preconditionedSize(v *vector) float64 {
	s.precondition(s.mark, v)
	return converge.Largest(s, s.mark.data)
}

func (s *solver) markX(scaled float64) {
	copy(s.mark.data, s.x.data)
	s.gauge.Marked(scaled)
}

// wantsMark reports whether the latest iterate should become the mark.
func (s *solver) wantsMark() bool { return !s.correcting() && s.gauge.WantsMark(s.estimate, s.goal) }

// record counts an iteration that ended with an estimate of the weighted residual's norm.
func (s *solver) record(norm float64) {
	s.estimate = norm / s.gauge.Unit()
	estimate := s.estimate
	if s.correcting() {
		estimate *= s.correction.scaled
	}
	s.Iterations, s.History = s.Iterations+1, append(s.History, estimate)
	s.team.Beat()
	if end := max(s.tolerance/s.rows.Spread(), 1e-18); s.bar != nil && estimate > 0 && end < s.History[0] {
		gained := math.Log(estimate/s.History[0]) / math.Log(end/s.History[0])
		s.shown = max(s.shown, min(gained, 1), float64(s.Iterations)/float64(s.limit))
		s.bar.Set(int64(barLength * s.shown))
	}
}

// continues reports whether a round goes on after the iteration just recorded.
func (s *solver) continues() bool {
	return s.estimate > s.goal && !s.canceled && s.Iterations < s.limit
}
