package lapack

import (
	"math"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// A divider overwrites x, which is on the job's grid, with the solution for those
// right-hand sides. Collective.
type divider[T Float] func(j *job[T], form letters, x *runtime.Array[T])

// A system is a square matrix that has been scaled and factored. It solves, refines and
// judges the solutions, in the same way for every kind of factors.
//
// All but the scaling itself refers to the scaled matrix, and methods with a job are collective.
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

// solveIfEasy returns the solution for one right-hand side if it needs neither refining nor a
// closer bound, or else nil. Solving for anyBound's vector along with b reads the factors once.
func (s *system[T]) solveIfEasy(j *job[T], b *runtime.Array[T]) *runtime.Array[T] {
	n, sides := size(b)
	if n == 0 || sides != 1 || s.needed || s.growth > 1 || j.has(errorBound) {
		return nil
	}
	requireFinite(b, badSides)
	x, both := j.copyOf(b), j.zeros(n, 2)
	values, sizes := j.whole(x), s.survey.sizesFor(j.formA)
	for i, u := range probe(n) {
		values = append(values, fromReal[T](u*sizes[i]))
	}
	setWhole(both, values)
	s.divide(j, j.formA, both)
	values = j.whole(both)
	largest := 0.0
	for _, y := range values[n:] {
		largest = max(largest, abs(y))
	}
	if !(s.roughBound(largest) < farFromNoDigit) {
		return nil
	}
	setWhole(x, values[:n])
	requireFinite(x, badSolution)
	return j.deliver(x, b)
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

// refine improves x until its residual is only rounding, or stops falling. In that case it
// returns the residual and the rounding together, as [system.bound] takes them.
func (s *system[T]) refine(j *job[T], form letters, x, b *runtime.Array[T]) (misfit []float64) {
	r, u := j.array(false, b.Shape()), roundoff[T]()
	before := math.Inf(1)
	for step := 0; ; step++ {
		collective.Check(global.Copy(r, b))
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
