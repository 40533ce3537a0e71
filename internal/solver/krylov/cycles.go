package krylov

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A method iterates in cycles, between which the solver computes the true residual.
type method interface {
	// scratch returns a vector that is free between cycles, and gets that residual.
	scratch() *Vector
	// cycle improves x for as long as the solver continues. If it resumes the last cycle, whose
	// recurrence is then still accurate, it does not restart from the residual.
	cycle(resume bool)
}

// A correction is the system a·d = r, which tells the error of x.
type correction struct {
	d, r     *Vector
	weighted float64 // the weighted residual that r had before it was scaled to 1
}

// A bestIterate is the best x that met the tolerance. The iterates of a singular system can
// diverge when they are driven further.
type bestIterate struct {
	x        *Vector
	measures measures
	valid    bool
}

// Below this weighted residual, a method's estimate says nothing of the truth and would soon underflow.
const leastEstimate = 1e-18

// reduce iterates until the weighted residual reaches the [solver.target], and reports whether it did.
func (s *solver) reduce(goal float64) (measures, bool) {
	s.iterate(goal)
	if !s.measured {
		s.measure()
	}
	brokeDown := s.Stop != Converged && s.Stop != IterationLimit && s.Stop != Canceled
	if best := s.best; brokeDown && best.valid && !(s.weighted <= best.measures.weighted) {
		copy(s.x.Data, best.x.Data)
		s.measures, s.estimate = best.measures, 0
		s.setReference(s.measures.weighted)
	}
	return s.measures, s.Stop == Converged
}

// A selection picks the rows of a residual for a correction.
type selection struct {
	backward float64 // the least backward error of a row
	fraction float64 // the least that its residual is of the largest
	// perturbed adds random errors like those of rounding. Without them, a row in which
	// rounding has lost the small terms could have no residual at all.
	perturbed bool
}

// findCorrection solves a·d = b - a·x with the residual of the selected rows alone, and returns ‖d‖∞/‖x‖∞.
func (s *solver) findCorrection(rows selection) (size float64, reached bool) {
	if s.correction.d == nil {
		v := s.Vectors(2)
		s.correction = correction{d: v[0], r: v[1]}
	}
	c, x, b := &s.correction, s.x, s.b
	if rows.backward > 0 && s.annihilatesConstants(c.d, c.r) {
		// The residual of only some rows has no solution, and x is near 0 there only by an arbitrary constant.
		return 0, true
	}
	s.findResidual()
	s.findMagnitudes(c.r)
	residual := s.method.scratch().Data
	least := rows.fraction * Largest(s, residual)
	for i, magnitude := range c.r.Data {
		c.r.Data[i] = residual[i]
		if math.Abs(residual[i]) < max(least, rows.backward*magnitude) {
			c.r.Data[i] = 0
		}
		if rows.perturbed {
			c.r.Data[i] += (s.random.Float64() - 0.5) * epsilon / 2 * magnitude
		}
	}
	clear(c.d.Data)
	c.weighted = s.norm(c.r.Data, s.weights) / s.weightedB
	if c.weighted == 0 {
		return 0, true
	}
	for i := range c.r.Data {
		c.r.Data[i] /= c.weighted
	}
	goal := correctionGoal
	if rows.perturbed { // any one direction has only a small share of random errors
		goal = correctionGoal * correctionGoal
	}
	s.x, s.b, s.estimate = c.d, c.r, 0
	s.iterate(goal)
	s.x, s.b, s.estimate = x, b, 0
	return c.weighted * (Largest(s, c.d.Data) / Largest(s, x.Data)), s.weighted <= correctionGoal
}

// annihilatesConstants reports whether every row sums to zero, as under Neumann conditions
// alone. It overwrites two vectors.
func (s *solver) annihilatesConstants(ones, sizes *Vector) bool {
	const rounding = 1e-14
	sums, others := s.method.scratch(), 0.0
	s.Magnitudes(sizes, fillWithOnes(ones))
	s.Multiply(sums, ones)
	for i, sum := range sums.Data {
		if !(math.Abs(sum) <= rounding*sizes.Data[i]) {
			others++
		}
	}
	return s.Sum(others)[0] == 0
}

