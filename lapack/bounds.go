package lapack

import (
	"cmp"
	"fmt"
	"math"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/runtime"
)

// This file bounds the errors of a system's solutions. To first order, rounding of relative
// size u in the elements of a changes x by at most u·|a⁻¹|·|a|·|x| (Skeel). No scaling of the
// rows changes that bound.

// rounding returns a bound on what rounding does to the product of the matrix and a vector
// of the magnitudes z, in units of the roundoff.
func (s *system[T]) rounding(o *operation[T], form letters, z []float64) []float64 {
	if s.matrix != nil {
		return o.absProduct(s.matrix, everything, form, z)
	}
	// The first bound suits a full matrix, and the second a sparse or graded one.
	largest := largestOf(z)
	bound := mapped(s.sums.equationNorms(form), func(_ int, x float64) float64 { return x * largest * s.growth })
	if s.throughFactors != nil {
		for i, x := range s.throughFactors(o, form, z) {
			bound[i] = min(bound[i], x)
		}
	}
	return bound
}

// bound estimates the largest element of units·|a⁻¹|·perturbation, for a perturbation in units of the roundoff.
func (s *system[T]) bound(o *operation[T], form letters, units, perturbation []float64) float64 {
	return roundoff[T]() * s.asymmetry * s.inverse(o).in(form).weighted(units, perturbation).infinityNorm(s.order())
}

// worstCaseBound bounds the relative error for all right-hand sides. For most matrices it takes one solve.
func (s *system[T]) worstCaseBound(o *operation[T], form letters) float64 {
	bound, known := s.bounds[form == "N"]
	if known || s.order() == 0 {
		return bound
	}
	if !s.needed {
		y := s.inverse(o).in(form).weighted(ones(s.order()), s.sums.equationNorms(form))("N", complexProbe(s.order()))
		bound = s.roughBound(largestOf(magnitudesOf(y)))
	}
	if s.needed || !(bound < farFromNoDigit) {
		_, unknowns := s.factorsFor(form)
		bound = s.bound(o, form, unknowns, s.rounding(o, form, reciprocals(unknowns)))
	}
	s.bounds[form == "N"] = bound
	return bound
}

// roughBound takes the largest element of the solution for the equations' sizes with random
// signs. A sum of n such terms is about √n times less than that of their magnitudes.
func (s *system[T]) roughBound(largest float64) float64 {
	return roundoff[T]() * s.growth * s.asymmetry * math.Sqrt(float64(s.order())) * largest
}

// probeBound bounds the relative error for a random right-hand side of the scaled matrix.
// It is large if the matrix is singular to working precision, even where the user's own
// right-hand side or units would hide that.
func (s *system[T]) probeBound(o *operation[T]) float64 {
	if n := s.order(); s.probed == nil {
		y := magnitudesOf(s.inverse(o)("N", complexProbe(2*n)))
		largest, bound := largestOf(y), math.Inf(1)
		if isFinite(largest) {
			z := mapped(y[:n], func(i int, x float64) float64 { return max(x, y[n+i]) / largest })
			bound = s.bound(o, "N", ones(n), s.rounding(o, "N", z))
		}
		s.probed = &bound
	}
	return *s.probed
}

// requireNonsingular refuses a matrix that is singular to working precision.
func (s *system[T]) requireNonsingular(o *operation[T], form letters, cause diagnosis) {
	if o.needsBound() && !(s.worstCaseBound(o, form) < noDigit) {
		o.requireDigit(s.probeBound(o), cmp.Or(s.growthDiagnosis(), cause))
	}
}

// stable reports whether the factors are near enough to the matrix for refinement, or any estimate, to work.
func (s *system[T]) stable() bool {
	return s.growth == 1 || s.growth*roundoff[T]()*float64(s.order()) < noDigit
}

func (s *system[T]) requireStable(o *operation[T]) {
	if !s.stable() {
		o.requireDigit(s.growth*roundoff[T]()*float64(s.order()), unstableFactors)
	}
}

// growthDiagnosis is the cause of a large bound, if that includes growth.
func (s *system[T]) growthDiagnosis() diagnosis {
	if s.matrix == nil && s.growth > evenSpread {
		return unstableFactors
	}
	return ""
}

