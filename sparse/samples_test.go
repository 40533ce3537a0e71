package sparse_test

import (
	"math"
	"math/big"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/internal/testing/env"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
	"github.com/trine-hpc/trine/sparse"
)

func TestSamples(t *testing.T) {
	facts := string(runtime.Must(os.ReadFile(env.DataPath(t, "facts.tsv"))))
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		j, checked := newJob(t, team), 0
		for row := range strings.Lines(facts) {
			if f := strings.Split(row, "\t"); f[1] == "matrix" {
				j.sampleAgreesWithItsFacts(f)
				checked++
			}
		}
		require.Greater(t, checked, 60)
		j.definiteSamplesAreSolved()
		j.aDriftedResidualIsNotTrusted()
		j.badlyScaledSamplesAreSolved()
	})
}

func (j job) sampleAgreesWithItsFacts(facts []string) {
	name, form, shape, stored, nonZero, norm := facts[0], facts[2], facts[3:5], facts[5], facts[6], facts[7]
	path := env.DataPath(j, name)
	a, err := sparse.Read(j.team, layout.Dist(layout.Cyclic(3)), path)
	switch {
	case strings.Contains(form, "complex"):
		require.ErrorContains(j, err, "it is complex", name)
		return
	case norm == "inf":
		require.ErrorContains(j, err, "NaN or infinite", name)
		return
	case strings.Contains(form, "array"):
		stored = nonZero
	}
	require.NoError(j, err)
	require.Equal(j, shape, []string{strconv.Itoa(a.Shape()[0]), strconv.Itoa(a.Shape()[1])}, name)
	require.Equal(j, stored, strconv.Itoa(a.Entries()), name)
	squares := []float64{0}
	a.DoNonZero(func(_, _ int, value float64) { squares[0] += value * value })
	require.NoError(j, mpi.Allreduce(j.team.Comm(), squares, mpi.Sum))
	want := runtime.Must(strconv.ParseFloat(norm, 64))
	require.InDelta(j, want, math.Sqrt(squares[0]), 1e-12*want, name)
	if size := a.Shape()[0] * a.Shape()[1]; size > 0 && size < 10_000 { // a norm cannot show a lost sign
		dense := runtime.Must(arrayio.Read[float64](j.team, layout.Dist(layout.Whole, layout.Whole).Ordered(layout.RowMajor), path))
		require.Equal(j, dense.Local().Data(), expanded(a), name)
	}
}

// sample returns a matrix, and its product with ones.
func (j job) sample(name string) (*sparse.Matrix, *vector) {
	a := runtime.Must(sparse.Read(j.team, blocks, env.DataPath(j, name+".mtx")))
	b := j.vector(blocks, slices.Repeat([]float64{1}, a.Shape()[0])...)
	return a, runtime.Must(b, a.Apply(b, b))
}

// trueResidual works in enough bits to be exact.
func (j job) trueResidual(a *sparse.Matrix, x, b *vector) float64 {
	xs, bs, sums := values(x), values(b), map[int]*big.Float{}
	a.DoNonZero(func(i, k int, value float64) {
		if sums[i] == nil {
			sums[i] = big.NewFloat(-bs[i]).SetPrec(256)
		}
		sums[i].Add(sums[i], new(big.Float).SetPrec(256).Mul(big.NewFloat(value), big.NewFloat(xs[k])))
	})
	r := make([]float64, len(bs))
	for i, sum := range sums {
		r[i], _ = sum.Float64()
	}
	require.NoError(j, mpi.Allreduce(j.team.Comm(), r, mpi.Sum))
	return floats.Norm(r, 2) / floats.Norm(bs, 2)
}

func (j job) definiteSamplesAreSolved() {
	for _, c := range []struct {
		name   string
		jacobi int // the textbook's iterations, from the samples' facts
		uneven bool
	}{{"LFAT5", 7, true}, {"bcsstk02_array", 40, false}, {"lund_a", 90, true}, {"ani4", 340, false}, {"1138_bus", 936, true}} {
		a, b := j.sample("matrices/" + c.name)
		preconditioners := []sparse.Operator{runtime.Must(sparse.Jacobi(a)), runtime.Must(sparse.IncompleteCholesky(a))}
		if env.HypreMissing() == nil {
			preconditioners = append(preconditioners, runtime.Must(sparse.AMG(a)))
		}
		for k, m := range preconditioners {
			x := j.zeros(a.Shape()[0])
			r := runtime.Must(sparse.CG(j.Context(), x, a, b, sparse.Precondition(m)))
			assert.Less(j, j.trueResidual(a, x, b), 1.001e-8, c.name)
			assert.Less(j, distanceFromOnes(x), 1e-6, c.name)
			if k == 0 && c.uneven {
				assert.Less(j, r.Iterations, c.jacobi*4/3, c.name)
			} else if k == 0 {
				assert.InEpsilon(j, c.jacobi, r.Iterations, 0.03, c.name)
			}
		}
	}
}

func distanceFromOnes(x *vector) float64 {
	return floats.Distance(values(x), slices.Repeat([]float64{1}, x.Shape()[0]), math.Inf(1))
}

// Where the residual first reaches 1e-8, these are wrong by 1 and by 30.
func (j job) badlyScaledSamplesAreSolved() {
	for _, name := range []string{"harder/watt_2", "harder/Pd"} {
		a, b := j.sample(name)
		x := j.zeros(a.Shape()[0])
		runtime.Must(sparse.GMRES(j.Context(), x, a, b, sparse.Precondition(runtime.Must(sparse.Jacobi(a))), sparse.Restart(130)))
		assert.Less(j, distanceFromOnes(x), 1e-5, name)
	}
}

func (j job) aDriftedResidualIsNotTrusted() {
	a, b := j.sample("matrices/bcsstk13")
	m, x := sparse.Precondition(runtime.Must(sparse.Jacobi(a))), j.zeros(a.Shape()[0])
	r := runtime.Must(sparse.CG(j.Context(), x, a, b, m))
	assert.Less(j, distanceFromOnes(x), 1e-9) // it is 2e-3 when the residual first reaches 1e-8
	assert.InEpsilon(j, j.trueResidual(a, x, b), r.Residual, 0.05)

	// The recurrence reaches this tolerance, and no x in float64 does.
	r, err := sparse.CG(j.Context(), x, a, b, m, sparse.Tolerance(1e-17))
	assert.ErrorIs(j, err, sparse.ErrNotConverged)
	assert.Equal(j, sparse.Stagnated, r.Stop)
	assert.Less(j, r.History[r.Iterations], 1e-17)
	assert.InDelta(j, 0, math.Log(r.Residual/j.trueResidual(a, x, b)), math.Log(4)) // it is all rounding
}
