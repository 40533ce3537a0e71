// Package footprint models the memory of a sparse solve by CG, for predictions and for the
// check before a finite element job. It counts a rank's data, and from those estimates the
// resident size of its process. It needs no MPI.
package footprint

// The bytes of a rank's data.
const (
	entryBytes       = 12 // a value and a column
	rowBytes         = 76 // a row start, the preconditioner, x, b and six work vectors
	assemblyRowBytes = 12 // what exists of a row during assembly
	shadowBytes      = 36 // its index and value, and as much for the element that is sent back
	tripletBytes     = 40 // as given, and again sorted by row
	nodeBytes        = 4  // its owner
	dofBytes         = 25 // a degree of freedom's owner, Dirichlet condition and solution
)

// What a process takes beyond its data. These are fitted to the ranks' peak resident sizes, so
// the factors cover what Go's collector has not yet freed.
const (
	processBytes      = 40 << 20
	replicatedFactor  = 2.25
	distributedFactor = 1.13
	multigridBytes    = 42 // for each entry
)

// A Model is what decides the memory, apart from the size of the matrix.
type Model struct {
	Multigrid bool // the preconditioner is hypre's, which only [Model.Resident] counts

	replicated       float64 // bytes that every rank holds, whatever their number
	tripletsPerEntry float64
}

// Matrix is the model of a matrix that is read or generated.
func Matrix() Model { return Model{tripletsPerEntry: 1} }

// FiniteElements is the model of package fem, where every rank holds the whole mesh and solution.
// A node has the given number of components.
func FiniteElements(meshBytes float64, nodes, components int) Model {
	return Model{
		replicated:       meshBytes + float64(nodes*(nodeBytes+dofBytes*components)),
		tripletsPerEntry: 1.25, // the summed blocks that they are made from add a quarter
	}
}

// Data returns the bytes that a rank's data take during the solve, and at their peak, which
// is usually during assembly.
func (m Model) Data(rows, entries, shadows float64) (solve, peak float64) {
	matrix := m.replicated + entryBytes*entries + shadowBytes*shadows
	solve = matrix + rowBytes*rows
	return solve, max(solve, matrix+assemblyRowBytes*rows+tripletBytes*m.tripletsPerEntry*entries)
}

// Resident estimates the peak resident size for a whole matrix: what each rank takes whatever
// their number, and what they divide among them.
func (m Model) Resident(rows, entries float64) (each, divided float64) {
	_, peak := m.Data(rows, entries, 0)
	divided = distributedFactor * (peak - m.replicated)
	if m.Multigrid {
		divided += multigridBytes * entries
	}
	return processBytes + replicatedFactor*m.replicated, divided
}
