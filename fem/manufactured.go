package fem

import (
	"math"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/internal/mesh/assembly"
	"github.com/trine-hpc/trine/internal/mesh/element"
	"github.com/trine-hpc/trine/mpi"
)

// An exactSolution is the product of g(s) = s(1-s)eˢ over the axes, where s runs from 0 to 1
// across the mesh's bounding box. Each component has that times its own amplitude.
type exactSolution struct {
	dim        int
	low, scale vector
}

// Unequal, so that no mix-up of components can cancel.
var amplitudes = vector{1, -0.5, 0.25}

// factors returns g along each axis, and its first and second derivatives.
func (e *exactSolution) factors(p vector) (g, first, second vector) {
	g[2] = 1
	for k := range e.dim {
		s := (p[k] - e.low[k]) * e.scale[k]
		exp := math.Exp(s)
		g[k] = s * (1 - s) * exp
		first[k] = (1 - s - s*s) * exp * e.scale[k]
		second[k] = -s * (s + 3) * exp * e.scale[k] * e.scale[k]
	}
	return g, first, second
}

func (e *exactSolution) at(p vector) (value float64, gradient vector) {
	g, first, _ := e.factors(p)
	return g[0] * g[1] * g[2], vector{first[0] * g[1] * g[2], g[0] * first[1] * g[2], g[0] * g[1] * first[2]}
}

func (e *exactSolution) hessian(p vector) tensor {
	g, first, second := e.factors(p)
	xy, xz, yz := first[0]*first[1]*g[2], first[0]*g[1]*first[2], g[0]*first[1]*first[2]
	return tensor{{second[0] * g[1] * g[2], xy, xz}, {xy, g[0] * second[1] * g[2], yz}, {xz, yz, g[0] * g[1] * second[2]}}
}

// manufacture sets the Dirichlet values and the source that the exact solution has.
func (p *problem) manufacture() {
	for _, t := range p.materials {
		collective.Require(sameConstants(t.values, p.materials[0].values), "the manufactured solution needs one constant material in all cells")
	}
	local := mesh.Mesh{Coords: p.whole.Local}
	low, high := local.Bounds()
	p.exact = &exactSolution{dim: p.Dim(), low: low}
	for k := range p.Dim() {
		p.exact.scale[k] = 1 / (high[k] - low[k])
	}
	for _, node := range mesh.NodesIn(p.region(WholeBoundary, anyDim).blocks, p.Nodes()) {
		value, _ := p.exact.at(local.Node(node))
		for axis := range p.components {
			p.dirichlet.Constrained[p.dof(node, axis)] = true
			p.dirichlet.Values[p.dof(node, axis)] = amplitudes[axis] * value
		}
	}
	moduli := p.materials[0].material.Moduli
	source := assembly.Load{Function: func(at vector) vector { return p.equation.manufacturedLoad(moduli, p.exact.hessian(at)) }}
	p.addLoad(string(manufacturedKind), p.whole.Cells(), assembly.Source(source))
}

// ErrorNorms are the distances of a solution from the one that [Manufactured] imposed.
type ErrorNorms struct {
	L2         float64 // falls as the square of the cells' size
	H1         float64 // the L² norm of the error's gradient; falls as their size
	RelativeL2 float64 // over the norm of the exact solution
}

// ErrorNorms integrates them over the mesh. Collective.
func (s *Solution) ErrorNorms() (errs ErrorNorms, err error) {
	err = s.run("fem.Solution.ErrorNorms", "", func(o *collective.Operation, u *nodalField) {
		collective.Require(u.exact != nil, "the exact solution is not known; state the problem with fem.Manufactured")
		squares := make([]float64, 3) // of the error, of its gradient, and of the exact solution
		for c := range u.localCells() {
			var gradient tensor
			var measure float64
			for q := range c.Fine {
				s := &c.Fine[q]
				if q == 0 || !c.Simplex { // a simplex has a constant gradient
					gradient, measure = u.gradient(c, s)
					measure /= s.Weight
				}
				weight, got := measure*s.Weight, u.interpolate(c, s)
				value, exactGradient := u.exact.at(c.Position(s))
				for i, a := range amplitudes[:u.components] {
					difference := element.Sub(gradient[i], element.Scale(a, exactGradient))
					squares[0] += weight * (got[i] - a*value) * (got[i] - a*value)
					squares[1] += weight * element.Dot(difference, difference)
					squares[2] += weight * a * value * a * value
				}
			}
		}
		collective.Check(mpi.Allreduce(o.Comm(), squares, mpi.Sum))
		errs = ErrorNorms{math.Sqrt(squares[0]), math.Sqrt(squares[1]), math.Sqrt(squares[0] / squares[2])}
	})
	return errs, err
}
