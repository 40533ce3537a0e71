package fem

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/internal/core/collective"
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
	field  *nodal
}

// A nodal field has the value of every unknown.
type nodal struct {
	*problem
	number  int
	values  []float64
	offsets []float64 // of the values from their datum, with the digits that the sum loses
	array   *runtime.Array[float64]
}

var errNoSolution = errors.New("there is no solution; get one from fem.System.Solve")

// Solution takes a copy of an x that solves the system, in any mapping, and returns the
// field that it stands for. Collective.
func (s *System) Solution(x *runtime.Array[float64]) (*Solution, error) {
	const op = "fem.System.Solution"
	if s == nil || s.problem == nil {
		return nil, fmt.Errorf("%s: %w", op, errNoSystem)
	}
	u := &nodal{problem: s.problem}
	var err error
	if x == nil || !slices.Equal(x.Shape(), []int{len(u.fixed)}) {
		err = fmt.Errorf("x must be a vector of %d elements", len(u.fixed))
	}
	if err := operate(u.team, op, u.describe(), err, func() { u.number = u.team.NextArray() }); err != nil {
		return nil, err
	}
	err = attempt(func() {
		u.offsets, u.array = collective.Must(global.ToSlice(x, global.AllRanks)), collective.Must(s.NewVector())
		if u.values = u.offsets; u.datum != nil {
			u.values = make([]float64, len(u.offsets))
		}
		for i, fixed := range u.fixed {
			if fixed {
				u.values[i], u.offsets[i] = u.prescribed[i], u.prescribed[i]-u.datumOf(i)
			} else if u.values[i] = u.offsets[i] + u.datumOf(i); !finite(u.values[i]) {
				collective.Check(fmt.Errorf("element %d of x is %w", i, sparse.ErrNotFinite))
			}
		}
		collective.Check(global.CopyFromSlice(u.array, u.values, global.AllRanks))
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", op, err)
	}
	return &Solution{field: u}, nil
}

func (s *Solution) operate(op, details string, work func(u *nodal)) error {
	if s == nil || s.field == nil {
		return fmt.Errorf("%s: %w", op, errNoSolution)
	}
	u := s.field
	return operate(u.team, op, fmt.Sprintf("of solution #%d %s", u.number, details), nil, func() { work(u) })
}

// Values returns the solution, with its fixed values, as a vector that is ordered and mapped
// like the rows of its [System]. Changing that changes nothing else. Not collective.
func (s *Solution) Values() *runtime.Array[float64] { return s.field.array }

// At interpolates each component at a point, of which a 2-D mesh takes the nearest in its plane.
// It searches all cells. Not collective.
func (s *Solution) At(x, y, z float64) ([]float64, error) {
	if s == nil || s.field == nil {
		return nil, fmt.Errorf("fem.Solution.At: %w", errNoSolution)
	}
	u := s.field
	var p vector
	for k := range u.Dim() {
		p[k] = element.Dot(u.axes[k], vector{x, y, z})
	}
	for c := range u.allCells() {
		c.Place(u.framed, c.nodes)
		if sample, inside := c.Locate(p); inside {
			value := u.interpolate(c, &sample)
			return value[:u.width], nil
		}
	}
	return nil, fmt.Errorf("fem.Solution.At: %s is outside %s", u.namePlace(vector{x, y, z}), u.whole.Name)
}

// Flux returns -k grad u at the centre of each cell, for [Poisson]: a row of x, y and z
// for each, mapped (BLOCK,*). Collective.
func (s *Solution) Flux() (*runtime.Array[float64], error) {
	return s.perCell("fem.Solution.Flux", false, (*nodal).fluxes, 3)
}

// Stress returns that at the centre of each cell, for [Elasticity]: a row of xx, yy, zz, xy,
// yz and xz for each, mapped (BLOCK,*). Collective.
func (s *Solution) Stress() (*runtime.Array[float64], error) {
	return s.perCell("fem.Solution.Stress", true, (*nodal).stresses, 6)
}

// VonMises returns the equivalent of each row of [Solution.Stress], as a BLOCK vector. Collective.
func (s *Solution) VonMises() (*runtime.Array[float64], error) {
	return s.perCell("fem.Solution.VonMises", true, func(u *nodal) []float64 { return vonMises(u.stresses()) })
}

func (s *Solution) perCell(op string, elastic bool, compute func(*nodal) []float64, columns ...int) (*runtime.Array[float64], error) {
	var mine []float64
	err := s.operate(op, "", func(u *nodal) {
		require(u.elastic == elastic, "Poisson's equation has a Flux, and elasticity a Stress")
		mine = compute(u)
	})
	if err != nil {
		return nil, err
	}
	formats := []layout.Format{layout.Block, layout.Whole}[:1+len(columns)]
	return runtime.Wrap((*runtime.Team)(s.field.team), mine, layout.Dist(formats...).Ordered(layout.RowMajor), append([]int{s.field.Cells()}, columns...)...)
}

func (u *nodal) interpolate(c *cell, s *element.Sample) (value vector) {
	for a, node := range c.nodes {
		for i, x := range u.values[int(node)*u.width:][:u.width] {
			value[i] += s.N[a] * x
		}
	}
	return value
}

// gradient returns that of each component, and the sample's measure.
func (u *nodal) gradient(c *cell, s *element.Sample) (gradient [3]vector, measure float64) {
	var g [element.MaxNodes]vector
	measure = c.Gradients(s, &g)
	for i := range u.width {
		var x, y, z float64
		datum := u.datumOf(int(c.nodes[0])*u.width + i)
		for a, node := range c.nodes {
			k := int(node)*u.width + i
			value := u.offsets[k] + (u.datumOf(k) - datum)
			x, y, z = x+value*g[a][0], y+value*g[a][1], z+value*g[a][2]
		}
		gradient[i] = vector{x, y, z}
	}
	return gradient, measure
}

// atCentres visits this rank's share of the cells. Collective.
func (u *nodal) atCentres(visit func(moduli, [3]vector)) {
	var err error
	rounding := newRoundingCheck()
	for c := range u.myCells() {
		var m moduli
		if m, err = u.moduli(u.materials[c.block], c.Position(&c.Centre)); err != nil {
			break
		}
		gradient, _ := u.gradient(c, &c.Centre)
		rounding.note(u, c, m, gradient)
		visit(m, gradient)
	}
	settle(u.team, err)
	rounding.settle(u)
}

func (u *nodal) fluxes() (rows []float64) {
	u.atCentres(func(m moduli, gradient [3]vector) {
		flux := u.unframe(scaled(-m.mu, gradient[0]))
		rows = append(rows, flux[:]...)
	})
	return rows
}

func (u *nodal) stresses() (rows []float64) {
	u.atCentres(func(m moduli, gradient [3]vector) {
		stress := u.stress(m, gradient)
		rows = append(rows, stress[:]...)
	})
	return rows
}

func vonMises(stresses []float64) []float64 {
	equivalents := make([]float64, 0, len(stresses)/6)
	for s := range slices.Chunk(stresses, 6) {
		normal, shear := vector{s[0] - s[1], s[1] - s[2], s[2] - s[0]}, vector(s[3:])
		equivalents = append(equivalents, math.Hypot(floats.Norm(normal[:], 2)/math.Sqrt2, floats.Norm(shear[:], 2)*math.Sqrt(3)))
	}
	return equivalents
}
