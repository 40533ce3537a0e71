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
	if math.IsNaN(bound) {
		bound = math.Inf(1)
	}
	if bound >= noDigit && !o.Has(illConditioned) {
		collective.Check(&IllConditionedError{bound, string(cause)})
	}
}

// reportBound is requireDigit for the bound on the solution itself, which the user may have asked for.
func (o *operation[T]) reportBound(bound float64, cause diagnosis) {
	if math.IsNaN(bound) {
		bound = math.Inf(1)
	}
	o.requireDigit(bound, cause)
	if o.bound != nil {
		*o.bound = bound
	}
}
