package sparse_test

import (
	"math"

	"github.com/james-bowman/sparse/blas"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse"
)

func (j job) productsMatchDense() {
	for _, shape := range [][2]int{{1, 1}, {2, 2}, {17, 17}, {5, 12}, {12, 5}} {
		rows, columns := shape[0], shape[1]
		dense, x := j.random(rows, columns), j.integers(columns)
		for _, m := range j.mappings(rows) {
			a := j.assemble(m, dense)
			require.Equal(j, dense.RawMatrix().Data, expanded(a))
			for _, of := range []layout.Mapping{blocks, layout.Replicated, blocks.Shadow(2)} {
				y := j.vector(m, j.integers(rows)...)
				require.NoError(j, a.Apply(y, j.vector(of, x...)))
				require.Equal(j, times(dense, x), values(y), "%v times %v", a, of)
			}
			if rows == columns {
				y := j.vector(m, x...)
				require.NoError(j, a.Apply(y, y))
				require.Equal(j, times(dense, x), values(y), "%v in place", a)
			}
		}
	}
}

func (j job) longProductOnSections() {
	const n = 100_000 // several chunks of triplets, and strides of rows
	var entries sparse.Triplets
	for i := j.team.Rank(); i < n; i += j.team.Size() {
		entries.Add(i, n-1-i, 2)
		entries.Add(i, i, 1)
	}
	a := runtime.Must(sparse.Assemble(j.team, blocks, n, n, &entries))
	assert.Equal(j, 2*n, a.Entries())
	both := runtime.Must(global.FromFunc(j.team, layout.Dist(layout.Whole, layout.Block), []int{2, n}, func(i []int) float64 { return float64(i[1]) }))
	y := runtime.Must(both.Section(layout.At(0), layout.All))
	require.NoError(j, a.Apply(y, runtime.Must(both.Section(layout.At(1), layout.All))))
	for i, got := range values(y) {
		if want := float64(2*(n-1-i) + i); got != want {
			j.Fatalf("element %d is %v, want %v", i, got, want)
		}
	}
}

func (j job) gonumBlocksAreAdded() {
	var entries sparse.Triplets
	entries.AddNonZeros(1, 0, mat.NewBandDense(2, 2, 0, 1, []float64{1, 2, 3, 0}))
	y := j.zeros(3)
	require.NoError(j, runtime.Must(sparse.Assemble(j.team, blocks, 3, 2, &entries)).Apply(y, j.vector(blocks, 1, 10)))
	n := float64(j.team.Size())
	assert.Equal(j, []float64{0, 21 * n, 30 * n}, values(y))
}

func (j job) rawMatricesAreAdded() {
	raw := &blas.SparseMatrix{I: 2, J: 3, Indptr: make([]int, 3)}
	raw.Set(1, 2, 3)
	raw.Set(0, 1, 1)
	raw.Set(1, 0, 2)
	fromLast := func(add func(*sparse.Triplets)) (*sparse.Matrix, error) {
		var entries sparse.Triplets
		if j.team.Rank() == j.team.Size()-1 {
			add(&entries)
		}
		return sparse.Assemble(j.team, blocks, 3, 3, &entries)
	}
	assert.Equal(j, []float64{0, 0, 0, 0, 1, 0, 2, 0, 3}, expanded(runtime.Must(fromLast(func(e *sparse.Triplets) { e.AddCSR(1, 0, raw) }))))
	assert.Equal(j, []float64{0, 0, 2, 0, 1, 0, 0, 0, 3}, expanded(runtime.Must(fromLast(func(e *sparse.Triplets) { e.AddCSC(0, 1, raw) }))))
	for _, c := range []struct {
		m      *blas.SparseMatrix
		phrase string
	}{
		{nil, "it is nil"},
		{&blas.SparseMatrix{I: 2, J: 2, Indptr: []int{0, 0}}, "must be I+1"},
		{&blas.SparseMatrix{I: 1, J: 2, Indptr: []int{1, 2}, Ind: []int{1}, Data: []float64{1}}, "must start at 0"},
		{&blas.SparseMatrix{I: 2, J: 2, Indptr: []int{0, 9, 0}}, "never fall"},
		{&blas.SparseMatrix{I: 1, J: 2, Indptr: []int{0, 1}, Ind: []int{1}}, "Ind has length 1 and Data 0"},
		{&blas.SparseMatrix{I: 1, J: 2, Indptr: []int{0, 1}, Ind: []int{2}, Data: []float64{1}}, "Ind[0] is 2"},
	} {
		_, err := fromLast(func(e *sparse.Triplets) { e.AddCSR(0, 0, c.m) })
		assert.ErrorContains(j, err, c.phrase)
	}
}

func (j job) symmetryIsJudged() {
	for _, scale := range []float64{1, 1e-200, 1e200} {
		dense := j.definite(20)
		dense.Set(3, 3, 1e30) // a penalty must not hide the rest
		dense.Set(2, 17, 0.1+0.2)
		dense.Set(17, 2, math.Nextafter(0.3, 1))
		dense.Scale(scale, dense)
		assert.True(j, runtime.Must(j.assemble(blocks, dense).IsSymmetric()))
		dense.Set(17, 2, 0.300001*scale)
		assert.False(j, runtime.Must(j.assemble(blocks, dense).IsSymmetric()))
	}
	hidden := mat.NewDense(4, 4, []float64{2e20, -1e20, 0, 0, -1e20, 2e20, 0, 0, 0, 0, 2, -1, 0, 0, 1, 2})
	assert.False(j, runtime.Must(j.assemble(blocks, hidden).IsSymmetric()), "large rows must not hide the rest")
	assert.False(j, runtime.Must(j.assemble(blocks, mat.NewDense(2, 3, nil)).IsSymmetric()))
}

func (j job) badMatricesAreRefused() {
	lastGives := func(row, column int, value float64) error {
		var entries sparse.Triplets
		if j.team.Rank() == j.team.Size()-1 {
			entries.Add(row, column, value)
		}
		_, err := sparse.Assemble(j.team, blocks, 4, 5, &entries)
		return err
	}
	assert.ErrorContains(j, lastGives(4, 0, 1), "the entry at (4,0) is outside the 4x5 matrix")
	assert.ErrorContains(j, lastGives(0, -1, 1), "(0,-1) is outside")
	assert.ErrorIs(j, lastGives(0, 4, math.NaN()), sparse.ErrNotFinite)
	_, err := sparse.Assemble(j.team, blocks, 1<<40, 1<<40, nil)
	assert.ErrorContains(j, err, "use more ranks")
	if j.team.Size() > 1 {
		_, err = sparse.Assemble(j.team, layout.Replicated, 4, 4, nil)
		assert.ErrorContains(j, err, "several ranks")
		_, err = sparse.Assemble(j.team, blocks, 4, 4+j.team.Rank(), nil)
		assert.ErrorIs(j, err, runtime.ErrMismatch)
		pair := []*sparse.Matrix{j.assemble(blocks, j.definite(4)), j.assemble(blocks, j.definite(4))}
		assert.ErrorIs(j, pair[j.team.Rank()%2].Apply(j.zeros(4), j.zeros(4)), runtime.ErrMismatch)
	}
	assert.ErrorContains(j, j.assemble(blocks, j.random(4, 5)).Apply(j.zeros(4), j.zeros(4)), "x has shape 4; it must be 5")
	assert.ErrorContains(j, (*sparse.Matrix)(nil).Apply(j.zeros(4), j.zeros(4)), "there is no matrix")
}
