package sparse_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse"
)

type vector = runtime.Array[float64]

var blocks = layout.Dist(layout.Block)

// job is what the checks of one launch share.
type job struct {
	*testing.T
	team *runtime.Team
	rand *rand.Rand // alike on all ranks
}

func newJob(t *testing.T, team *runtime.Team) job { return job{t, team, rand.New(rand.NewPCG(8, 1))} }

func (j job) mappings(n int) []layout.Mapping {
	owners := make([]int, n)
	for i := range owners {
		owners[i] = j.rand.IntN(j.team.Size())
	}
	return []layout.Mapping{blocks, layout.Dist(layout.Cyclic(2)), layout.Dist(layout.Indirect(owners...)), layout.Serial, blocks.Shadow(1)}
}

// assemble gives each entry in two parts, on random ranks.
func (j job) assemble(m layout.Mapping, dense *mat.Dense) *sparse.Matrix {
	var entries sparse.Triplets
	rows, columns := dense.Dims()
	for i := range rows {
		for k, value := range dense.RawRowView(i) {
			for range 2 {
				if j.rand.IntN(j.team.Size()) == j.team.Rank() && value != 0 {
					entries.Add(i, k, value/2)
				}
			}
		}
	}
	return runtime.Must(sparse.Assemble(j.team, m, rows, columns, &entries))
}

func (j job) vector(m layout.Mapping, values ...float64) *vector {
	return runtime.Must(global.FromFunc(j.team, m, []int{len(values)}, func(i []int) float64 { return values[i[0]] }))
}

func (j job) zeros(n int) *vector { return j.vector(blocks, make([]float64, n)...) }

func (j job) integers(n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(j.rand.IntN(19) - 9)
	}
	return values
}

func (j job) random(rows, columns int) *mat.Dense {
	values := j.integers(rows * columns)
	for i := range values {
		if j.rand.IntN(4) > 0 {
			values[i] = 0
		}
	}
	return mat.NewDense(rows, columns, values)
}

// definite returns a sparse positive definite matrix.
func (j job) definite(n int) *mat.Dense {
	a := j.random(n, n)
	a.Add(a, mat.DenseCopyOf(a.T()))
	for i := range n {
		a.Set(i, i, 1+floats.Norm(a.RawRowView(i), 1))
	}
	return a
}

func tridiagonal(n int, below, on, above float64) *mat.Dense {
	a := mat.NewDense(n, n, nil)
	for i := range n {
		if a.Set(i, i, on); i > 0 {
			a.Set(i, i-1, below)
			a.Set(i-1, i, above)
		}
	}
	return a
}

func values(x *vector) []float64 { return runtime.Must(global.ToSlice(x, global.AllRanks)) }

func times(a *mat.Dense, x []float64) []float64 {
	var y mat.VecDense
	y.MulVec(a, mat.NewVecDense(len(x), x))
	return y.RawVector().Data
}

// requireHonest checks a result against the residual of a dense product.
func (j job) requireHonest(r sparse.Result, x *vector, a *mat.Dense, b []float64) {
	j.Helper()
	residual := floats.Distance(times(a, values(x)), b, 2) / floats.Norm(b, 2)
	require.InDelta(j, residual, r.Residual, 1e-12+1e-6*residual)
	require.Len(j, r.History, r.Iterations+1)
}