// applyCorrection adds the last correction to x.
func (s *solver) applyCorrection() {
	floats.AddScaled(s.x.Data, s.correction.weighted, s.correction.d.Data)
	s.best.valid = false
}

func (s *solver) correcting() bool { return s.x == s.correction.d }

// iterate runs cycles until the true weighted residual reaches a goal, or s.Stop tells why not.
func (s *solver) iterate(goal float64) {
	s.Stop = ""
	stagnantAbove := 0.0
	for {
		s.findResidual()
		if s.History == nil {
			s.History = []float64{s.weighted}
			s.setReference(s.weighted)
		}
		target := goal
		if !s.correcting() {
			if s.weighted <= s.Tolerance {
				s.measure()
			}
			target = s.target(goal)
		}
		if s.Stop = s.reasonToStop(target, stagnantAbove); s.Stop != "" {
			return
		}
		if s.measured && (!s.best.valid || s.weighted < s.best.measures.weighted) {
			s.saveBest()
		}
		resume := s.isCG() && s.weighted <= 2*s.estimate
		s.goal = s.nextGoal(target)
		stagnantAbove = s.leastProgress(resume)
		s.method.cycle(resume)
	}
}

// nextGoal returns the goal for the method's own estimates in the next cycle. CG loses nothing
// by pausing, so it pauses to be measured at the tolerance, and then after each factor of 100.
func (s *solver) nextGoal(target float64) float64 {
	goal := max(target, leastEstimate)
	switch {
	case !s.isCG() || s.correcting():
	case s.weighted > s.Tolerance:
		goal = max(goal, s.Tolerance)
	default:
		goal = max(goal, s.weighted/100)
	}
	if s.estimate > 0 && s.estimate <= goal {
		// The estimate was too low. A cycle that gained only the little that is missing would look stagnant.
		goal = min(goal, s.weighted/4)
	}
	return goal
}

// leastProgress returns the weighted residual that the next cycle must reach not to have
// stagnated, or 0 if it cannot be judged.
func (s *solver) leastProgress(resume bool) float64 {
	switch {
	case !s.isCG():
		return s.weighted * (1 - 1e-6)
	case !resume && s.goal <= s.weighted/4:
		return s.weighted / 2
	}
	return 0
}

func (s *solver) saveBest() {
	if s.best.x == nil {
		s.best.x = s.Vectors(1)[0]
	}
	copy(s.best.x.Data, s.x.Data)
	s.best.measures, s.best.valid = s.measures, true
}

// reasonToStop is empty if there is none.
func (s *solver) reasonToStop(target, stagnantAbove float64) Stop {
	switch {
	case s.weighted <= target:
		return Converged
	case s.Stop != "": // the method broke down
		return s.Stop
	case !finite(s.weighted):
		return NotFinite
	case s.Canceled():
		return Canceled
	case s.Iterations >= s.MaxIterations:
		return IterationLimit
	case stagnantAbove > 0 && s.weighted > stagnantAbove:
		return Stagnated
	}
	return ""
}

// needsReference reports whether the latest iterate is the first near enough to the goal to be the reference.
func (s *solver) needsReference() bool {
	const window = 1000
	return !s.correcting() && s.estimate > s.goal && s.estimate <= window*s.goal && s.referenceResidual > window*s.goal
}

// record counts an iteration that ended with an estimate of the weighted residual's norm.
func (s *solver) record(norm float64) {
	s.estimate = norm / s.weightedB
	estimate := s.estimate
	if s.correcting() {
		estimate *= s.correction.weighted
	}
	s.Iterations, s.History = s.Iterations+1, append(s.History, estimate)
	if start, end := s.History[0], max(s.Tolerance/s.rows.spread(), leastEstimate); estimate > 0 && end < start {
		digitsGained := math.Log(estimate/start) / math.Log(end/start)
		s.progress = max(s.progress, min(digitsGained, 1), float64(s.Iterations)/float64(s.MaxIterations))
	}
	s.Progress(s.progress)
}

// continues reports whether a cycle goes on after the iteration just recorded.
func (s *solver) continues() bool {
	return s.estimate > s.goal && !s.Canceled() && s.Iterations < s.MaxIterations
}
