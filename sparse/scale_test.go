package sparse_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/trine-hpc/trine/internal/testing/env"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
	"github.com/trine-hpc/trine/sparse"
)

func TestScaleOfRows(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		j := newJob(t, team)
		j.penaltiesAreSolved()
		j.scaledRowsAreSolved()
		j.unitsDoNotMatter()
		j.stiffInclusionsAreSolvedOrRefused()
		j.illConditioningTakesMoreIterations()
		j.unfinishedChecksAreNoSuccess()
		j.nearNullConstantIsChecked()
		j.zerosInTheSolutionAreNoAlarm()
		j.singularSystemsAreJudgedByConsistency()
		j.backwardErrorIsComponentwise()
	})
}

const edge, points = 9, edge * edge

func onBoundary(i int) bool { return i < edge || i >= points-edge || i%edge == 0 || i%edge == edge-1 }

// plate returns the singular Laplacian of a square grid, whose 3x3 middle has its own conductance.
func plate(middle float64) *mat.Dense {
	inside := func(i int) bool { return i/edge/3 == 1 && i%edge/3 == 1 }
	a := mat.NewDense(points, points, nil)
	join := func(i, k int) {
		c := 1.0
		if inside(i) && inside(k) {
			c = middle
		}
		a.Set(i, i, a.At(i, i)+c)
		a.Set(k, k, a.At(k, k)+c)
		a.Set(i, k, -c)
		a.Set(k, i, -c)
	}
	for i := range points {
		if i%edge > 0 {
			join(i, i-1)
		}
		if i >= edge {
			join(i, i-edge)
		}
	}
	return a
}

func penalised(a *mat.Dense, penalty float64) *mat.Dense {
	for i := range points {
		if onBoundary(i) {
			a.Set(i, i, a.At(i, i)+penalty)
		}
	}
	return a
}

func filled(value float64) []float64 { return slices.Repeat([]float64{value}, points) }

// An attempt is one way to solve a system.
type attempt struct {
	name     string
	solve    solver
	operator sparse.Operator
	option   sparse.Option
}

// attempts returns each solver that applies with each preconditioner, and without the matrix.
func (j job) attempts(dense *mat.Dense) (list []attempt) {
	a := j.assemble(blocks, dense)
	jacobi := runtime.Must(sparse.Jacobi(a))
	names, preconditioners := []string{"none", "jacobi", "the user's"}, []sparse.Operator{nil, jacobi, sparse.OperatorFunc(jacobi.Apply)}
	methods := map[string]solver{"GMRES": sparse.GMRES}
	if env.HypreMissing() == nil {
		names, preconditioners = append(names, "amg"), append(preconditioners, runtime.Must(sparse.AMG(a)))
	}
	if mat.Equal(dense, dense.T()) {
		methods["CG"] = sparse.CG
		names, preconditioners = append(names, "ic"), append(preconditioners, runtime.Must(sparse.IncompleteCholesky(a)))
	}
	for _, method := range []string{"CG", "GMRES"} {
		if solve := methods[method]; solve != nil {
			for k, m := range preconditioners {
				list = append(list, attempt{method + " with " + names[k], solve, a, sparse.Precondition(m)})
			}
			list = append(list, attempt{method + " with no matrix", solve, sparse.OperatorFunc(a.Apply), sparse.Option{}})
		}
	}
	return list
}

// allSolve requires every attempt to come within a share of the solution's size.
func (j job) allSolve(what string, dense *mat.Dense, b, guess, want []float64, share float64) {
	j.Helper()
	for _, c := range j.attempts(dense) {
		x := j.vector(blocks, guess...)
		r, err := c.solve(j.Context(), x, c.operator, j.vector(blocks, b...), c.option)
		if assert.NoError(j, err, "%s, by %s", what, c.name) {
			assert.Less(j, floats.Distance(want, values(x), math.Inf(1)), share*floats.Norm(want, math.Inf(1)), "%s, by %s", what, c.name)
			assert.Len(j, r.History, r.Iterations+1)
		}
	}
}

