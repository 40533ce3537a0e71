// Package krylov has the conjugate gradient and GMRES methods, and their convergence tests.
// It does no communication: the caller supplies the product and the reductions. Package sparse
// solves with it on many ranks, and predictions count iterations with it in one process.
//
// Whatever uses a [System] or a [Reducer] is collective if that is.
package krylov

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/internal/solver/csr"
)

// A Reducer combines numbers over the ranks that share a system. A result lasts until the next call.
type Reducer interface {
	Sum(terms ...float64) []float64
	Max(terms ...float64) []float64
}

// A Vector is this rank's elements of a work vector.
type Vector struct {
	Data []float64
	ID   int // by which the System that made it finds whatever else it keeps for it
}

// A System is a square operator a, with the ranks and the memory that it works on.
type System interface {
	Reducer
	// Vectors returns n new ones, with arbitrary values.
	Vectors(n int) []*Vector
	// Multiply sets y to a·x, and returns this rank's share of y·x.
	Multiply(y, x *Vector) float64
	// Magnitudes sets y to |a||x|, or to an estimate of that.
	Magnitudes(y, x *Vector)
	// Canceled reports whether to stop. All ranks must get the same answer.
	Canceled() bool
	// Progress is called after each iteration with the fraction of the work that seems done.
	Progress(done float64)
}

// A LocalPreconditioner needs no communication, so CG fuses it with its own loops.
// One of its fields is set, except that a rank with no rows may have neither.
type LocalPreconditioner struct {
	Scale   []float64 // a factor for each row, as in Jacobi's
	Factors *csr.Cholesky
}

// Solve sets z to the preconditioned r.
func (m *LocalPreconditioner) Solve(z, r []float64) {
	if m.Factors != nil {
		m.Factors.Solve(z, r)
	} else {
		floats.MulTo(z, m.Scale, r)
	}
}

// A Problem is a system a·x = b, and how to solve it.
type Problem struct {
	System
	Tolerance     float64
	MaxIterations int
	// Restart is the length of a cycle of GMRES, or 0 for CG.
	Restart int
	// At most one preconditioner is set.
	Local        *LocalPreconditioner
	Precondition func(y, x *Vector)
	// Diagonal returns the diagonal element of a local row. It may be nil.
	Diagonal func(row int) float64
	// RowSizes, unless nil, keeps those of a matrix from one solve to the next. It starts as zero.
	RowSizes *RowSizes
	// ResidualOnly stops when the unweighted residual meets the tolerance, with no other test.
	ResidualOnly bool
}

// A Stop says why a solve ended.
type Stop string

// The reasons.
const (
	Converged           Stop = "converged"
	IterationLimit      Stop = "iteration limit"
	Stagnated           Stop = "stagnated"
	IllConditioned      Stop = "ill-conditioned"
	NotPositiveDefinite Stop = "not positive definite"
	NotFinite           Stop = "not finite"
	Canceled            Stop = "canceled"
)

// A Result tells how a solve went.
type Result struct {
	Stop                    Stop
	Iterations              int
	Residual, BackwardError float64
	// History has the method's estimates of the weighted residual, at the start and after each iteration.
	History []float64
	// Target is the weighted residual that the iterations aimed at before x was checked.
	Target float64

	Uncertainty              float64 // with IllConditioned: the relative error of x
	Underflowed              bool    // with Stagnated: x is too small for float64
	PreconditionerIndefinite bool    // with NotPositiveDefinite: it was not the matrix
}

// A solver is the state of one solve.
type solver struct {
	Problem
	Result
	method         method
	preconditioned bool // by the caller, and not just by equilibration

	x, b       *Vector // scaled by a power of two; or those of the correction, while it is solved for
	reference  *Vector // an earlier x, from which its last changes are measured
	correction correction
	best       bestIterate

	rows             RowSizes
	weights          []float64 // of the rows, if they are uneven
	largestWeight    float64
	normB, weightedB float64 // ‖b‖₂ and ‖weights·b‖₂
	sumOfEntries     float64 // |1ᵀ·a·1| if that determines the constant component of x, or 0
	random           *rand.Rand

	referenceResidual float64 // the weighted residual of the reference
	amplification     float64 // the most that x has changed for each unit of weighted residual
	largestX          float64 // ‖x‖∞ at the last change

	measures measures
	measured bool    // the measures are those of the last residual
	weighted float64 // the last true residual, weighted and relative
	estimate float64 // the method's own of that, or 0 if x has changed since
	goal     float64 // for the estimates of this cycle
	progress float64
}

