package lapack

import (
	"math"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// A substitution solves with some factors: it overwrites the right-hand sides x, which are on
// the operation's grid, with the solutions. Collective.
type substitution[T Float] func(o *operation[T], form letters, x *runtime.Array[T])

// A system is a square matrix that has been scaled and factored. It solves, refines and
// bounds the errors, in the same way for every kind of factors.
//
// All but the scaling itself refers to the scaled matrix, and methods with an operation are collective.
type system[T Float] struct {
	scaling
	sums       matrixSums
	substitute substitution[T]
	// throughFactors returns |l|·|u|·z or its like, which bounds |a|·z and what factoring
	// added to its rounding. It may be nil.
	throughFactors func(o *operation[T], form letters, z []float64) []float64
	growth         float64           // of the elements in factoring, beyond the usual; at least 1
	asymmetry      float64           // of the triangle that was ignored, in roundoffs; at least 1
	matrix         *runtime.Array[T] // a copy to refine with, or nil
	counted        []float64         // 1 for each unknown that the user gets and 0 for the others, or nil for all
	bounds         map[bool]float64  // worstCaseBound's results, by whether the form is N
	probed         *float64          // probeBound's result
}

const (
	// noDigit is the bound on the relative error from which a result is refused.
	noDigit = 0.25
	// farFromNoDigit is a bound that is safe though it rests on one random vector, which
	// falls short by a factor of k about once in k times.
	farFromNoDigit = 1e-7
	maxRefinements = 10
)

func newSystem[T Float](scaled scaling, s matrixSums, substitute substitution[T]) *system[T] {
	return &system[T]{scaling: scaled, sums: s, substitute: substitute, growth: 1, asymmetry: 1, bounds: map[bool]float64{}}
}

func (s *system[T]) order() int { return len(s.rows) }

func (s *system[T]) inverse(o *operation[T]) operator {
	return o.inverse(s.order(), largestOf(s.sums.columnSums), s.substitute)
}

// cond estimates the condition number of the matrix as it was given, which had that 1-norm.
func (s *system[T]) cond(o *operation[T], norm float64) float64 {
	s.requireStable(o)
	return s.inverse(o).weighted(s.columns, s.rows).condition(s.order(), norm)
}

// keepMatrix copies the user's matrix if solutions may need refining, and InPlace has spared it.
func (s *system[T]) keepMatrix(o *operation[T], a *runtime.Array[T]) {
	if !o.Has(inPlace) && (s.needed || s.growth > 1 || !(s.worstCaseBound(o, o.formA) < 10*math.Sqrt(roundoff[T]()))) {
		s.copyMatrix(o, a)
	}
}

func (s *system[T]) copyMatrix(o *operation[T], a *runtime.Array[T]) {
	s.matrix = o.copyOf(a)
	if s.needed {
		rescale(s.matrix, s.rows, s.columns)
	}
	clear(s.bounds)
}

// scaledCondition estimates the condition number of the scaled matrix.
func (s *system[T]) scaledCondition(o *operation[T]) float64 {
	return s.inverse(o).condition(s.order(), largestOf(s.sums.columnSums))
}

// solveIfEasy returns the solution for one right-hand side if it needs neither refining nor a
// closer bound, or else nil. Solving for worstCaseBound's vector along with b reads the factors once.
func (s *system[T]) solveIfEasy(o *operation[T], b *runtime.Array[T]) *runtime.Array[T] {
	n, sides := size(b)
	if n == 0 || sides != 1 || s.needed || s.growth > 1 || o.Has(errorBound) {
		return nil
	}
	requireFinite(b, badRightSide)
	x, both := o.copyOf(b), o.zeros(n, 2)
	values, sizes := o.gatherAll(x), s.sums.equationNorms(o.formA)
	for i, u := range probe(n) {
		values = append(values, fromReal[T](u*sizes[i]))
	}
	setAll(both, values)
	s.substitute(o, o.formA, both)
	values = o.gatherAll(both)
	if !(s.roughBound(largestOf(magnitudesOf(values[n:]))) < farFromNoDigit) {
		return nil
	}
	setAll(x, values[:n])
	requireFinite(x, badSolution)
	return o.resultLike(x, b)
}

// solve checks b, and returns the solution.
func (s *system[T]) solve(o *operation[T], form letters, b *runtime.Array[T]) *runtime.Array[T] {
	requireFinite(b, badRightSide)
	return o.resultLike(s.solveIn(o, form, o.workingCopy(b)), b)
}

// solveIn overwrites right-hand sides on the operation's grid.
func (s *system[T]) solveIn(o *operation[T], form letters, x *runtime.Array[T]) *runtime.Array[T] {
	s.requireStable(o)
	equations, unknowns := s.factorsFor(form)
	if s.needed {
		rescale(x, equations, nil)
	}
	var b *runtime.Array[T]
	if s.matrix != nil {
		b = o.copyOf(x)
	}
	s.substitute(o, form, x)
	requireFinite(x, badSolution)
	var perturbation []float64
	if b != nil {
		perturbation = s.refine(o, form, x, b)
	}
	if s.counted == nil {
		s.requireNonsingular(o, form, singularMatrix)
	}
	s.checkAccuracy(o, form, x, 0, perturbation)
	if s.needed {
		rescale(x, unknowns, nil)
		requireFinite(x, badSolution)
	}
	return x
}

// refine improves x until its residual is only rounding, or stops falling. In that case it
// returns the residual and the rounding together, as [system.bound] takes them.
func (s *system[T]) refine(o *operation[T], form letters, x, b *runtime.Array[T]) (perturbation []float64) {
	r, _ := o.allocate(b.Shape())
	u, before := roundoff[T](), math.Inf(1)
	for step := 0; ; step++ {
		collective.Check(global.Copy(r, b))
		o.multiply(form, "N", r, -1, s.matrix, x, 1)
		z, factors := s.envelope(o, form, x, 0)
		residual, rounding := o.maxima(r, 1, factors), s.rounding(o, form, z)
		backward := largestOf(mapped(residual, func(i int, x float64) float64 { return x / max(rounding[i], math.SmallestNonzeroFloat64) }))
		if backward <= 2*u {
			return nil
		}
		// An equation whose terms should all vanish keeps a backward error of 1 while the others improve.
		if step == maxRefinements || !isFinite(backward) || step >= 2 && backward > before/2 {
			return mapped(rounding, func(i int, x float64) float64 { return x + residual[i]/u })
		}
		before = backward
		s.substitute(o, form, r)
		addMultiple(x, 1, r)
	}
}

// invert returns the inverse of the user's matrix. It calls direct, for that of the scaled
// one, unless the result needs refining or a bound of its own.
func (s *system[T]) invert(o *operation[T], direct func() *runtime.Array[T]) *runtime.Array[T] {
	// Solving for its rows makes x·a - 1 small, as ScaLAPACK's inverse does.
	bySolving := func() *runtime.Array[T] { return o.adjointOf(s.solveIn(o, "C", o.identity(s.order()))) }
	if s.matrix != nil {
		return bySolving()
	}
	// All that needs the factors comes first, as direct may overwrite them.
	s.requireStable(o)
	s.requireNonsingular(o, "N", singularMatrix)
	if !o.Has(illConditioned) && !(s.worstCaseBound(o, "N") < noDigit) {
		return bySolving()
	}
	x := direct()
	if s.needed {
		rescale(x, s.columns, s.rows)
	}
	requireFinite(x, badSolution)
	return x
}