func (j job) penaltiesAreSolved() {
	for _, penalty := range []float64{1e8, 1e30} {
		dense, want := penalised(plate(1), penalty), j.integers(points)
		j.allSolve(fmt.Sprint("a penalty of ", penalty), dense, times(dense, want), filled(0), want, 1e-8)
		guess := slices.Clone(want)
		guess[40]++
		j.allSolve("a guess that is right on the rim", dense, times(dense, want), guess, want, 1e-8)
	}
}

func (j job) scaledRowsAreSolved() {
	dense, want := penalised(plate(1), 1), j.integers(points)
	b := times(dense, want)
	for i := range b {
		scale := math.Pow(10, float64(j.rand.IntN(81)-40))
		floats.Scale(scale, dense.RawRowView(i))
		b[i] *= scale
	}
	j.allSolve("rows at random", dense, b, filled(0), want, 1e-8)

	// The rounding of the rim's rows is then far larger than b.
	dense = penalised(plate(1), 1)
	var solution mat.VecDense
	for i := range b {
		if b[i] = 1; onBoundary(i) {
			b[i] = 0
		}
	}
	require.NoError(j, solution.SolveVec(dense, mat.NewVecDense(points, b)))
	for i := range b {
		if onBoundary(i) {
			floats.Scale(1e30, dense.RawRowView(i))
		}
	}
	j.allSolve("large rows with no load", dense, b, filled(0), solution.RawVector().Data, 1e-8)
}

func (j job) unitsDoNotMatter() {
	for _, unit := range []float64{1e-250, 1e250} {
		dense, want := penalised(plate(1), 1), j.integers(points)
		dense.Scale(unit, dense)
		j.allSolve(fmt.Sprint("a unit of ", unit), dense, times(dense, want), filled(0), want, 1e-6)
	}
	// All rows are on one rank, so the others have no weights.
	x, dense := j.zeros(points), penalised(plate(1), 1e30)
	runtime.Must(sparse.CG(j.Context(), x, j.assemble(layout.Serial, dense), j.vector(blocks, times(dense, filled(20))...)))
	assert.InDeltaSlice(j, filled(20), values(x), 1e-8)
}

// Neither the plain residual nor the weighted one shows the level of a stiff part that floats.
func (j job) stiffInclusionsAreSolvedOrRefused() {
	dense := penalised(plate(1e9), 1e30)
	b, guess := times(dense, filled(20)), filled(20)
	j.allSolve("an inclusion", dense, b, filled(0), filled(20), 1e-5)
	for _, i := range []int{30, 31, 32, 39, 40, 41, 48, 49, 50} {
		guess[i] = 19
	}
	j.allSolve("an inclusion at a wrong level", dense, b, guess, filled(20), 1e-5)

	for _, stiffness := range []float64{1e16 / 3, 0x1p72} {
		for _, c := range j.attempts(penalised(plate(stiffness), 1e30)) {
			r, err := c.solve(j.Context(), j.zeros(points), c.operator, j.vector(blocks, b...), c.option, sparse.MaxIterations(500))
			assert.Error(j, err, "%g by %s", stiffness, c.name)
			if c.name == "CG with jacobi" {
				assert.Equal(j, sparse.IllConditioned, r.Stop)
				assert.ErrorIs(j, err, sparse.ErrNotConverged)
				assert.ErrorContains(j, err, "too ill-conditioned")
			}
		}
	}
}

func hilbert(n int) *mat.Dense {
	a := mat.NewDense(n, n, nil)
	a.Apply(func(i, k int, _ float64) float64 { return 1 / float64(i+k+1) }, a)
	return a
}

// These rows are alike, and a residual of 1e-8 leaves x far from right.
func (j job) illConditioningTakesMoreIterations() {
	const n = 20
	chain := tridiagonal(n, -1, 2, -1) // its second half hangs on a weak spring
	for _, e := range [][3]float64{{9, 9, 1 + 0x1p-30}, {10, 10, 1 + 0x1p-30}, {9, 10, -0x1p-30}, {10, 9, -0x1p-30}, {n - 1, n - 1, 1}} {
		chain.Set(int(e[0]), int(e[1]), e[2])
	}
	ones := filled(1)[:n]
	j.allSolve("a weak spring", chain, times(chain, ones), make([]float64, n), ones, 1e-5)

	x := j.zeros(7)
	runtime.Must(sparse.CG(j.Context(), x, j.assemble(blocks, hilbert(7)), j.vector(blocks, times(hilbert(7), ones[:7])...)))
	assert.InDeltaSlice(j, ones[:7], values(x), 1e-6)

	// This factor is complete, so one iteration leaves only rounding, and no correct digit.
	a := j.assemble(layout.Serial, hilbert(12))
	_, err := sparse.CG(j.Context(), j.zeros(12), a, j.vector(blocks, times(hilbert(12), ones[:12])...), sparse.Precondition(runtime.Must(sparse.IncompleteCholesky(a))))
	assert.ErrorContains(j, err, "too ill-conditioned")
}

