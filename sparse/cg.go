package sparse

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/internal/solver/csr"
	"github.com/trine-hpc/trine/runtime"
)

// CG solves a·x = b by conjugate gradients, starting from x. The operator and any
// preconditioner must be symmetric and positive definite. It succeeds only if x, checked
// afresh, meets the [Tolerance]; see [Result] for the other ends.
//
// The arrays may have any mappings. Unless a is a [Matrix], they may also have several
// axes, and operators get arrays mapped like x, without shadows.
//
// Collective. It stops on all ranks within an iteration of ctx ending on any.
func CG(ctx context.Context, x *runtime.Array[float64], a Operator, b *runtime.Array[float64], options ...Option) (Result, error) {
	return solve(ctx, kind{name: "CG", symmetricOnly: true, resumes: true, start: startCG}, x, a, b, options)
}

// An iteration makes three passes over the vectors, with two allreduces.
type cg struct {
	*solver
	r  *vector // times Jacobi's scale, if that is merged, which saves reading the scale twice
	p  *vector
	q  *vector // a·p, and then the preconditioner's result
	rz float64
}

func startCG(s *solver) method {
	v := s.vectors(s.layout, 3)
	s.advice = "rounding allows no more, so raise the tolerance"
	return &cg{solver: s, r: v[0], p: v[1], q: v[2]}
}

func (c *cg) scratch() *vector { return c.q }

func (c *cg) round(resume bool) {
	if !resume {
		clear(c.r.data)
		_, c.rz = c.descend(-1)
		clear(c.p.data)
		c.turn(0, 0)
	}
	for c.positive(c.rz, "the preconditioner") {
		pq := c.Sum(c.multiply(c.q, c.p))[0]
		if pq <= 0 && c.lostToRounding(pq) {
			c.Stop = IllConditioned
			return
		} else if !c.positive(pq, "the matrix") {
			return
		}
		rr, next := c.descend(c.rz / pq)
		c.turn(c.rz/pq, next/c.rz)
		c.rz = next
		if c.record(math.Sqrt(rr)); !c.continues() {
			return
		}
		if c.wantsMark() {
			c.markX(c.estimate)
		}
	}
}

// lostToRounding reports whether p·a·p, which is not positive, is only the rounding of rows so
// large that the small ones are lost in them. It overwrites q.
func (c *cg) lostToRounding(pq float64) bool {
	const leastSpread, rounding = 1e12, 1e-15
	if c.rows.Spread() < leastSpread {
		return false
	}
	c.magnitudes(c.q, c.p)
	size := 0.0
	for i, p := range c.p.data {
		size += math.Abs(p) * c.q.data[i]
	}
	return pq < 0 && -pq <= rounding*c.Sum(size)[0]
}

// positive checks a quadratic form of an operator.
func (c *cg) positive(form float64, operator string) bool {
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

// descend takes alpha·q from r, and returns the weighted r·r, and r·z, where z is r preconditioned.
func (c *cg) descend(alpha float64) (rr, rz float64) {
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
	if c.weights != nil {
		rr = c.weightedSquare()
	}
	sums := c.Sum(rr, rz)
	return sums[0], sums[1]
}

func (c *cg) weightedSquare() (sum float64) {
	var scale []float64
	if c.merged != nil {
		scale = c.merged.scale
	}
	for i, r := range c.r.data {
		if scale != nil {
			r /= scale[i]
		}
		r *= c.weights.data[i]
		sum += r * r
	}
	return sum
}

// turn adds alpha·p to x, and sets p to z + beta·p.
func (c *cg) turn(alpha, beta float64) {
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
