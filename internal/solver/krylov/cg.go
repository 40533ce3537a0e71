package krylov

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/internal/solver/csr"
)

// cg is preconditioned conjugate gradients. An iteration makes three passes over the vectors,
// with two reductions.
type cg struct {
	*solver
	r  *Vector // the residual, times a local preconditioner's Scale, which saves reading that twice
	p  *Vector // the search direction
	q  *Vector // a·p, and then the preconditioner's result
	rz float64

	terms [2]float64 // of a reduction, which would otherwise be allocated in each iteration
}

func newCG(s *solver) *cg {
	v := s.Vectors(3)
	return &cg{solver: s, r: v[0], p: v[1], q: v[2]}
}

func (c *cg) scratch() *Vector { return c.q }

func (c *cg) cycle(resume bool) {
	if !resume { // q has the true residual
		clear(c.r.Data)
		_, c.rz = c.updateResidual(-1)
		clear(c.p.Data)
		c.updateDirection(0, 0)
	}
	for {
		if c.Stop = breakdown(c.rz); c.Stop != "" {
			c.PreconditionerIndefinite = c.Local == nil // a local one is so only if the matrix is
			return
		}
		c.terms[0] = c.Multiply(c.q, c.p)
		pq := c.Sum(c.terms[:1]...)[0]
		if c.Stop = breakdown(pq); c.Stop != "" {
			c.PreconditionerIndefinite = false
			if pq <= 0 && c.lostToRounding(pq) {
				c.Stop = IllConditioned
			}
			return
		}
		alpha := c.rz / pq
		rr, rz := c.updateResidual(alpha)
		c.updateDirection(alpha, rz/c.rz)
		c.rz = rz
		c.record(math.Sqrt(rr))
		if !c.continues() {
			return
		}
		if c.needsReference() {
			c.setReference(c.estimate)
		}
	}
}

// breakdown is empty if a quadratic form is finite and positive, as CG needs.
func breakdown(form float64) Stop {
	switch {
	case !finite(form):
		return NotFinite
	case form <= 0:
		return NotPositiveDefinite
	}
	return ""
}

// lostToRounding reports whether p·a·p, which is not positive, is only the rounding of rows so
// large that the small ones are lost in them. It overwrites q.
func (c *cg) lostToRounding(pq float64) bool {
	const leastSpread, rounding = 1e12, 1e-15
	if c.rows.spread() < leastSpread {
		return false
	}
	c.Magnitudes(c.q, c.p)
	size := 0.0
	for i, p := range c.p.Data {
		size += math.Abs(p) * c.q.Data[i]
	}
	return pq < 0 && -pq <= rounding*c.Sum(size)[0]
}

// updateResidual subtracts alpha·q from r, and returns the weighted r·r, and r·z, where z is r preconditioned.
func (c *cg) updateResidual(alpha float64) (rr, rz float64) {
	r, q := c.r.Data, c.q.Data
	switch m := c.Local; {
	case m != nil && m.Factors != nil:
		rr, rz = m.Factors.Forward(r, q, alpha)
	case m != nil:
		rr, rz = csr.UpdateResidual(r, q, m.Scale, alpha)
	default:
		rr, rz = csr.UpdateResidual(r, q, nil, alpha)
		if c.Precondition != nil {
			c.Precondition(c.q, c.r)
			rz = floats.Dot(r, q)
		}
	}
	if c.rows.Uneven() {
		rr = c.weightedSquare()
	}
	c.terms = [2]float64{rr, rz}
	sums := c.Sum(c.terms[:]...)
	return sums[0], sums[1]
}

func (c *cg) weightedSquare() (sum float64) {
	var scale []float64
	if c.Local != nil {
		scale = c.Local.Scale
	}
	for i, r := range c.r.Data {
		if scale != nil {
			r /= scale[i]
		}
		r *= c.weights[i]
		sum += r * r
	}
	return sum
}

// updateDirection adds alpha·p to x, and sets p to z + beta·p.
func (c *cg) updateDirection(alpha, beta float64) {
	x, p := c.x.Data, c.p.Data
	switch m := c.Local; {
	case m != nil && m.Factors != nil:
		m.Factors.Backward(x, p, c.q.Data, alpha, beta)
	case c.Precondition != nil:
		csr.UpdateDirection(x, p, c.q.Data, alpha, beta)
	default:
		csr.UpdateDirection(x, p, c.r.Data, alpha, beta)
	}
}
