package sparse

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/internal/csr"
	"github.com/trine-hpc/trine/runtime"
)

// CG solves a·x = b by conjugate gradients, starting from x. The operator and any
// preconditioner must be symmetric and positive definite. It succeeds only if the residual,
// computed afresh, meets the tolerance; see [Result] for the other ends.
//
// The arrays may have any mappings. Unless a is a [Matrix], they may also have several
// axes, and operators get arrays mapped like x, without shadows.
//
// Collective. It stops on all ranks within an iteration of ctx ending on any.
func CG(ctx context.Context, x *runtime.Array[float64], a Operator, b *runtime.Array[float64], options ...Option) (Result, error) {
	return solve(ctx, method{"CG", true, iterateCG}, x, a, b, options)
}

// An iteration makes three passes over the vectors, with two allreduces.
type cg struct {
	*solver
	r *vector // times Jacobi's scale, if that is merged, which saves reading the scale twice
	p *vector
	q *vector // a·p, and then the preconditioner's result
}

func iterateCG(s *solver) {
	v := s.vectors(s.layout, 3)
	c := cg{s, v[0], v[1], v[2]}
	s.advice = "rounding allows no more, so raise the tolerance"
	// The recurrence drifts from the true residual, so each round starts from that.
	for {
		if m := s.merged; m != nil && m.factors == nil {
			m.solve(c.r.data, s.b.data)
		} else {
			copy(c.r.data, s.b.data)
		}
		s.multiply(c.q, s.x)
		rr, rz := c.descend(1)
		if !s.measured(rr, 0.5) {
			return
		}
		clear(c.p.data)
		c.turn(0, 0)
		c.round(rz)
	}
}

func (c cg) round(rz float64) {
	for c.positive(rz, "the preconditioner") {
		pq := c.sum(c.multiply(c.q, c.p))[0]
		if !c.positive(pq, "the matrix") {
			return
		}
		rr, next := c.descend(rz / pq)
		c.turn(rz/pq, next/rz)
		estimate := math.Sqrt(rr) / c.normB
		if c.record(estimate); !c.continues(estimate) {
			return
		}
		rz = next
	}
}

// positive checks a quadratic form of an operator.
func (c cg) positive(form float64, operator string) bool {
	if !finite(form) {
		c.Stop = NotFinite
	} else if form <= 0 {
		if c.merged != nil {
			operator = "the matrix" // its diagonal is to blame, if it is not itself
		}
		c.Stop, c.advice = NotPositiveDefinite, operator
	}
	return c.Stop == ""
}

// descend takes alpha·q from r, and returns r·r and r·z, where z is r preconditioned.
func (c cg) descend(alpha float64) (rr, rz float64) {
	r, q := c.r.data, c.q.data
	switch m := c.merged; {
	case m != nil && m.factors != nil:
		rr, rz = m.factors.Forward(r, q, alpha)
	case m != nil:
		rr, rz = csr.Descend(r, q, m.scale, alpha)
	default:
		if rr, rz = csr.Descend(r, q, nil, alpha); c.preconditioner != nil {
			c.precondition(c.q, c.r)
			rz = floats.Dot(r, q)
		}
	}
	sums := c.sum(rr, rz)
	return sums[0], sums[1]
}

// turn adds alpha·p to x, and sets p to z + beta·p.
func (c cg) turn(alpha, beta float64) {
	x, p := c.x.data, c.p.data
	switch m := c.merged; {
	case m != nil && m.factors != nil:
		m.factors.Backward(x, p, c.q.data, alpha, beta)
	case m == nil && c.preconditioner != nil:
		csr.Turn(x, p, c.q.data, alpha, beta)
	default:
		csr.Turn(x, p, c.r.data, alpha, beta)
	}
}
