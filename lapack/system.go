package lapack

import (
	"cmp"
	"math"
	"math/cmplx"

	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// A divider overwrites x, which is on the job's grid, with the solution for those
// right-hand sides. Collective.
type divider[T Float] func(j *job[T], form letters, x *runtime.Array[T])

// A system is a square matrix that has been scaled and factored. It solves, refines and
// judges the solutions, in the same way for every kind of factors.
//
// To first order, rounding of relative size u in the elements of a changes x by at most
// u·|a⁻¹|·|a|·|x| (Skeel). No scaling of the rows changes that bound. All but the scaling
// itself refers to the scaled matrix, and all methods are collective.
type system[T Float] struct {
	scaling
	survey survey
	divide divider[T]
	// throughFactors returns the like of |l|·|u|·z, which bounds |a|·z and what factoring
	// added to its rounding. It may be nil.
	throughFactors func(j *job[T], form letters, z []float64) []float64
	growth         float64           // of the elements in factoring, beyond the usual; at least 1
	asymmetry      float64           // of the triangle that was ignored, in roundoffs; at least 1
	matrix         *runtime.Array[T] // a copy to refine with, or nil
	counted        []float64         // 1 for each unknown that the user gets and 0 for the others, or nil for all
	bounds         map[bool]float64  // anyBound's results, by whether the form is N
	probed         *float64          // probeBound's
}

const (
	// noDigit is the bound on the relative error from which a result is refused.
	noDigit = 0.25
	// farFromNoDigit is a bound that is safe though it rests on one random vector, which
	// falls short by a factor of k about once in k times.
	farFromNoDigit  = 1e-7
	mostRefinements = 10
)

func newSystem[T Float](scaled scaling, s survey, divide divider[T]) *system[T] {
	return &system[T]{scaling: scaled, survey: s, divide: divide, growth: 1, asymmetry: 1, bounds: map[bool]float64{}}
}

func (s *system[T]) order() int { return len(s.rows) }

func (s *system[T]) inverse(j *job[T]) operator {
	return j.inverse(s.order(), largestOf(s.survey.sizes), s.divide)
}

// cond estimates the condition number of the matrix as it was given, which had that 1-norm.
func (s *system[T]) cond(j *job[T], norm float64) float64 {
	s.requireStable(j)
	return s.inverse(j).weighted(s.columns, s.rows).condition(s.order(), norm)
}

// keepMatrix copies the user's matrix if solutions may need refining, and InPlace has spared it.
func (s *system[T]) keepMatrix(j *job[T], a *runtime.Array[T]) {
	if !j.has(inPlace) && (s.needed || s.growth > 1 || !(s.anyBound(j, j.formA) < 10*math.Sqrt(roundoff[T]()))) {
		s.copyMatrix(j, a)
	}
}

func (s *system[T]) copyMatrix(j *job[T], a *runtime.Array[T]) {
	if s.matrix = j.copyOf(a); s.needed {
		rescale(s.matrix, s.rows, s.columns)
	}
	clear(s.bounds)
}

// scaledCondition estimates the condition number of the scaled matrix.
func (s *system[T]) scaledCondition(j *job[T]) float64 {
	return s.inverse(j).condition(s.order(), largestOf(s.survey.sizes))
}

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
		// A sum of n terms with random signs is about √n times less than that of their magnitudes.
		y := s.inverse(j).in(form).weighted(ones(s.order()), s.survey.sizesFor(form))("N", complexProbe(s.order()))
		bound = roundoff[T]() * s.growth * s.asymmetry * math.Sqrt(float64(s.order())) * largestOf(magnitudesOf(y))
	}
	if s.needed || !(bound < farFromNoDigit) {
		_, unknowns := s.sides(form)
		bound = s.bound(j, form, unknowns, s.rounding(j, form, reciprocals(unknowns)))
	}
	s.bounds[form == "N"] = bound
	return bound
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

// solve checks b, and returns the solution.
func (s *system[T]) solve(j *job[T], form letters, b *runtime.Array[T]) *runtime.Array[T] {
	requireFinite(b, badSides)
	return j.deliver(s.solveIn(j, form, j.working(b)), b)
}

// solveIn overwrites right-hand sides on the job's grid.
func (s *system[T]) solveIn(j *job[T], form letters, x *runtime.Array[T]) *runtime.Array[T] {
	s.requireStable(j)
	equations, unknowns := s.sides(form)
	if s.needed {
		rescale(x, equations, nil)
	}
	var b *runtime.Array[T]
	if s.matrix != nil {
		b = j.copyOf(x)
	}
	s.divide(j, form, x)
	requireFinite(x, badSolution)
	var misfit []float64
	if b != nil {
		misfit = s.refine(j, form, x, b)
	}
	if s.counted == nil {
		s.requireRegular(j, form, singularFault)
	}
	if s.judge(j, form, x, 0, misfit); s.needed {
		rescale(x, unknowns, nil)
		requireFinite(x, badSolution)
	}
	return x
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

// refine improves x until its residual is only rounding, or stops falling. In that case it
// returns the residual and the rounding together, as [system.bound] takes them.
func (s *system[T]) refine(j *job[T], form letters, x, b *runtime.Array[T]) (misfit []float64) {
	r, u := j.array(false, b.Shape()), roundoff[T]()
	before := math.Inf(1)
	for step := 0; ; step++ {
		check(global.Copy(r, b))
		j.multiply(form, "N", r, -1, s.matrix, x, 1)
		z, factors := s.envelope(j, form, x, 0)
		residual, rounding := j.maxima(r, 1, factors), s.rounding(j, form, z)
		backward := largestOf(mapped(residual, func(i int, x float64) float64 { return x / max(rounding[i], math.SmallestNonzeroFloat64) }))
		if backward <= 2*u {
			return nil
		}
		// An equation whose terms should all vanish keeps a backward error of 1 while the others improve.
		if step == mostRefinements || !isFinite(backward) || step >= 2 && backward > before/2 {
			return mapped(rounding, func(i int, x float64) float64 { return x + residual[i]/u })
		}
		before = backward
		s.divide(j, form, r)
		addMultiple(x, 1, r)
	}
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

// invert returns the inverse of the user's matrix. It calls direct, for that of the scaled
// one, unless the result needs refining or a bound of its own.
func (s *system[T]) invert(j *job[T], direct func() *runtime.Array[T]) *runtime.Array[T] {
	// Solving for its rows makes x·a - 1 small, as ScaLAPACK's inverse does.
	bySolving := func() *runtime.Array[T] { return j.adjointOf(s.solveIn(j, "C", j.identity(s.order()))) }
	if s.matrix != nil {
		return bySolving()
	}
	// All that needs the factors comes first, as direct may overwrite them.
	s.requireStable(j)
	s.requireRegular(j, "N", singularFault)
	if !j.has(illConditioned) && !(s.anyBound(j, "N") < noDigit) {
		return bySolving()
	}
	x := direct()
	if s.needed {
		rescale(x, s.columns, s.rows)
	}
	requireFinite(x, badSolution)
	return x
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
