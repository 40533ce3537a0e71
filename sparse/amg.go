package sparse

import (
	"errors"
	"fmt"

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
	matrix   *Matrix
	number   int
	weights  []float64 // by which hypre's copy of the rows is scaled, if weighted
	weighted bool
	solver   *hypre.Solver // nil once freed
	y, x     *extrinsic.ArrayParam[float64]
	cycle    *extrinsic.Procedure
}

// AMG builds a hierarchy with hypre's BoomerAMG, which it loads on first use. The diagonal
// must have no zero. It suits scalar elliptic problems, whose iterations then hardly
// grow with the mesh. Collective.
func AMG(a *Matrix) (m *Multigrid, err error) {
	err = a.operate("sparse.AMG", func(*space) {
		library, err := hypre.Load()
		collective.Check(a.team.Share(err))
		a.invertibleDiagonal()
		rows, comm := a.compress(ColumnsByRank, 0), collective.Must(a.team.NativeComm())
		made := newMultigrid(a)
		made.weigh(&rows)
		collective.Check(a.callLocal(extrinsic.Local("BoomerAMGSetup", func(*local.Frame) (err error) {
			made.solver, err = library.Setup(comm, a.rows.Size(), a.firstByRank(), &rows)
			return err
		})))
		m = made
	})
	return m, err
}

// weigh evens out the rows of an unsymmetric matrix. Otherwise the coarse grids, which add
// rows together, would see only the large ones. Collective.
func (m *Multigrid) weigh(rows *csr.Block) {
	weights, sizes := m.matrix.rowWeights()
	if !sizes.Uneven() || m.matrix.symmetric() {
		return
	}
	m.weights, m.weighted = weights, true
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
		return m.solver.Cycle(elements(m.y.Local(f).View), elements(m.x.Local(f).View))
	}, m.y, m.x)
	return m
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
	a, ballot := m.matrix, m.matrix.ballot()
	if ballot.Step = ballot.Step.Int(m.number); m.solver == nil {
		ballot.Err = errors.New("the Multigrid is nil or has been freed; get one from sparse.AMG")
	}
	details := func() string { return fmt.Sprintf("by hierarchy #%d of %s", m.number, a.describe()) }
	return run("sparse.Multigrid.Apply", ballot, details, func(s *space) {
		requireShape("y", y, a.rows)
		requireShape("x", x, a.rows)
		if m.weighted || inner(x).Region().Overlaps(inner(y).Region()) {
			v := s.vectors(a.rows, 1)[0]
			if s.copy(v.array, inner(x)); m.weighted {
				floats.Mul(v.data, m.weights)
			}
			x = (*runtime.Array[float64])(v.array)
		}
		collective.Check(a.callLocal(m.cycle, m.y.Is(y), m.x.Is(x)))
	}, operand{"y", y}, operand{"x", x})
}

// Free returns this rank's memory now. Freeing it again, or freeing nil, does nothing.
// Not collective.
func (m *Multigrid) Free() {
	if m != nil && m.solver != nil {
		m.solver.Free()
		m.solver = nil
	}
}
