package sparse

import (
	"context"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/mpi"
)

// A reducer combines a few numbers over the ranks. Its methods are collective, and a result
// lasts until the next call.
type reducer struct {
	comm     *mpi.Comm
	ctx      context.Context
	canceled bool
	terms    []float64
}

// Max returns the largest of each term.
func (r *reducer) Max(terms ...float64) []float64 {
	r.terms = append(r.terms[:0], terms...)
	collective.Check(mpi.Allreduce(r.comm, r.terms, mpi.Max))
	return r.terms
}

// Sum adds up each term. The ranks learn by the same message whether any has been canceled.
func (r *reducer) Sum(terms ...float64) []float64 {
	r.terms = append(append(r.terms[:0], terms...), 0)
	if r.ctx.Err() != nil {
		r.terms[len(terms)] = 1
	}
	collective.Check(mpi.Allreduce(r.comm, r.terms, mpi.Sum))
	r.canceled = r.terms[len(terms)] > 0
	return r.terms[:len(terms)]
}
