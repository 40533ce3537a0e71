package fem

import (
	"errors"
	"math"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/mesh/element"
	"github.com/trine-hpc/trine/mpi"
)

// An exact solution is the product of g(s) = s(1-s)eˢ over the axes, where s runs from 0 to 1
// across the mesh's bounding box. Each component has that times its own amplitude.
type exact struct {
	dim        int
	low, scale vector
}

// Unequal, so that no mix-up of components can cancel.
var amplitudes = vector{1, -0.5, 0.25}

// factors returns g along each axis, and its first and second derivatives.
func (e *exact) factors(p vector) (g, slope, curve vector) {
	g[2] = 1
	for k := range e.dim {
		s := (p[k] - e.low[k]) * e.scale[k]
		growth := math.Exp(s)
		g[k], slope[k], curve[k] = s*(1-s)*growth, (1-s-s*s)*growth*e.scale[k], -s*(s+3)*growth*e.scale[k]*e.scale[k]
	}
	return g, slope, curve
}

func (e *exact) at(p vector) (value float64, gradient vector) {
	g, slope, _ := e.factors(p)
	return g[0] * g[1] * g[2], vector{slope[0] * g[1] * g[2], g[0] * slope[1] * g[2], g[0] * g[1] * slope[2]}
}

// load returns -μΔu, and for elasticity also -(λ+μ) grad div u.
func (e *exact) load(p vector, m moduli, elastic bool) (f vector) {
	g, slope, curve := e.factors(p)
	second := vector{curve[0] * g[1] * g[2], g[0] * curve[1] * g[2], g[0] * g[1] * curve[2]}
	laplacian := second[0] + second[1] + second[2]
	if !elastic {
		return vector{-m.mu * laplacian}
	}
	for i := range e.dim {
		swelling := amplitudes[i] * second[i]
		for j := range e.dim {
			if j != i {
				swelling += amplitudes[j] * slope[i] * slope[j] * g[3-i-j]
			}
		}
		f[i] = -m.mu*amplitudes[i]*laplacian - (m.lambda+m.mu)*swelling
	}
	return f
}

func (p *problem) manufacture() {
	for _, t := range p.materials {
		require(sameConstants(t.values, p.materials[0].values), "the manufactured solution needs one constant material in all cells")
	}
	e := &exact{dim: p.Dim(), low: vector(p.framed)}
	high := e.low
	for i, x := range p.framed {
		e.low[i%3], high[i%3] = min(e.low[i%3], x), max(high[i%3], x)
	}
	for k := range e.dim {
		e.scale[k] = 1 / (high[k] - e.low[k])
	}
	for _, node := range collective.Must(p.region(WholeBoundary, anyDim)).nodes() {
		value, _ := e.at(vector(p.framed[3*int(node):]))
		for i := range p.width {
			p.fixed[int(node)*p.width+i], p.prescribed[int(node)*p.width+i] = true, amplitudes[i]*value
		}
	}
	m := collective.Must(p.moduli(p.materials[0], vector{}))
	p.exact, p.loads = e, []load{{string(manufactured), p.whole.Cells(), true, func(c *element.Element, s *element.Sample) vector {
		return scaled(c.Measure(s), e.load(c.Position(s), m, p.elastic))
	}}}
}

// ErrorNorms are the distances of a solution from the one that [Manufactured] imposed.
type ErrorNorms struct {
	L2         float64 // falls as the square of the cells' size
	H1         float64 // the L² norm of the error's gradient; falls as their size
	RelativeL2 float64 // over the norm of the exact solution
}

// ErrorNorms integrates them over the mesh. Collective.
func (s *Solution) ErrorNorms() (errs ErrorNorms, err error) {
	err = s.operate("fem.Solution.ErrorNorms", "", func(u *nodal) {
		if u.exact == nil {
			collective.Check(errors.New("the exact solution is not known; state the problem with fem.Manufactured"))
		}
		squares := make([]float64, 3)
		for c := range u.myCells() {
			var gradient [3]vector
			var measure float64
			for q := range c.Fine {
				s := &c.Fine[q]
				if q == 0 || !c.Simplex {
					gradient, measure = u.gradient(c, s)
					measure /= s.Weight
				}
				weight, got := measure*s.Weight, u.interpolate(c, s)
				value, slope := u.exact.at(c.Position(s))
				for i, a := range amplitudes[:u.width] {
					miss := vector{gradient[i][0] - a*slope[0], gradient[i][1] - a*slope[1], gradient[i][2] - a*slope[2]}
					squares[0] += weight * (got[i] - a*value) * (got[i] - a*value)
					squares[1] += weight * element.Dot(miss, miss)
					squares[2] += weight * a * value * a * value
				}
			}
		}
		collective.Check(mpi.Allreduce(u.team.Comm(), squares, mpi.Sum))
		errs = ErrorNorms{math.Sqrt(squares[0]), math.Sqrt(squares[1]), math.Sqrt(squares[0] / squares[2])}
	})
	return errs, err
}
