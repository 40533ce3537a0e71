package sparse

import (
	"errors"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/solver/csr"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse/internal/hypre"
)

// A Multigrid is one V-cycle of algebraic multigrid: an approximate inverse of a matrix,
// symmetric if that is. The garbage collector frees it, and [Multigrid.Free] does so early.
type Multigrid struct {
	matrix  *Matrix
	number  int
	weights []float64     // by which hypre's copy of the rows is scaled, or nil on all ranks
	solver  *hypre.Solver // nil once freed
	y, x    *extrinsic.ArrayParam[float64]
	cycle   *extrinsic.Procedure
}

// AMG builds a hierarchy with hypre's BoomerAMG, which it loads on first use. The diagonal
// must have no zero. It suits scalar elliptic problems, whose iterations then hardly
// grow with the mesh. Collective.
func AMG(a *Matrix) (m *Multigrid, err error) {
	err = a.begin("sparse.AMG").Run(func() {
		library, err := hypre.Load()
		collective.Check(a.team.Share(err))
		a.invertibleDiagonal()
		rows, comm := a.compress(ColumnsByRank, 0), collective.Must(a.team.NativeComm())
		made := newMultigrid(a)
		made.equilibrate(&rows)
		collective.Check(a.callLocal(extrinsic.Local("BoomerAMGSetup", func(*local.Frame) (err error) {
			made.solver, err = library.Setup(comm, a.rows.Size(), a.firstByRank(), &rows)
			return err
		})))
		m = made
	})
	return m, err
}

// equilibrate scales the rows of an unsymmetric matrix to one size. Otherwise the coarse grids, which add
// rows together, would see only the large ones. Collective.
func (m *Multigrid) equilibrate(rows *csr.Block) {
	weights, sizes := m.matrix.rowWeights()
	if !sizes.Uneven() || m.matrix.symmetric() {
		return
	}
	m.weights = weights
	for i, weight := range weights {
		_, values := rows.Row(i)
		floats.Scale(weight, values)
	}
}

func newMultigrid(a *Matrix) *Multigrid {
	m := &Multigrid{
		matrix: a, number: a.team.NextArray(),
		y: extrinsic.Array[float64]("y", extrinsic.Out, a.rows.Mapping()),
		x: extrinsic.Array[float64]("x", extrinsic.In, a.rows.Mapping()),
	}
	m.cycle = extrinsic.Local("BoomerAMGSolve", func(f *local.Frame) error {
		return m.solver.Cycle(elements(m.y.Local(f)), elements(m.x.Local(f)))
	}, m.y, m.x)
	return m
}

func elements(v local.Array[float64]) []float64 {
	if v.Size() == 0 {
		return nil
	}
	return v.Data()[v.Origin():][:v.Size()]
}

// callLocal calls a procedure from inside an operation. Collective.
func (a *Matrix) callLocal(p *extrinsic.Procedure, args ...extrinsic.Arg) error {
	return a.team.Yield("hypre", func() error { return p.Call(a.Team(), args...) })
}

// Apply sets y to the approximate solution for x. They may have any mappings, and may be
// the same array. Collective.
func (m *Multigrid) Apply(y, x *runtime.Array[float64]) error {
	if m == nil {
		m = new(Multigrid)
	}
	a := m.matrix
	o := collective.Begin("sparse.Multigrid.Apply", nil).On("hierarchy", m.number, nil).Writes("y", inner(y)).Reads("x", inner(x))
	if a != nil {
		o.Team = a.team
	}
	if m.solver == nil {
		o.Refuse(errors.New("the Multigrid is nil or has been freed; get one from sparse.AMG"))
	}
	return o.Run(func() {
		collective.RequireShape("y", inner(y), a.rows.Shape()...)
		collective.RequireShape("x", inner(x), a.rows.Shape()...)
		if m.weights != nil || inner(x).Region().Overlaps(inner(y).Region()) {
			copied := collective.Temporary[float64](o, a.rows)
			collective.Assign(o, copied, inner(x))
			if m.weights != nil {
				floats.Mul(collective.Elements(copied), m.weights)
			}
			x = (*runtime.Array[float64])(copied)
		}
		collective.Check(a.callLocal(m.cycle, m.y.Is(y), m.x.Is(x)))
	})
}

// Free returns this rank's memory now. Freeing it again, or freeing nil, does nothing.
// Not collective.
func (m *Multigrid) Free() {
	if m != nil && m.solver != nil {
		m.solver.Free()
		m.solver = nil
	}
}
