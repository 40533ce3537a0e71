package lapack

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/runtime"
)

// An Option changes what an operation does. Each operation lists those that it
// takes, and refuses the others. The zero Option changes nothing. Making an option
// is not collective.
type Option struct {
	kind  optionKind
	name  string
	apply func(*settings)
}

type optionKind int

const (
	gridShape optionKind = 1 << iota
	blockSize
	inPlace
	formOfA
	formOfB
	triangle
	unitDiagonal
	fromRight
	metric
	subset
	illConditioned
	errorBound
	rankCount

	placement = gridShape | blockSize
	accuracy  = illConditioned | errorBound
)

// settings are what the options have said. The letters are LAPACK's.
type settings struct {
	given        optionKind
	grid         grid
	formA, formB letters
	triangle     letters
	metric       array
	indices      [2]int
	interval     *[2]float64
	bound        *float64
	rank         *int
}

func (s *settings) has(kind optionKind) bool { return s.given&kind != 0 }

// pick returns the letter for whether an option was given.
func (s *settings) pick(kind optionKind, given, otherwise letters) letters {
	if s.has(kind) {
		return given
	}
	return otherwise
}

func settle(allowed optionKind, options []Option) (s settings, names []string, err error) {
	s.formA, s.formB = "N", "N"
	for _, o := range options {
		switch {
		case o.kind == 0:
			continue
		case o.kind&allowed == 0:
			err = fmt.Errorf("it does not take the option %s", o.name)
		case s.has(o.kind):
			err = fmt.Errorf("the option %s repeats or contradicts an earlier one", o.name)
		case o.apply != nil:
			o.apply(&s)
		}
		s.given, names = s.given|o.kind, append(names, o.name)
	}
	return s, names, err
}

var (
	// InPlace lets an operation overwrite its operands, to save memory. A matrix that
	// ScaLAPACK can factor where it lies, such as one made with [Mapping], is not
	// copied, and then holds the factors or rubbish. Any other is still copied, as are
	// sections and the wide matrix of [LeastSquares]. A solution of the shape of its
	// right-hand side is that array itself.
	//
	// Factors that live in their matrix give an error once it is freed, remapped or
	// written in any way, or the GLOBAL procedure that received it has returned. With no
	// matrix to refine against, a few more problems give an [*IllConditionedError].
	InPlace = Option{kind: inPlace, name: "InPlace"}

	// AcceptIllConditioned returns a result even if it may have no correct digit, in place
	// of an [*IllConditionedError]. Inverse iteration, for one, wants such solutions.
	AcceptIllConditioned = Option{kind: illConditioned, name: "AcceptIllConditioned"}

	// TransposeA uses the transpose of the matrix, or of the first of two.
	TransposeA = Option{formOfA, "TransposeA", func(s *settings) { s.formA = "T" }}
	// AdjointA is [TransposeA] with complex conjugation.
	AdjointA = Option{formOfA, "AdjointA", func(s *settings) { s.formA = "C" }}
	// TransposeB uses the transpose of the second matrix of a product.
	TransposeB = Option{formOfB, "TransposeB", func(s *settings) { s.formB = "T" }}
	// AdjointB is [TransposeB] with complex conjugation.
	AdjointB = Option{formOfB, "AdjointB", func(s *settings) { s.formB = "C" }}

	// Lower says that only the lower triangle of a matrix, with its diagonal, counts.
	Lower = Option{triangle, "Lower", func(s *settings) { s.triangle = "L" }}
	// Upper says that only the upper triangle of a matrix, with its diagonal, counts.
	Upper = Option{triangle, "Upper", func(s *settings) { s.triangle = "U" }}
	// UnitDiagonal takes the diagonal of a triangular matrix to be ones, whatever it holds.
	UnitDiagonal = Option{kind: unitDiagonal, name: "UnitDiagonal"}
	// FromRight makes [SolveTriangular] solve x·a = b.
	FromRight = Option{kind: fromRight, name: "FromRight"}
)

// ErrorBound has a solver store, on every rank, an estimated bound on the error of any
// element of a solution, relative to the largest. That costs about ten more solves with
// one right-hand side.
func ErrorBound(bound *float64) Option {
	return Option{errorBound, "ErrorBound", func(s *settings) { s.bound = bound }}
}

// NumericalRank has [SingularValues] or [SVD] store, on every rank, how many values exceed
// their own rounding times the longer extent. Unless the matrix is badly scaled, that is
// the rule of NumPy's matrix_rank.
func NumericalRank(count *int) Option {
	return Option{rankCount, "NumericalRank", func(s *settings) { s.rank = count }}
}

// Onto sets the shape of the process grid, which the first ranks of the team fill in
// row-major order. Rows and columns of it that would hold nothing are left out.
func Onto(rows, columns int) Option {
	return Option{gridShape, fmt.Sprintf("Onto(%d, %d)", rows, columns), func(s *settings) { s.grid.procs = [2]int{rows, columns} }}
}

// BlockSize sets the edge of the square blocks that are dealt round the grid.
func BlockSize(n int) Option {
	return Option{blockSize, fmt.Sprintf("BlockSize(%d)", n), func(s *settings) { s.grid.block = n }}
}

// Metric makes an eigenproblem generalised: a·v = λ·b·v, with b positive definite.
// The vectors then satisfy vᴴ·b·v = 1. [InPlace], [Lower] and [Upper] apply to b too.
func Metric[T Float](b *runtime.Array[T]) Option {
	return Option{metric, "Metric", func(s *settings) { s.metric = (*dist.Array[T])(b) }}
}

// IndexRange keeps only the eigenvalues lo to hi-1, counting from the lowest as 0.
func IndexRange(lo, hi int) Option {
	return Option{subset, fmt.Sprintf("IndexRange(%d, %d)", lo, hi), func(s *settings) { s.indices = [2]int{lo, hi} }}
}

// ValueRange keeps only the eigenvalues λ with lo ≤ λ < hi.
func ValueRange(lo, hi float64) Option {
	return Option{subset, fmt.Sprintf("ValueRange(%v, %v)", lo, hi), func(s *settings) { s.interval = &[2]float64{lo, hi} }}
}
