package assembly

import "github.com/trine-hpc/trine/internal/mesh/element"

// Moduli are Lamé's parameters of an isotropic material. For diffusion, Mu is the conductivity.
type Moduli struct{ Lambda, Mu float64 }

// An Isotropic material has a Young's modulus and a Poisson's ratio.
type Isotropic struct {
	Young, Poisson float64
	PlaneStress    bool // it is a thin plate, and not a solid or a section in plane strain
}

// Moduli returns its effective ones.
func (m Isotropic) Moduli() Moduli {
	mu := m.Young / (2 * (1 + m.Poisson))
	if m.PlaneStress {
		return Moduli{Lambda: 2 * mu * m.Poisson / (1 - m.Poisson), Mu: mu}
	}
	return Moduli{Lambda: 2 * mu * m.Poisson / (1 - 2*m.Poisson), Mu: mu}
}

// A Material is its Moduli everywhere, unless it has a function of the local position.
type Material struct {
	Moduli
	Function func(position element.Vector) (Moduli, error)
}

// At returns the moduli at a point of a placed cell.
func (m *Material) At(e *element.Element, q *element.QuadraturePoint) (Moduli, error) {
	if m.Function == nil {
		return m.Moduli, nil
	}
	return m.Function(e.Position(q))
}

// An integrand is what a stiffness matrix needs at one quadrature point.
type integrand struct {
	gradients  [element.MaxNodes]element.Vector // of the shape functions
	lambda, mu float64                          // times the point's measure
}

// integrands returns those of a cell's coarse rule, in the given work space.
func (m *Material) integrands(work *[element.MaxNodes]integrand, e *element.Element) ([]integrand, error) {
	for q := range e.Coarse {
		moduli, err := m.At(e, &e.Coarse[q])
		if err != nil {
			return nil, err
		}
		measure := e.Gradients(&e.Coarse[q], &work[q].gradients)
		work[q].lambda, work[q].mu = measure*moduli.Lambda, measure*moduli.Mu
	}
	return work[:len(e.Coarse)], nil
}

// Diffusion returns the matrix kernel of ∫ k grad u · grad v.
func Diffusion(m Material) Kernel {
	var work [element.MaxNodes]integrand
	return func(out []float64, e *element.Element) error {
		points, err := m.integrands(&work, e)
		if err != nil {
			return err
		}
		for a := range e.NumNodes {
			for b := range a + 1 {
				sum := 0.0
				for q := range points {
					u, v := &points[q].gradients[a], &points[q].gradients[b]
					sum += points[q].mu * (u[0]*v[0] + u[1]*v[1] + u[2]*v[2])
				}
				out[a*e.NumNodes+b], out[b*e.NumNodes+a] = sum, sum
			}
		}
		return nil
	}
}

// Elasticity returns the matrix kernel of ∫ λ div u div v + 2μ ε(u):ε(v), which has a component
// for each axis. The matrix is symmetric to the last bit.
func Elasticity(m Material) Kernel {
	var work [element.MaxNodes]integrand
	return func(out []float64, e *element.Element) error {
		points, err := m.integrands(&work, e)
		if err != nil {
			return err
		}
		n, order := e.Dim, e.Dim*e.NumNodes
		for a := range e.NumNodes {
			for b := range a + 1 {
				block := elasticBlock(points, a, b)
				for i := range n {
					for j := range n {
						row, column := a*n+i, b*n+j
						out[row*order+column], out[column*order+row] = block[i][j], block[i][j]
					}
				}
			}
		}
		return nil
	}
}

// elasticBlock returns the coupling of the components of two nodes.
func elasticBlock(points []integrand, a, b int) (block [3]element.Vector) {
	diagonal := 0.0
	for q := range points {
		p := &points[q]
		u, v := &p.gradients[a], &p.gradients[b]
		diagonal += p.mu * (u[0]*v[0] + u[1]*v[1] + u[2]*v[2])
		muX, muY, muZ := p.mu*u[0], p.mu*u[1], p.mu*u[2]
		for i := range block {
			lambda := p.lambda * u[i]
			block[i][0] += lambda*v[0] + muX*v[i]
			block[i][1] += lambda*v[1] + muY*v[i]
			block[i][2] += lambda*v[2] + muZ*v[i]
		}
	}
	for i := range block {
		block[i][i] += diagonal
	}
	return block
}

// A Load is a source or a force: its Value everywhere, unless it has a function of the local
// position. A pressure has one component.
type Load struct {
	Value    element.Vector
	Function func(position element.Vector) element.Vector
}

func (l *Load) at(e *element.Element, q *element.QuadraturePoint) element.Vector {
	if l.Function == nil {
		return l.Value
	}
	return l.Function(e.Position(q))
}

// Source returns the vector kernel of ∫ f·v. On cells that is a source or a body force, and on
// facets a Neumann condition.
func Source(f Load) Kernel {
	return f.kernel(func(e *element.Element, q *element.QuadraturePoint) element.Vector {
		return element.Scale(e.Measure(q), f.at(e, q))
	})
}

// Pressure returns the vector kernel of -∫ p n·v, for facets that face outward.
func Pressure(p Load) Kernel {
	return p.kernel(func(e *element.Element, q *element.QuadraturePoint) element.Vector {
		return element.Scale(-p.at(e, q)[0], e.Normal(q))
	})
}

// kernel integrates the shape functions against the force that each quadrature point stands for.
func (l Load) kernel(force func(*element.Element, *element.QuadraturePoint) element.Vector) Kernel {
	return func(out []float64, e *element.Element) error {
		rule, n := e.Coarse, len(out)/e.NumNodes
		if l.Function != nil {
			rule = e.Fine
		}
		var sums [element.MaxNodes]element.Vector
		for q := range rule {
			f := force(e, &rule[q])
			for a, shape := range rule[q].N[:e.NumNodes] {
				sums[a][0] += shape * f[0]
				sums[a][1] += shape * f[1]
				sums[a][2] += shape * f[2]
			}
		}
		for a := range e.NumNodes {
			copy(out[a*n:], sums[a][:n])
		}
		return nil
	}
}
