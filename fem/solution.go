package fem

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/mesh/assembly"
	"github.com/trine-hpc/trine/internal/mesh/domain"
	"github.com/trine-hpc/trine/internal/mesh/element"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse"
)

// A Solution is a field on a mesh, of which every rank has a copy. It does not keep the
// matrix alive.
type Solution struct {
	Result sparse.Result // how [System.Solve] went
	field  *nodalField
}

// A nodalField has the value of every degree of freedom.
type nodalField struct {
	*problem
	number     int
	values     []float64
	deviations []float64 // the values minus their reference, with the digits that the values lose
	array      *runtime.Array[float64]
}

var errNoSolution = errors.New("there is no solution; get one from fem.System.Solve")

// Solution takes a copy of an x that solves the system, in any mapping, and returns the
// field that it stands for. Collective.
func (s *System) Solution(x *runtime.Array[float64]) (*Solution, error) {
	const name = "fem.System.Solution"
	if s == nil || s.problem == nil {
		return nil, fmt.Errorf("%s: %w", name, errNoSystem)
	}
	u := &nodalField{problem: s.problem}
	o := collective.Begin(name, u.team).On("mesh", u.Mesh.number, u.Mesh).Reads("x", (*dist.Array[float64])(x))
	if x == nil || !slices.Equal(x.Shape(), []int{u.dofs()}) {
		o.Refuse(fmt.Errorf("x must be a vector of %d elements", u.dofs()))
	}
	err := o.Compose(func() {
		u.number = u.team.NextArray()
		u.deviations = collective.Must(global.ToSlice(x, global.AllRanks))
		u.values = u.deviations
		d := &u.dirichlet
		if d.Reference != nil {
			u.values = make([]float64, u.dofs())
		}
		for dof, constrained := range d.Constrained {
			if constrained {
				u.values[dof], u.deviations[dof] = d.Values[dof], d.Values[dof]-d.ReferenceAt(dof)
				continue
			}
			u.values[dof] = u.deviations[dof] + d.ReferenceAt(dof)
			if !finite(u.values[dof]) {
				collective.Check(fmt.Errorf("element %d of x is %w", dof, sparse.ErrNotFinite))
			}
		}
		u.array = collective.Must(s.NewVector())
		collective.Check(global.CopyFromSlice(u.array, u.values, global.AllRanks))
	})
	if err != nil {
		return nil, err
	}
	return &Solution{field: u}, nil
}

// run is a collective operation on the solution. The argument, such as a path, may be empty.
func (s *Solution) run(name, argument string, work func(*collective.Operation, *nodalField)) error {
	if s == nil || s.field == nil {
		return fmt.Errorf("%s: %w", name, errNoSolution)
	}
	o := collective.Begin(name, s.field.team).On("solution", s.field.number, nil).With("%s", argument)
	return o.Run(func() { work(o, s.field) })
}

// Values returns the solution, with its Dirichlet values, as a vector that is ordered and mapped
// like the rows of its [System]. It is a copy, which the caller may change. Not collective.
func (s *Solution) Values() *runtime.Array[float64] { return s.field.array }

// At interpolates each component at a point. A 2-D mesh projects the point on its plane.
// It searches all cells. Not collective.
func (s *Solution) At(x, y, z float64) ([]float64, error) {
	if s == nil || s.field == nil {
		return nil, fmt.Errorf("fem.Solution.At: %w", errNoSolution)
	}
	u := s.field
	local := u.whole.ToLocal(vector{x, y, z})
	for c := range u.whole.AllCells() {
		c.Place(u.whole.Local, c.Nodes)
		if point, inside := c.Locate(local); inside {
			value := u.interpolate(c, &point)
			return value[:u.components], nil
		}
	}
	return nil, fmt.Errorf("fem.Solution.At: %s is outside %s", u.whole.NamePoint(vector{x, y, z}), u.whole.Name)
}

// Flux returns -k grad u at the centre of each cell, for [Poisson]: a row of x, y and z
// for each, mapped (BLOCK,*). Collective.
func (s *Solution) Flux() (*runtime.Array[float64], error) {
	return perCell(s, "fem.Solution.Flux", []int{3}, func(d diffusion, o *collective.Operation, u *nodalField) []float64 { return d.fluxes(o, u) })
}

// Stress returns the stress at the centre of each cell, for [Elasticity]: a row of xx, yy, zz, xy,
// yz and xz for each, mapped (BLOCK,*). Collective.
func (s *Solution) Stress() (*runtime.Array[float64], error) {
	return perCell(s, "fem.Solution.Stress", []int{6}, func(e elasticity, o *collective.Operation, u *nodalField) []float64 { return e.stresses(o, u) })
}

// VonMises returns the von Mises stress of each row of [Solution.Stress], as a BLOCK vector. Collective.
func (s *Solution) VonMises() (*runtime.Array[float64], error) {
	return perCell(s, "fem.Solution.VonMises", nil, func(e elasticity, o *collective.Operation, u *nodalField) []float64 {
		return vonMises(e.stresses(o, u))
	})
}

// perCell returns a result of equations of type E, in which each cell has a row of the given shape.
func perCell[E equation](s *Solution, name string, row []int, compute func(E, *collective.Operation, *nodalField) []float64) (*runtime.Array[float64], error) {
	var local []float64
	err := s.run(name, "", func(o *collective.Operation, u *nodalField) {
		e, ok := u.equation.(E)
		collective.Require(ok, "Poisson's equation has a Flux, and elasticity a Stress")
		local = compute(e, o, u)
	})
	if err != nil {
		return nil, err
	}
	shape := append([]int{s.field.Cells()}, row...)
	formats := []layout.Format{layout.Block, layout.Whole}[:len(shape)]
	return runtime.Wrap((*runtime.Team)(s.field.team), local, layout.Dist(formats...).Ordered(layout.RowMajor), shape...)
}

func (u *nodalField) interpolate(c *domain.Cell, q *element.QuadraturePoint) (value vector) {
	for a, node := range c.Nodes {
		for i, x := range u.values[u.dof(node, 0):][:u.components] {
			value[i] += q.N[a] * x
		}
	}
	return value
}

// gradient returns that of each component, and the point's measure.
func (u *nodalField) gradient(c *domain.Cell, q *element.QuadraturePoint) (gradient tensor, measure float64) {
	var g [element.MaxNodes]vector
	measure = c.Gradients(q, &g)
	for i := range u.components {
		var x, y, z float64
		reference := u.dirichlet.ReferenceAt(u.dof(c.Nodes[0], i))
		for a, node := range c.Nodes {
			dof := u.dof(node, i)
			value := u.deviations[dof] + (u.dirichlet.ReferenceAt(dof) - reference)
			x, y, z = x+value*g[a][0], y+value*g[a][1], z+value*g[a][2]
		}
		gradient[i] = vector{x, y, z}
	}
	return gradient, measure
}

// atCentres visits the centres of this rank's cells, and then checks the gradients for rounding. Collective.
func (u *nodalField) atCentres(o *collective.Operation, visit func(m assembly.Moduli, gradient tensor)) {
	var err error
	rounding := roundingCheck{minModulus: math.Inf(1)}
	for c := range u.localCells() {
		var m assembly.Moduli
		if m, err = u.materials[c.Block].material.At(&c.Element, &c.Centre); err != nil {
			break
		}
		gradient, _ := u.gradient(c, &c.Centre)
		rounding.add(u, c, m.Mu, u.equation.strain(gradient))
		visit(m, gradient)
	}
	shareInputError(o, err)
	rounding.require(o)
}
