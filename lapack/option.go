package lapack

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/runtime"
)

// An Option changes what an operation does. Each operation lists those that it takes, and
// refuses the others. It also refuses two that set the same thing, such as [Lower] and [Upper].
// The zero Option changes nothing. Making an option is not collective.
type Option option.Of[settings]

const (
	gridShape option.Kind = 1 << iota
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
	metricCondition
	method

	placement = gridShape | blockSize
	accuracy  = illConditioned | errorBound
)

// settings are what the options have set. The letters are LAPACK's.
type settings struct {
	procs        *[2]int // of Onto
	block        *int
	formA, formB letters
	triangle     letters
	metric       collective.Array
	indices      [2]int
	interval     *[2]float64
	bound        *float64
	rank         *int
	condition    *float64
	method       string
}

func flag(kind option.Kind, name string) Option { return Option(option.New[settings](kind, name, nil)) }

func single(kind option.Kind, text string, apply func(*settings)) Option {
	return Option(option.Single(kind, text, apply))
}

// letterFor returns one of two letters, by whether an option was given.
func (o *operation[T]) letterFor(kind option.Kind, given, otherwise letters) letters {
	if o.Has(kind) {
		return given
	}
	return otherwise
}

var (
	// InPlace lets an operation overwrite its operands, to save memory. A matrix that
	// ScaLAPACK can factor where it lies, such as one made with [Mapping], is not
	// copied, and then holds the factors or arbitrary values. Any other is still copied, as are
	// sections and the wide matrix of [LeastSquares]. A solution of the shape of its
	// right-hand side is that array itself.
	//
	// Factors that live in their matrix give an error once it is freed, remapped or
	// written in any way, or the GLOBAL procedure that received it has returned. With no
	// matrix to refine against, a few more problems give an [*IllConditionedError].
	InPlace = flag(inPlace, "InPlace")

	// AcceptIllConditioned returns a result even if it may have no correct digit, in place
	// of an [*IllConditionedError]. Inverse iteration, for one, wants such solutions.
	AcceptIllConditioned = flag(illConditioned, "AcceptIllConditioned")

	// TransposeA uses the transpose of the matrix, or of the first of two.
	TransposeA = single(formOfA, "TransposeA", func(s *settings) { s.formA = "T" })
	// AdjointA is [TransposeA] with complex conjugation.
	AdjointA = single(formOfA, "AdjointA", func(s *settings) { s.formA = "C" })
	// TransposeB uses the transpose of the second matrix of a product.
	TransposeB = single(formOfB, "TransposeB", func(s *settings) { s.formB = "T" })
	// AdjointB is [TransposeB] with complex conjugation.
	AdjointB = single(formOfB, "AdjointB", func(s *settings) { s.formB = "C" })

	// Lower says that only the lower triangle of a matrix, with its diagonal, counts.
	Lower = single(triangle, "Lower", func(s *settings) { s.triangle = "L" })
	// Upper says that only the upper triangle of a matrix, with its diagonal, counts.
	Upper = single(triangle, "Upper", func(s *settings) { s.triangle = "U" })
	// UnitDiagonal takes the diagonal of a triangular matrix to be ones, whatever it holds.
	UnitDiagonal = flag(unitDiagonal, "UnitDiagonal")
	// FromRight makes [SolveTriangular] solve x·a = b.
	FromRight = flag(fromRight, "FromRight")
)

// ErrorBound has a solver store, on every rank, an estimated bound on the error of any
// element of a solution, relative to the largest. That costs about ten more solves with
// one right-hand side.
func ErrorBound(bound *float64) Option {
	return single(errorBound, "ErrorBound", func(s *settings) { s.bound = bound })
}

// NumericalRank has [SingularValues] or [SVD] store, on every rank, how many values exceed
// their own rounding times the longer extent. Unless the matrix is badly scaled, that is
// the rule of NumPy's matrix_rank.
func NumericalRank(count *int) Option {
	return single(rankCount, "NumericalRank", func(s *settings) { s.rank = count })
}

// Onto sets the shape of the process grid, which the first ranks of the team fill in
// row-major order. Rows and columns of it that would hold nothing are left out.
func Onto(rows, columns int) Option {
	return single(gridShape, fmt.Sprintf("Onto(%d, %d)", rows, columns), func(s *settings) { s.procs = &[2]int{rows, columns} })
}

// BlockSize sets the edge of the square blocks that are distributed over the grid.
func BlockSize(n int) Option {
	return single(blockSize, fmt.Sprintf("BlockSize(%d)", n), func(s *settings) { s.block = &n })
}

// Metric makes an eigenproblem generalised: a·v = λ·b·v, with b positive definite.
// The vectors then satisfy vᴴ·b·v = 1. [InPlace], [Lower] and [Upper] apply to b too.
func Metric[T Float](b *runtime.Array[T]) Option {
	return single(metric, "Metric", func(s *settings) { s.metric = (*dist.Array[T])(b) })
}

// MetricCondition has [Eigenvalues] or [Eigen] store, on every rank, the [Cholesky.Cond] of any [Metric].
func MetricCondition(condition *float64) Option {
	return single(metricCondition, "MetricCondition", func(s *settings) { s.condition = condition })
}

// IndexRange keeps only the eigenvalues lo to hi-1, counting from the lowest as 0.
func IndexRange(lo, hi int) Option {
	return single(subset, fmt.Sprintf("IndexRange(%d, %d)", lo, hi), func(s *settings) { s.indices = [2]int{lo, hi} })
}

// ValueRange keeps only the eigenvalues λ with lo ≤ λ < hi.
func ValueRange(lo, hi float64) Option {
	return single(subset, fmt.Sprintf("ValueRange(%v, %v)", lo, hi), func(s *settings) { s.interval = &[2]float64{lo, hi} })
}
