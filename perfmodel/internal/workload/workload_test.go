package workload

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/internal/costs/machine"
)

// laplacian lists the grid's entries one by one.
func laplacian(n int) *matrix {
	var entries []triplet
	for row := range int32(n * n * n) {
		entries = append(entries, triplet{row, row, 6})
		for _, stride := range []int32{1, int32(n), int32(n * n)} {
			if row/stride%int32(n) > 0 {
				entries = append(entries, triplet{row, row - stride, -1}, triplet{row - stride, row, -1})
			}
		}
	}
	m, err := newMatrix("laplacian", n*n*n, entries)
	if err != nil {
		panic(err)
	}
	return m
}

func partsOf(t *testing.T, w Workload, ranks, perHost int) ([]machine.Part, machine.Extrapolations) {
	job := &machine.Job{Ranks: ranks, PerHost: perHost}
	list, err := w.Parts(job)
	require.NoError(t, err)
	return list, job.Extrapolated
}

func iterations(t *testing.T, w Workload) fit.Range {
	r, err := w.Iterations(t.Context(), 1e-8)
	require.NoError(t, err)
	return r
}

func TestGridCountsEqualThoseOfItsMatrix(t *testing.T) {
	for _, n := range []int{1, 2, 3, 5, 8} {
		m := laplacian(n)
		assert.Equal(t, m.Summary().Entries, Grid(n).Summary().Entries)
		assert.InDelta(t, iterations(t, m).Mid, iterations(t, Grid(n)).Mid, 1)
		for ranks := 1; ranks <= n*n*n+1; ranks += 1 + ranks/20 {
			want, _ := partsOf(t, m, ranks, 3)
			got, _ := partsOf(t, Grid(n), ranks, 3)
			got = append(got, make([]machine.Part, ranks-len(got))...)
			for rank := range got {
				got[rank].Ragged = want[rank].Ragged // it is approximate
			}
			require.Equal(t, want, got, "%d points on %d ranks", n, ranks)
		}
	}
}

func TestSlabsExchangeWholePlanes(t *testing.T) {
	list, _ := partsOf(t, Grid(100), 4, 2)
	plane := machine.Traffic{Messages: 1, Bytes: 80_000}
	assert.Equal(t, machine.Part{Rows: 250_000, Entries: 1_740_000, Ragged: 5000, OnHost: plane, OffHost: plane}, list[1])
	assert.Zero(t, list[3].OffHost)
}

// The figures are those of trine bench cg.
func TestGridIterations(t *testing.T) {
	assert.Equal(t, fit.Exactly(234), iterations(t, Grid(100)))
}

func TestLongTrialsBecomeEstimates(t *testing.T) {
	works := []Workload{laplacian(24)}
	for name, equation := range map[string]Equation{"square:100": Poisson, "square:60:tri": Elasticity, "cube:24": Poisson} {
		w, err := ReadMesh(name, equation)
		require.NoError(t, err)
		works = append(works, w)
	}
	usual := maxVisits
	defer func() { maxVisits = usual }()
	for _, w := range works {
		maxVisits = usual
		counted := iterations(t, w)
		require.Equal(t, counted.Low, counted.High)
		maxVisits = counted.Mid * float64(w.Summary().Entries) / 2
		r := iterations(t, w)
		assert.True(t, r.Low < counted.Mid && counted.Mid < r.High, "%s takes %v, not %v", w.Summary().Name, counted.Mid, r)
	}
}

func TestMeshHalosFollowThePartition(t *testing.T) {
	w, err := ReadMesh("square:130", Elasticity)
	require.NoError(t, err)
	total := func(list []machine.Part) (rows, shadows float64) {
		for _, s := range list {
			rows, shadows = rows+s.Rows, shadows+s.Shadows()
		}
		return rows, shadows
	}
	list, extrapolated := partsOf(t, w, 2, 2)
	rows, shadows := total(list)
	assert.Zero(t, extrapolated)
	assert.EqualValues(t, 2*131*131, rows)
	assert.InEpsilon(t, 2*2*129, shadows, 0.4) // a straight cut

	finest, _ := partsOf(t, w, maxParts, 2)
	list, extrapolated = partsOf(t, w, 4*maxParts, 2)
	assert.Equal(t, machine.ScaledPartition, extrapolated)
	_, wide := total(finest)
	quarters, halves := total(list)
	assert.Equal(t, []float64{rows / 4, wide / 2}, []float64{quarters, halves})
}

func TestMatrixFiles(t *testing.T) {
	read := func(kind, body string) (Workload, error) {
		path := filepath.Join(t.TempDir(), "a.mtx")
		require.NoError(t, os.WriteFile(path, []byte("%%MatrixMarket matrix "+kind+"\n"+strings.ReplaceAll(body, ";", "\n")), 0o600))
		return ReadMatrix(path)
	}
	for kind, body := range map[string]string{
		"coordinate real symmetric":  "3 3 5;1 1 2;2 1 -1;2 3 -1;2 2 2;3 3 2",
		"coordinate integer general": "3 3 8;3 3 1;1 1 2;2 1 -1;1 2 -1;2 3 -1;3 2 -1;2 2 2;3 3 1",
		"array real symmetric":       "3 3;2;-1;0;2;-1;2",
	} {
		w, err := read(kind, body)
		require.NoError(t, err, kind)
		assert.Equal(t, []float64{2, -1, -1, 2, -1, -1, 2}, w.(*matrix).values, kind)
		assert.Equal(t, fit.Exactly(2), iterations(t, w))
	}
	var long strings.Builder // it takes several chunks
	for i := 1; i < 30_000; i++ {
		fmt.Fprintf(&long, "%d %[1]d 1;", i)
	}
	for _, c := range [][3]string{
		{"coordinate complex general", "1 1 1;1 1 1 0", "it is complex"},
		{"coordinate real general", "2 3 2;1 1 1;2 2 1", "it is 2x3"},
		{"coordinate real general", "2000000000 2000000000 1;1 1 1", "its diagonal has a zero"},
		{"coordinate real general", "2000000000 2000000000 2000000000;1 1 1", "line 3: the file ends after 1 entry"},
		{"coordinate real general", "1 1 1;1 1 1;1 1 1", "line 4: there are more entries"},
		{"coordinate real general", "30000 30000 30000;" + long.String() + "1 1 x", `line 30002: "x" is not a number`},
		{"coordinate real general", "1 1 1;1 1 nan", "line 3: entry (1,1) is NaN"},
		{"coordinate real general", "2 2 2;1 1 1;2 2 -1", "entry (2,2) is -1"},
		{"coordinate real general", "2 2 3;1 1 2;2 2 2;2 1 1", "entry (2,1) is 1 but (1,2) is 0"},
		{"coordinate real symmetric", "2 2 4;1 1 2;2 2 2;2 1 1;1 2 1", "line 6: entries (1,2) and (2,1) are both given"},
	} {
		_, err := read(c[0], c[1])
		assert.ErrorContains(t, err, "a.mtx: ")
		assert.ErrorContains(t, err, c[2])
	}
	w, err := read("coordinate real symmetric", "2 2 3;1 1 1;2 1 -3;2 2 2")
	require.NoError(t, err)
	_, err = w.Iterations(t.Context(), 1e-8)
	assert.ErrorIs(t, err, errIndefinite)
}
