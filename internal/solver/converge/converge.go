// Package converge decides when an iterative solve of a·x = b has converged. Package sparse
// follows it to solve, and package workload to count iterations without MPI.
//
// A small residual in norms can hide a wrong x in three ways, and each has its test. Large
// rows swamp small ones, so rows are weighted by the reciprocals of their sizes. An
// ill-conditioned matrix magnifies the residual, so the late changes of x are extrapolated.
// A part that is weakly coupled to the rest hardly shows in any norm, so rows with a large
// componentwise backward error are solved for apart.
package converge

import "math"

// A Solver iterates on one system. Its methods are collective.
type Solver interface {
	// Reduce iterates until the scaled residual reaches [Target], and reports whether it did.
	Reduce(goal float64) (m Measures, reached bool)
	// Correction solves a·d = b - a·x until that residual has fallen to [Choice.Goal], and
	// returns ‖d‖∞/‖x‖∞. It takes the residual of the chosen rows alone.
	Correction(rows Choice) (size float64, reached bool)
	// Correct adds the last correction to x.
	Correct()
}

const (
	// CorrectionGoal is the relative residual that a correction must reach.
	CorrectionGoal = 1e-3

	// These multiples of the tolerance bound the estimated error of x, and the backward error of a row.
	errorFactor, backwardFactor = 100, 1000
	// A matrix that has magnified the residual so much may have worse directions, not yet met.
	steep = 1000
	// Where rounding allows no better, an error is accepted up to the tolerance's, held within these.
	leastAccepted, mostAccepted = 1e-4, 0.1
	// Once the norm is all rounding, a row with this backward error stands out at any tolerance.
	unsolved       = 1e-5
	maxCorrections = 3
)

// A Verdict is how a solve ended.
type Verdict int

// The verdicts.
const (
	Converged      Verdict = iota
	Unfinished             // the solver gave up, and knows why
	IllConditioned         // the residual is all rounding, and x is still uncertain
)

// Target returns the scaled residual at which [Solver.Reduce] stops. Rounding excuses a goal,
// but never the tolerance.
func Target(goal, tolerance, rounding float64) float64 { return max(goal, min(rounding, tolerance)) }

// Solve drives a solver to a tolerance, and estimates ‖error‖∞/‖x‖∞. It is collective if the solver is.
func Solve(s Solver, rows RowSizes, tolerance float64) (v Verdict, estimate float64) {
	c := control{s, rows, tolerance}
	// This goal makes the residual meet the tolerance however the rows are weighted.
	for goal, doubt := tolerance/rows.Spread(), 0.0; ; {
		m, reached := s.Reduce(goal)
		switch {
		case m.Scaled == 0:
			return Converged, 0
		case m.atRounding(reached):
			if m = c.polish(m); !m.atRounding(false) {
				return Unfinished, m.Error
			}
			return c.refine(m)
		case !reached:
			return c.settleFor(m, max(m.Error, doubt))
		case m.Error > c.errorGoal():
			goal = m.Scaled * min(0.1, c.errorGoal()/m.Error/2)
		default:
			size, reached := c.check(m, c.backwardGoal(), m.Error > steep*m.Scaled)
			if reached && size <= c.errorGoal() {
				return Converged, max(size, m.Error)
			}
			goal, doubt = 0, size
		}
	}
}

type control struct {
	Solver
	rows      RowSizes
	tolerance float64
}

func (c control) errorGoal() float64    { return errorFactor * c.tolerance }
func (c control) backwardGoal() float64 { return backwardFactor * max(c.tolerance, epsilon) }
func (c control) accepted() float64     { return min(max(c.errorGoal(), leastAccepted), mostAccepted) }

// check solves for the rows with some backward error, if there are any, and for all rows if
// x is doubted. Where x is rightly near zero, a large backward error gives a small correction.
func (c control) check(m Measures, least float64, doubted bool) (size float64, reached bool) {
	if reached = true; m.Backward > least {
		size, reached = c.Correction(Choice{Backward: least})
	}
	if doubted && reached && size <= min(c.errorGoal(), c.accepted()) {
		return c.Correction(Choice{Perturbed: m.atRounding(false)})
	}
	return size, reached
}

// settleFor judges an x that could be neither improved nor checked further.
func (c control) settleFor(m Measures, estimate float64) (Verdict, float64) {
	if max(m.Residual, m.Scaled) <= c.tolerance && m.Backward <= c.backwardGoal() && max(m.Strict, estimate) <= c.accepted() {
		return Converged, estimate
	}
	return Unfinished, estimate
}

// polish brings the plain residual under the tolerance too, where rounding allows. Large rows
// in which x is tiny, as in a stiff part that is held at zero, do not show in the weighted one.
func (c control) polish(m Measures) Measures {
	for previous := math.Inf(1); c.rows.Uneven() && m.Residual > c.tolerance && m.Attainable < c.tolerance && m.Residual < previous/2; {
		if _, reached := c.Correction(Choice{Share: CorrectionGoal / 10}); !reached {
			break
		}
		c.Correct()
		previous = m.Residual
		m, _ = c.Reduce(0)
	}
	return m
}

// refine judges an x whose residual is all rounding. As in iterative refinement, the size of
// a correction then tells the error.
func (c control) refine(m Measures) (Verdict, float64) {
	met := min(m.Residual, m.Scaled) <= c.tolerance
	if !met && (!c.rows.Uneven() || c.tolerance < epsilon) {
		return Unfinished, m.Error
	}
	goal, previous := min(c.errorGoal(), c.accepted()), math.Inf(1)
	// A singular system has no correction, so none is sought without cause.
	doubted := !(max(m.Residual, m.Scaled) <= c.tolerance) || max(m.Error, m.Strict) > max(goal, leastAccepted/100)
	for corrections := 0; ; corrections++ {
		size, reached := c.check(m, min(c.backwardGoal(), unsolved), doubted)
		stalled := size > previous/2 || corrections == maxCorrections
		switch {
		case !reached && size <= c.accepted():
			return c.settleFor(m, size)
		case reached && (size <= goal || stalled && met && size <= c.accepted()):
			return Converged, size
		case !reached || stalled && size > c.accepted():
			return IllConditioned, size
		case stalled:
			return Unfinished, size
		}
		c.Correct()
		if m, reached = c.Reduce(0); !m.atRounding(reached) {
			return Unfinished, size
		}
		met = min(m.Residual, m.Scaled) <= c.tolerance
		previous, doubted = size, true
	}
}