// Under some of these limits the residual is met while x has hardly a correct digit.
func (j job) unfinishedChecksAreNoSuccess() {
	const n = 8
	a, want := j.assemble(layout.Serial, hilbert(n)), j.integers(n)
	b := j.vector(blocks, times(hilbert(n), want)...)
	for limit := 4; limit <= 14; limit++ {
		for _, solve := range []solver{sparse.CG, sparse.GMRES} {
			x := j.zeros(n)
			if _, err := solve(j.Context(), x, a, b, sparse.MaxIterations(limit)); err == nil {
				assert.InDeltaSlice(j, want, values(x), 1e-4*floats.Norm(want, math.Inf(1)), "after %d iterations", limit)
			} else {
				assert.ErrorIs(j, err, sparse.ErrNotConverged)
			}
		}
	}
}

func (j job) zerosInTheSolutionAreNoAlarm() {
	want := filled(0)
	want[40] = 1
	for _, penalty := range []float64{1, 1e30} {
		dense := penalised(plate(1), penalty)
		j.allSolve("one spike", dense, times(dense, want), filled(0), want, 1e-6)
	}
}

func (j job) singularSystemsAreJudgedByConsistency() {
	local := filled(0)
	local[40], local[41] = 1, -1
	for _, c := range j.attempts(plate(1)) {
		_, err := c.solve(j.Context(), j.zeros(points), c.operator, j.vector(blocks, times(plate(1), local)...), c.option)
		assert.NoError(j, err, "a solution that is mostly zero, by %s", c.name)
	}
	b := filled(0)
	b[0], b[points-1] = 1, -1
	for _, middle := range []float64{1, 1e4} {
		dense := plate(middle)
		for _, c := range j.attempts(dense) {
			x := j.zeros(points)
			_, err := c.solve(j.Context(), x, c.operator, j.vector(blocks, b...), c.option)
			assert.NoError(j, err, "%g by %s", middle, c.name)
			assert.InDeltaSlice(j, b, times(dense, values(x)), 1e-7)
			_, err = c.solve(j.Context(), j.zeros(points), c.operator, j.vector(blocks, filled(1)...), c.option, sparse.MaxIterations(200))
			assert.Error(j, err, "%g by %s", middle, c.name)
		}
	}
}

func (j job) backwardErrorIsComponentwise() {
	for _, scale := range []float64{1, 1e20} {
		a := j.assemble(blocks, mat.NewDense(2, 2, []float64{2 * scale, -scale, 1, 3}))
		r, err := sparse.GMRES(j.Context(), j.vector(blocks, 1, 1), a, j.vector(blocks, scale, 6), sparse.MaxIterations(0))
		assert.ErrorIs(j, err, sparse.ErrNotConverged)
		assert.InEpsilon(j, (6-4)/(4+6.0), r.BackwardError, 1e-14)
	}
}

func (j job) nearNullConstantIsChecked() {
	// With this spring and this solution, b is exact.
	dense, want := plate(1), j.integers(points)
	dense.Set(7, 7, dense.At(7, 7)+0x1p-22)
	want[7] = 0
	for _, c := range j.attempts(dense) {
		x := j.zeros(points)
		_, err := c.solve(j.Context(), x, c.operator, j.vector(blocks, times(dense, want)...), c.option, sparse.MaxIterations(300))
		if strings.HasPrefix(c.name, "GMRES") && errors.Is(err, sparse.ErrNotConverged) {
			continue // each restart forgets the level
		}
		assert.NoError(j, err, c.name)
		assert.Less(j, floats.Distance(want, values(x), math.Inf(1)), 1e-5*floats.Norm(want, math.Inf(1)), c.name)
	}
}
