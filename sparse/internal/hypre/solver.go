package hypre

import (
	goruntime "runtime"

	bridge "github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/solver/csr"
	"github.com/trine-hpc/trine/mpi"
)

// A Solver is one rank's part of a multigrid hierarchy. The garbage collector frees it.
type Solver struct {
	objects
	rows    []int32 // global indices
	cleanup goruntime.Cleanup
}

// objects are the addresses of hypre's own. They are 0 for a matrix with no rows.
type objects struct {
	library      *Library
	matrix, x, b object
	solver       int64
}

// An object is known to hypre's assembly by one address, and to its solvers by another.
type object struct{ ij, par int64 }

// Constants of hypre's.
const (
	parCSR                       = 5555
	down, up, coarsest           = 1, 2, 3
	forward, backward, symmetric = 13, 14, 8 // sweeps of l1 Gauss-Seidel
)

// Setup builds the hierarchy of a matrix of some order, whose rows from first are this
// rank's and follow those of the rank before. Collective over c, which the solver goes on
// using. Its error may be one rank's alone.
func (l *Library) Setup(c *mpi.Comm, order, first int, rows *csr.Block) (*Solver, error) {
	m := &Solver{objects: objects{library: l}, rows: make([]int32, rows.Rows())}
	if order == 0 {
		return m, nil
	}
	lengths := make([]int32, len(m.rows))
	for i := range m.rows {
		m.rows[i], lengths[i] = int32(first+i), rows.Starts[i+1]-rows.Starts[i]
	}
	s := l.begin()
	var handle int64 // wide enough for either MPI's
	s.call("hypre_MPI_Comm_f2c", bridge.Value(c.Fortran()), bridge.Result(&handle))
	comm, lo, hi := bridge.Value(handle), bridge.Int(first), bridge.Int(first+len(m.rows)-1)

	s.call("HYPRE_IJMatrixCreate", comm, lo, hi, lo, hi, bridge.Ref(&m.matrix.ij))
	matrix := bridge.Value(m.matrix.ij)
	s.call("HYPRE_IJMatrixSetObjectType", matrix, bridge.Int(parCSR))
	s.call("HYPRE_IJMatrixSetRowSizes", matrix, bridge.Slice(lengths))
	s.call("HYPRE_IJMatrixInitialize", matrix)
	s.call("HYPRE_IJMatrixSetValues", matrix, bridge.Int(len(m.rows)), bridge.Slice(lengths), bridge.Slice(m.rows), bridge.Slice(rows.Columns), bridge.Slice(rows.Values))
	s.call("HYPRE_IJMatrixAssemble", matrix)
	s.call("HYPRE_IJMatrixGetObject", matrix, bridge.Ref(&m.matrix.par))
	m.x, m.b = s.vector(comm, lo, hi), s.vector(comm, lo, hi)
	m.solver = s.preconditioner()
	s.call("HYPRE_BoomerAMGSetup", m.system()...)

	m.cleanup = goruntime.AddCleanup(m, objects.destroy, m.objects)
	return m, s.end()
}

func (s *sequence) vector(comm, lo, hi bridge.Arg) (v object) {
	s.call("HYPRE_IJVectorCreate", comm, lo, hi, bridge.Ref(&v.ij))
	vector := bridge.Value(v.ij)
	s.call("HYPRE_IJVectorSetObjectType", vector, bridge.Int(parCSR))
	s.call("HYPRE_IJVectorInitialize", vector)
	s.call("HYPRE_IJVectorAssemble", vector)
	s.call("HYPRE_IJVectorGetObject", vector, bridge.Ref(&v.par))
	return v
}

// preconditioner returns a solver that makes one symmetric cycle.
//
// The coarsest grid keeps at least two unknowns, since for a singular matrix a single one would
// have a zero diagonal. That grid is smoothed. The default there, Gaussian elimination, fails on a
// singular matrix, is replaced by an unsymmetric sweep if coarsening stalls, and keeps a
// communicator, which would make freeing collective.
func (s *sequence) preconditioner() (address int64) {
	s.call("HYPRE_BoomerAMGCreate", bridge.Ref(&address))
	solver := bridge.Value(address)
	s.call("HYPRE_BoomerAMGSetTol", solver, bridge.Value(0.0))
	s.call("HYPRE_BoomerAMGSetMaxIter", solver, bridge.Int(1))
	s.call("HYPRE_BoomerAMGSetMinCoarseSize", solver, bridge.Int(2))
	s.call("HYPRE_BoomerAMGSetCycleNumSweeps", solver, bridge.Int(4), bridge.Int(coarsest))
	s.call("HYPRE_BoomerAMGSetCycleRelaxType", solver, bridge.Int(forward), bridge.Int(down))
	s.call("HYPRE_BoomerAMGSetCycleRelaxType", solver, bridge.Int(backward), bridge.Int(up))
	s.call("HYPRE_BoomerAMGSetCycleRelaxType", solver, bridge.Int(symmetric), bridge.Int(coarsest))
	return address
}

func (o objects) system() []bridge.Arg {
	return []bridge.Arg{bridge.Value(o.solver), bridge.Value(o.matrix.par), bridge.Value(o.b.par), bridge.Value(o.x.par)}
}

// Cycle sets x to the result of one cycle on b from zero. Collective, as Setup is.
func (m *Solver) Cycle(x, b []float64) error {
	if m.solver == 0 {
		return nil
	}
	defer goruntime.KeepAlive(m)
	s, n, rows := m.library.begin(), bridge.Int(len(m.rows)), bridge.Slice(m.rows)
	s.call("HYPRE_IJVectorSetValues", bridge.Value(m.b.ij), n, rows, bridge.Slice(b[:len(m.rows)]))
	s.call("HYPRE_ParVectorSetConstantValues", bridge.Value(m.x.par), bridge.Value(0.0))
	s.call("HYPRE_BoomerAMGSolve", m.system()...)
	s.call("HYPRE_IJVectorGetValues", bridge.Value(m.x.ij), n, rows, bridge.Slice(x[:len(m.rows)]))
	return s.end()
}

// Free returns the memory now; the solver must not be used again. Not collective.
func (m *Solver) Free() {
	m.cleanup.Stop()
	m.destroy()
	m.objects = objects{}
}

// destroy makes no MPI call.
func (o objects) destroy() {
	if o.solver == 0 {
		return
	}
	// The error flags are left alone: another goroutine may be in a sequence.
	s := sequence{Library: o.library}
	s.call("HYPRE_BoomerAMGDestroy", bridge.Value(o.solver))
	s.call("HYPRE_IJVectorDestroy", bridge.Value(o.x.ij))
	s.call("HYPRE_IJVectorDestroy", bridge.Value(o.b.ij))
	s.call("HYPRE_IJMatrixDestroy", bridge.Value(o.matrix.ij))
}
