package lapack

import (
	"cmp"
	"math"
	"math/cmplx"

	"github.com/trine-hpc/trine/runtime"
)

// This file bounds the errors of a system's solutions. To first order, rounding of relative
// size u in the elements of a changes x by at most u·|a⁻¹|·|a|·|x| (Skeel). No scaling of the
// rows changes that bound.

// rounding returns a bound on what rounding does to the product of the matrix and a vector
// of the magnitudes z, in units of the roundoff.
func (s *system[T]) rounding(j *job[T], form letters, z []float64) []float64 {
	if s.matrix != nil {
		return j.absProduct(s.matrix, everything, form, z)
	}
	// The first bound suits a full matrix, and the second a sparse or graded one.
	largest := largestOf(z)
	bound := mapped(s.survey.sizesFor(form), func(_ int, x float64) float64 { return x * largest * s.growth })
	if s.throughFactors != nil {
		for i, x := range s.throughFactors(j, form, z) {
			bound[i] = min(bound[i], x)
		}
	}
	return bound
}

// bound estimates the largest element of units·|a⁻¹|·misfit, for a misfit in units of the roundoff.
func (s *system[T]) bound(j *job[T], form letters, units, misfit []float64) float64 {
	return roundoff[T]() * s.asymmetry * s.inverse(j).in(form).weighted(units, misfit).infinityNorm(s.order())
}

// anyBound bounds the relative error for all right-hand sides. For most matrices it takes one solve.
func (s *system[T]) anyBound(j *job[T], form letters) float64 {
	bound, known := s.bounds[form == "N"]
	if known || s.order() == 0 {
		return bound
	}
	if !s.needed {
		y := s.inverse(j).in(form).weighted(ones(s.order()), s.survey.sizesFor(form))("N", complexProbe(s.order()))
		bound = s.roughBound(largestOf(magnitudesOf(y)))
	}
	if s.needed || !(bound < farFromNoDigit) {
		_, unknowns := s.sides(form)
		bound = s.bound(j, form, unknowns, s.rounding(j, form, reciprocals(unknowns)))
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
func (s *system[T]) probeBound(j *job[T]) float64 {
	if n := s.order(); s.probed == nil {
		y := magnitudesOf(s.inverse(j)("N", complexProbe(2*n)))
		largest, bound := largestOf(y), math.Inf(1)
		if isFinite(largest) {
			z := mapped(y[:n], func(i int, x float64) float64 { return max(x, y[n+i]) / largest })
			bound = s.bound(j, "N", ones(n), s.rounding(j, "N", z))
		}
		s.probed = &bound
	}
	return *s.probed
}

// requireRegular refuses a matrix that is singular to working precision.
func (s *system[T]) requireRegular(j *job[T], form letters, cause fault) {
	if (j.has(errorBound) || !j.has(illConditioned)) && !(s.anyBound(j, form) < noDigit) {
		j.requireDigit(s.probeBound(j), cmp.Or(s.growthFault(), cause))
	}
}

// stable reports whether the factors are near enough to the matrix for refinement, or any estimate, to work.
func (s *system[T]) stable() bool {
	return s.growth == 1 || s.growth*roundoff[T]()*float64(s.order()) < noDigit
}

func (s *system[T]) requireStable(j *job[T]) {
	if !s.stable() {
		j.requireDigit(s.growth*roundoff[T]()*float64(s.order()), unstableFault)
	}
}

// growthFault is the cause of a large bound, if that includes growth.
func (s *system[T]) growthFault() fault {
	if s.matrix == nil && s.growth > evenSpread {
		return unstableFault
	}
	return ""
}

// units returns the factors that turn the unknowns into the user's.
func (s *system[T]) units(form letters) []float64 {
	_, unknowns := s.sides(form)
	if s.counted == nil {
		return unknowns
	}
	return mapped(unknowns, func(i int, x float64) float64 { return x * s.counted[i] })
}

// envelope scales each solution so that its largest element is 1 in the user's units, and
// returns the largest magnitude that each unknown then has, and the factors. One bound for
// the envelope serves all the solutions, which lie along the given axis.
func (s *system[T]) envelope(j *job[T], form letters, x *runtime.Array[T], axis int) (z, factors []float64) {
	factors = reciprocals(j.maxima(x, axis, s.units(form)))
	return j.maxima(x, 1-axis, factors), factors
}

// judge refuses solutions that may have no correct digit. They lie along an axis of x.
func (s *system[T]) judge(j *job[T], form letters, x *runtime.Array[T], axis int, misfit []float64) {
	if !j.has(errorBound) && (j.has(illConditioned) || misfit == nil && s.counted == nil && s.anyBound(j, form) < noDigit) {
		return
	}
	if misfit == nil {
		z, _ := s.envelope(j, form, j.readable(x), axis)
		misfit = s.rounding(j, form, z)
	}
	bound := s.bound(j, form, s.units(form), misfit)
	if s.probed != nil && !(*s.probed < noDigit) { // which the user has accepted
		bound = max(bound, *s.probed)
	}
	j.conclude(bound, cmp.Or(s.growthFault(), sensitiveFault))
}

// complexProbe is [probe] for an [operator].
func complexProbe(n int) (values []complex128) {
	for _, x := range probe(n) {
		values = append(values, complex(x, 0))
	}
	return values
}

func magnitudesOf(values []complex128) (magnitudes []float64) {
	for _, z := range values {
		magnitudes = append(magnitudes, cmplx.Abs(z))
	}
	return magnitudes
}