// Solve improves x, which is finite, and overwrites b, which is too. After NotFinite, x is useless.
func Solve(p Problem, x, b *Vector) Result {
	if Largest(p, b.Data) == 0 {
		clear(x.Data)
		return Result{Stop: Converged, History: []float64{0}}
	}
	s := &solver{Problem: p, x: x, b: b, preconditioned: p.Local != nil || p.Precondition != nil, rows: RowSizes{1, 1}}
	s.Uncertainty = 1 // unless a correction tells better
	if s.isCG() {
		s.method = newCG(s)
	} else {
		s.method = newGMRES(s)
	}
	s.reference, s.random = s.Vectors(1)[0], rand.New(rand.NewPCG(1, 2))
	if !s.ResidualOnly {
		s.weighRows()
	}
	scale := s.normalise()
	s.sumEntries()
	if s.ResidualOnly {
		s.reduce(s.Tolerance)
	} else {
		s.setStop(s.converge())
	}

	if largest := Largest(s, x.Data) / scale; !finite(s.measures.weighted) || !finite(largest) {
		s.Stop = NotFinite
	} else if largest < nearUnderflow && s.Stop != NotFinite {
		s.measureUnderflow(scale)
	}
	floats.Scale(1/scale, x.Data)
	s.Residual, s.BackwardError = s.measures.residual, s.measures.backward
	s.Target = s.target(s.Tolerance / s.rows.spread())
	return s.Result
}

func (s *solver) isCG() bool { return s.Restart == 0 }

// weighRows finds the sizes of the rows and, if they are uneven, gives each its weight.
func (s *solver) weighRows() {
	if known := s.RowSizes; known != nil && known.Largest > 0 && !known.Uneven() {
		s.rows = *known
		return
	}
	sizes := s.reference
	s.Magnitudes(sizes, fillWithOnes(s.method.scratch()))
	s.rows = RangeOf(s, sizes.Data)
	if s.RowSizes != nil {
		*s.RowSizes = s.rows
	}
	if !s.rows.Uneven() {
		return
	}
	s.weights = s.Vectors(1)[0].Data
	copy(s.weights, sizes.Data)
	s.rows.Invert(s.weights)
	if !s.preconditioned {
		s.equilibrate()
	}
}

// equilibrate scales the rows in place of a preconditioner. Without that, no Krylov method
// resolves the small ones.
func (s *solver) equilibrate() {
	s.Local = &LocalPreconditioner{Scale: slices.Clone(s.weights)}
	if s.Diagonal == nil || !s.isCG() {
		return
	}
	for i := range s.Local.Scale { // the diagonal undoes a scaling of the columns too
		if inverse := 1 / s.Diagonal(i); inverse > 0 && finite(inverse) {
			s.Local.Scale[i] = inverse
		}
	}
}

// normalise scales x and b by a power of two, which it returns, so that inner products
// neither overflow nor vanish. It scales any weights likewise.
func (s *solver) normalise() (scale float64) {
	b, exponent := s.b.Data, math.Inf(-1)
	if s.rows.Uneven() {
		// The products are then like that of b with weights·b.
		for i, value := range b {
			exponent = max(exponent, math.Logb(value)+math.Logb(s.weights[i])/2)
		}
		exponent = s.Max(exponent)[0]
	} else {
		exponent = math.Logb(Largest(s, b))
	}
	scale = math.Ldexp(1, -int(max(min(exponent, 1000), -1000)))
	floats.Scale(scale, b)
	floats.Scale(scale, s.x.Data)
	s.normB = s.norm(b, nil)
	s.weightedB = s.normB
	if s.rows.Uneven() {
		length := s.norm(b, s.weights)
		floats.Scale(1/length, s.weights)
		s.weightedB, s.largestWeight = 1, 1/s.rows.Smallest/length
	}
	return scale
}

// sumEntries looks at a·1. Row sums of one sign, as from Dirichlet or Robin conditions, determine
// the constant component of x. Sums that are only rounding leave it free.
func (s *solver) sumEntries() {
	const rounding, oneSign = 1e-14, 0.9
	s.Multiply(s.reference, fillWithOnes(s.method.scratch()))
	sums := s.reference.Data
	largest := Largest(s, sums)
	totals := s.Sum(floats.Sum(sums), floats.Norm(sums, 1))
	if net := math.Abs(totals[0]); largest > rounding*s.rows.Largest && net > oneSign*totals[1] {
		s.sumOfEntries = net
	}
}

// setStop turns the reason why the last cycles stopped into that of the solve.
func (s *solver) setStop(v verdict) {
	switch {
	case s.Stop == Canceled:
	case v == accepted && s.Stop == IterationLimit: // a check that was cut short shows nothing
	case v == accepted:
		s.Stop = Converged
	case v == uncertain:
		s.Stop = IllConditioned
	case s.Stop == Converged:
		s.Stop = Stagnated
	}
}

// If the largest element of x is below this, the last bits of others may be subnormal.
const nearUnderflow = 0x1p-969

// measureUnderflow measures x without the last bits, which it loses when it is scaled back.
func (s *solver) measureUnderflow(scale float64) {
	allowed := max(s.Tolerance, 2*s.measures.weighted)
	floats.Scale(1/scale, s.x.Data)
	floats.Scale(scale, s.x.Data)
	s.findResidual()
	s.measure()
	if s.Stop == Converged && !(s.weighted <= allowed) {
		s.Stop, s.Underflowed = Stagnated, true
	}
}

func (s *solver) precondition(y, x *Vector) {
	switch {
	case s.Local != nil:
		s.Local.Solve(y.Data, x.Data)
	case s.Precondition != nil:
		s.Precondition(y, x)
	default:
		copy(y.Data, x.Data)
	}
}

func fillWithOnes(v *Vector) *Vector {
	for i := range v.Data {
		v.Data[i] = 1
	}
	return v
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
