package assembly

// Dirichlet holds the Dirichlet conditions of a problem. Each slice has an element for each
// degree of freedom of the whole mesh: with n components, component i of a node is n·node + i.
type Dirichlet struct {
	Constrained []bool
	Values      []float64 // 0 where it is not constrained
	// Reference is a field that is subtracted from the solution, so that the unknowns are small
	// and keep their digits. It is nil for zeros.
	Reference []float64
}

// NewDirichlet returns conditions that constrain nothing yet.
func NewDirichlet(dofs int) Dirichlet {
	return Dirichlet{Constrained: make([]bool, dofs), Values: make([]float64, dofs)}
}

// ReferenceAt returns the reference value of a degree of freedom.
func (d *Dirichlet) ReferenceAt(dof int) float64 {
	if d.Reference == nil {
		return 0
	}
	return d.Reference[dof]
}

// Eliminate applies Dirichlet conditions, and passes the rows that result to emit, in order and
// with ascending columns. The slices are valid only during that call.
//
// The column of a constrained degree of freedom moves to the right-hand side. Its row keeps the
// diagonal and gets 0 on the right, so it adds nothing to a residual or to the residual's scale.
func (r *Rows) Eliminate(d *Dirichlet, emit func(dof int, columns []int, values []float64)) {
	n := r.components
	var columns []int
	var values []float64
	for row, node := range r.nodes {
		blocks := r.blocks[n*n*r.pattern.Start[row]:]
		for i := range n {
			dof, rhs := int(node)*n+i, r.RHS[row*n+i]
			constrainedRow := d.Constrained[dof]
			columns, values = columns[:0], values[:0]
			for entry, other := range r.pattern.Neighbours(row) {
				for j, value := range blocks[(entry*n+i)*n:][:n] {
					column := int(other)*n + j
					constrainedColumn := d.Constrained[column]
					if column == dof || !constrainedRow && !constrainedColumn {
						columns, values = append(columns, column), append(values, value)
					}
					// A uniform field exerts no force, so only differences from this node's reference value count.
					if constrainedColumn {
						rhs -= value * (d.Values[column] - d.ReferenceAt(int(node)*n+j))
					} else if d.Reference != nil {
						rhs -= value * (d.Reference[column] - d.Reference[int(node)*n+j])
					}
				}
			}
			if constrainedRow {
				rhs = 0
			}
			r.RHS[row*n+i] = rhs
			emit(dof, columns, values)
		}
	}
}
