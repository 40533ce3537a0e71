package krylov

import "math"

// This file decides when x is accurate. A small residual norm can hide a wrong x in three ways,
// and each has its test:
//
//   - Large rows swamp small ones, so rows are weighted by the reciprocals of their sizes.
//   - An ill-conditioned matrix magnifies the residual, so the late changes of x are extrapolated.
//   - Weakly coupled unknowns hardly show in any norm, so a correction is solved for from just
//     the rows with a large componentwise backward error.

const (
	// correctionGoal is the relative residual that a correction must reach.
	correctionGoal = 1e-3
	maxCorrections = 3

	// These multiples of the tolerance bound the estimated error of x, and the backward error of a row.
	errorFactor, backwardFactor = 100, 1000
	// A matrix that has magnified the residual so much may have worse directions, not yet met.
	highAmplification = 1000
	// Where rounding allows no better, the error goal is relaxed to lie between these.
	leastAccepted, mostAccepted = 1e-4, 0.1
	// Once the residual norm is all rounding, a row with this backward error is checked at any tolerance.
	unsolvedRow = 1e-5
)

// A verdict is what the tests make of x.
type verdict int

const (
	accepted   verdict = iota
	unfinished         // the iterations gave up, and Stop says why
	uncertain          // the residual is all rounding, and x is still not known
)

func (s *solver) errorGoal() float64     { return errorFactor * s.Tolerance }
func (s *solver) backwardGoal() float64  { return backwardFactor * max(s.Tolerance, epsilon) }
func (s *solver) acceptedError() float64 { return min(max(s.errorGoal(), leastAccepted), mostAccepted) }

// target returns the weighted residual at which [solver.reduce] stops. A goal below the level
// of rounding is relaxed to that level, but never beyond the tolerance.
func (s *solver) target(goal float64) float64 {
	return max(goal, min(s.measures.rounding, s.Tolerance))
}

// converge iterates until x passes the tests or cannot.
func (s *solver) converge() verdict {
	goal := s.Tolerance / s.rows.spread() // which meets the tolerance however the rows are weighted
	lastCorrection := 0.0
	for {
		m, reached := s.reduce(goal)
		switch {
		case m.weighted == 0:
			return accepted
		case m.atRounding() || !reached && m.nearRounding():
			if m = s.reduceUnweighted(m); !m.nearRounding() {
				return unfinished
			}
			return s.refine(m)
		case !reached:
			return s.judgeAsItIs(m, max(m.forward, lastCorrection))
		case m.forward > s.errorGoal():
			goal = m.weighted * min(0.1, s.errorGoal()/m.forward/2)
		default:
			checkAllRows := m.forward > highAmplification*m.weighted
			size, reached := s.estimateError(m, s.backwardGoal(), checkAllRows)
			if reached && size <= s.errorGoal() {
				return accepted
			}
			goal, lastCorrection = 0, size
		}
	}
}

// estimateError returns the size of the correction for the rows with at least some backward error,
// and then, if asked, for all rows. Where x is rightly near zero, a large backward error gives
// a small correction.
func (s *solver) estimateError(m measures, leastBackward float64, checkAllRows bool) (size float64, reached bool) {
	reached = true
	if m.backward > leastBackward {
		size, reached = s.findCorrection(selection{backward: leastBackward})
	}
	if checkAllRows && reached && size <= min(s.errorGoal(), s.acceptedError()) {
		return s.findCorrection(selection{perturbed: m.nearRounding()})
	}
	return size, reached
}

// judgeAsItIs judges an x that could be neither improved nor checked further, given an estimate of ‖error‖∞/‖x‖∞.
func (s *solver) judgeAsItIs(m measures, estimate float64) verdict {
	if max(m.residual, m.weighted) <= s.Tolerance && m.backward <= s.backwardGoal() && max(m.worstWeighted, estimate) <= s.acceptedError() {
		return accepted
	}
	return unfinished
}

// reduceUnweighted brings the unweighted residual under the tolerance too, where rounding allows.
// Large rows in which x is tiny, as under a penalty that fixes it at zero, do not show in the weighted one.
func (s *solver) reduceUnweighted(m measures) measures {
	previous := math.Inf(1)
	for s.rows.Uneven() && m.residual > s.Tolerance && m.attainable < s.Tolerance && m.residual < previous/2 {
		if _, reached := s.findCorrection(selection{fraction: correctionGoal / 10}); !reached {
			break
		}
		s.applyCorrection()
		previous = m.residual
		m, _ = s.reduce(0)
	}
	return m
}

// refine judges an x whose residual is all rounding. As in iterative refinement, the size of
// a correction then tells the error.
func (s *solver) refine(m measures) verdict {
	met := min(m.residual, m.weighted) <= s.Tolerance
	if !met && (!s.rows.Uneven() || s.Tolerance < epsilon) {
		return unfinished
	}
	goal, previous := min(s.errorGoal(), s.acceptedError()), math.Inf(1)
	// A singular system has no correction, so none is sought without cause.
	checkAllRows := !(max(m.residual, m.weighted) <= s.Tolerance) || max(m.forward, m.worstWeighted) > max(goal, leastAccepted/100)
	for corrections := 0; ; corrections++ {
		size, reached := s.estimateError(m, min(s.backwardGoal(), unsolvedRow), checkAllRows)
		stalled := size > previous/2 || corrections == maxCorrections
		switch {
		case !reached && size <= s.acceptedError():
			return s.judgeAsItIs(m, size)
		case reached && (size <= goal || stalled && met && size <= s.acceptedError()):
			return accepted
		case !reached || stalled && size > s.acceptedError():
			s.Uncertainty = min(size, 1)
			return uncertain
		case stalled:
			return unfinished
		}
		s.applyCorrection()
		m, reached = s.reduce(0)
		if !m.atRounding() && (reached || !m.nearRounding()) {
			return unfinished
		}
		met = min(m.residual, m.weighted) <= s.Tolerance
		previous, checkAllRows = size, true
	}
}
