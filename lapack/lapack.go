// Package lapack is dense linear algebra on distributed arrays, by ScaLAPACK.
// It takes care of grids, descriptors, workspaces and alignment rules.
//
//	x, err := lapack.Solve(a, b)
//
//	lu, err := lapack.FactorLU(a) // stays block-cyclic, for many solves
//	x, err = lu.Solve(b)
//
// Operands are arrays or sections with any mapping, all of one team. One axis is a
// vector, and two are a matrix. They are left unchanged unless [InPlace] is given.
//
// A solution has the mapping of its right-hand side, and an inverse that of its
// matrix. Other results are block-cyclic. Every operation that computes takes the
// options [Onto] and [BlockSize].
//
// A result that may have no correct digit is an [*IllConditionedError]. Matrices are scaled
// and solutions refined first, so one that is only badly scaled is solved.
//
// All ranks get the same error. One goroutine of a process at a time may be in this
// package, since BLACS keeps global state.
package lapack

import (
	"errors"
	"fmt"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/lapack/internal/scalapack"
)

// Float is an element type that ScaLAPACK computes with.
type Float interface {
	float32 | float64 | complex64 | complex128
}

// A SingularError says that a matrix has no inverse, or for least squares, that it
// does not have full rank.
type SingularError struct {
	// Index is the first column, from 0, that is zero or a combination of those before
	// it. In a wide matrix it is a row, and in a triangular one a zero on the diagonal.
	Index int
	what  string
}

// Error names the column.
func (e *SingularError) Error() string {
	if e.what == "" {
		return fmt.Sprintf("the matrix is singular: element %d of its diagonal, counting from 0, is zero", e.Index)
	}
	return fmt.Sprintf("the matrix is singular: %s %d, counting from 0, is zero or a combination of those before it", e.what, e.Index)
}

// A NotPositiveDefiniteError says that a symmetric or Hermitian matrix has an
// eigenvalue that is not positive, at least to within rounding.
type NotPositiveDefiniteError struct {
	Index int // the row and column, from 0, at which the factorisation stopped
}

// Error names the column.
func (e *NotPositiveDefiniteError) Error() string {
	return fmt.Sprintf("the matrix is not positive definite: the factorisation stopped at column %d, counting from 0", e.Index)
}

var (
	// ErrNotFinite marks an operand that holds a NaN or an infinity, or a result that overflows.
	ErrNotFinite = collective.ErrNotFinite
	// ErrNotSymmetric marks a matrix that had to be symmetric or, if complex, Hermitian.
	ErrNotSymmetric = errors.New("not symmetric")
	// ErrNotConverged marks eigenvalues, singular values or their vectors that could not
	// be found to working accuracy.
	ErrNotConverged = collective.ErrNotConverged
	// ErrTooLarge marks an operand or workspace of which a rank would hold 2^31
	// elements or more.
	ErrTooLarge = scalapack.ErrTooLarge
)