// units returns the factors that turn the unknowns into the user's.
func (s *system[T]) units(form letters) []float64 {
	_, unknowns := s.factorsFor(form)
	if s.counted == nil {
		return unknowns
	}
	return mapped(unknowns, func(i int, x float64) float64 { return x * s.counted[i] })
}

// envelope scales each solution so that its largest element is 1 in the user's units, and
// returns the largest magnitude that each unknown then has, and the factors. One bound for
// the envelope serves all the solutions, which lie along the given axis.
func (s *system[T]) envelope(o *operation[T], form letters, x *runtime.Array[T], axis int) (z, factors []float64) {
	factors = reciprocals(o.maxima(x, axis, s.units(form)))
	return o.maxima(x, 1-axis, factors), factors
}

// checkAccuracy refuses solutions that may have no correct digit. They lie along an axis of x.
func (s *system[T]) checkAccuracy(o *operation[T], form letters, x *runtime.Array[T], axis int, perturbation []float64) {
	if !o.needsBound() {
		return
	}
	if !o.Has(errorBound) && perturbation == nil && s.counted == nil && s.worstCaseBound(o, form) < noDigit {
		return // any solution is accurate enough
	}
	if perturbation == nil {
		z, _ := s.envelope(o, form, o.readable(x), axis)
		perturbation = s.rounding(o, form, z)
	}
	bound := s.bound(o, form, s.units(form), perturbation)
	if s.probed != nil && !(*s.probed < noDigit) { // which the user has accepted
		bound = max(bound, *s.probed)
	}
	o.reportBound(bound, cmp.Or(s.growthDiagnosis(), sensitiveSystem))
}

// complexProbe is [probe] for an [operator].
func complexProbe(n int) []complex128 {
	return mapped(probe(n), func(_ int, x float64) complex128 { return complex(x, 0) })
}

// An IllConditionedError says that rounding may have left no correct digit in a result.
// The option [AcceptIllConditioned] gives the result all the same.
type IllConditionedError struct {
	// Bound is the estimated error of the result, relative to its size.
	Bound float64
	// Cause says what is wrong with the problem, and what would mend it.
	Cause string
}

// Error gives the cause and the remedies.
func (e *IllConditionedError) Error() string {
	return fmt.Sprintf("no digit of the result can be trusted (its relative error may be %.2g): %s; or pass AcceptIllConditioned to get it anyway", e.Bound, e.Cause)
}

// A diagnosis is the Cause of an [IllConditionedError], in words that suit the command too.
type diagnosis string

const (
	singularMatrix   diagnosis = "the matrix is singular to working precision, even with its rows and columns scaled; remove or mend the dependent equations"
	sensitiveSystem  diagnosis = "the system is so ill-conditioned that rounding its elements changes the solution entirely; restate it in better chosen unknowns or units"
	unstableFactors  diagnosis = "elimination made the elements grow so much that the factors are far from the matrix; use FactorQR, or solve without InPlace"
	dependentColumns diagnosis = "the columns are too nearly dependent, or the rows or columns too unlike in size, for this fit; use fewer unknowns, a better basis or milder weights"
	singularMetric   diagnosis = "the metric is singular to working precision; remove its dependent rows and columns or, if the other matrix is definite, swap the two and take reciprocals"
)

// needsBound reports whether the user asked for an error bound, or a result may be refused for it.
func (o *operation[T]) needsBound() bool { return o.Has(errorBound) || !o.Has(illConditioned) }

// requireDigit stops if a bound on the relative error is too large, unless the user accepts that.
func (o *operation[T]) requireDigit(bound float64, cause diagnosis) {
	if !(bound < noDigit) && !o.Has(illConditioned) {
		collective.Check(&IllConditionedError{infiniteIfNaN(bound), string(cause)})
	}
}

// reportBound is requireDigit for the bound on the solution itself, which the user may have asked for.
func (o *operation[T]) reportBound(bound float64, cause diagnosis) {
	o.requireDigit(bound, cause)
	if o.bound != nil {
		*o.bound = infiniteIfNaN(bound)
	}
}
