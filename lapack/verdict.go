package lapack

import (
	"fmt"
	"math"

	"github.com/trine-hpc/trine/internal/core/collective"
)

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

// A fault is the cause of an [IllConditionedError], in words that suit the command too.
type fault string

const (
	singularFault  fault = "the matrix is singular to working precision, even with its rows and columns scaled; remove or mend the dependent equations"
	sensitiveFault fault = "the system is so ill-conditioned that rounding its elements changes the solution entirely; restate it in better chosen unknowns or units"
	unstableFault  fault = "elimination made the elements grow so much that the factors are far from the matrix; use FactorQR, or solve without InPlace"
	fitFault       fault = "the columns are too nearly dependent, or the rows or columns too unlike in size, for this fit; use fewer unknowns, a better basis or milder weights"
	metricFault    fault = "the metric is singular to working precision; remove its dependent rows and columns or, if the other matrix is definite, swap the two and take reciprocals"
)

// requireDigit stops if a bound on the relative error is too large, unless the user accepts that.
func (j *job[T]) requireDigit(bound float64, cause fault) {
	if math.IsNaN(bound) {
		bound = math.Inf(1)
	}
	if bound >= noDigit && !j.has(illConditioned) {
		collective.Check(&IllConditionedError{bound, string(cause)})
	}
}

// conclude is requireDigit for the bound on the solution itself, which the user may have asked for.
func (j *job[T]) conclude(bound float64, cause fault) {
	if math.IsNaN(bound) {
		bound = math.Inf(1)
	}
	if j.requireDigit(bound, cause); j.bound != nil {
		*j.bound = bound
	}
}
