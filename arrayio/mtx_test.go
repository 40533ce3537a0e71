package arrayio_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

const (
	mm      = "%%MatrixMarket "
	general = mm + "matrix coordinate real general\n"
)

func denseText(shape []int) string {
	text := fmt.Appendf(nil, "%smatrix array real general\n%d %d\n", mm, shape[0], shape[1])
	each(shape, layout.ColumnMajor, func(i []int) { text = fmt.Appendln(text, formula(i)) })
	return string(text)
}

func TestMtxForms(t *testing.T) {
	type matrix = [3][3]complex128
	runtest.Run(t, allRanks, func(t *testing.T, team *runtime.Team) {
		for _, c := range []struct {
			text string
			want matrix
		}{
			{"\ufeff %matrixmarket MATRIX Coordinate Real General\r\n\r\n%\r\n3 3 2\r\n1\t3 1.5D1 % note\r\n% c\r\n\r\n 2 1 -2", matrix{{0, 0, 15}, {-2}}},
			// The sum depends on the order.
			{general + "3 3 4\n2 3 1e17\n2 3 1\n2 3 -1e17\n2 3 2\n", matrix{{}, {0, 0, 2}}},
			{general + "3 3 1\n%" + strings.Repeat("1 1 1 ", 100_000) + "\n3 2 7\n", matrix{{}, {}, {0, 7}}},
			{mm + "matrix coordinate pattern symmetric\n3 3 4\n2 1\n1 3\n3 3\n2 1\n", matrix{{0, 2, 1}, {2}, {1, 0, 1}}},
			{mm + "matrix coordinate integer skew-symmetric\n3 3 2\n3 1 4\n2 2 0\n", matrix{{0, 0, -4}, {}, {4}}},
			{mm + "matrix coordinate complex hermitian\n3 3 2\n1 2 1 2\n3 3 5 0\n", matrix{{0, 1 + 2i}, {1 - 2i}, {0, 0, 5}}},
			{mm + "matrix array real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", matrix{{1, 2, 3}, {2, 4, 5}, {3, 5, 6}}},
			{mm + "matrix array complex skew-symmetric\n3 3\n1 1\n2 0\n3 0\n", matrix{{0, -1 - 1i, -2}, {1 + 1i, 0, -3}, {2, 3}}},
		} {
			want := func(i []int) complex128 { return c.want[i[0]][i[1]] }
			expect(t, team, tiles, put(t, team, "a.MTX.GZ", c.text), []int{3, 3}, want)
			path := put(t, team, "a.mtx", c.text)
			for _, m := range mappings(team, 2) {
				expect(t, team, m, path, []int{3, 3}, want)
			}
		}

		want := listed[int32](5, 0, 7)
		for _, text := range []string{
			general + "1 3 2\n1 3 7\n1 1 5\n",
			mm + "matrix array real general\n3 1\n5\n0\n7.0\n",
			mm + "vector coordinate integer general\n3 3\n3 9\n1 5\n3 -2\n",
		} {
			expect(t, team, line, put(t, team, "v.mtx", text), []int{3}, want)
		}
		vector := inDir("v.mtx")
		require.Equal(t, arrayio.Info{Shape: []int{3}, Type: "int64"}, runtime.Must(arrayio.Stat(team, vector)))
		expect(t, team, layout.Replicated, vector, []int{3}, want)
		expect(t, team, byRows, vector, []int{3, 1}, want)
	})
}

func TestMtxFaults(t *testing.T) {
	const (
		symmetric = mm + "matrix coordinate real symmetric\n"
		skew      = mm + "matrix coordinate real skew-symmetric\n"
	)
	filler := strings.Repeat("1 1 0.0000000000000000000\n\n", 70_000) // several rounds on any team here
	runtest.Run(t, allRanks, func(t *testing.T, team *runtime.Team) {
		for _, c := range []struct {
			text string
			line int
			want string
		}{
			{general + "% c\n3 3\n", 3, "the size line"},
			{general + "3 3 3\n1 1 1\n2 2 2\n", 4, "ends after 2 entries, but line 2 promises 3"},
			{mm + "matrix array real general\n9000000 9000000\n1\n", 3, "ends after 1 entry"},
			{general + "3 3 1\n1 1 1\n\n2 2 2\n3 3 x\n", 5, "more entries than the 1"},
			{general + "3 3 3\n1 1 1\n1 4 1\n0 1 1\n", 4, "column 4 is out of range"},
			{general + "3 3 1\n0 1 1\n", 3, "row 0 is out of range"},
			{general + "3 3 1\n1.5 1 1\n", 3, `the row is "1.5"`},
			{general + "3 3 1\n1 1 1 1\n", 3, `needs "row column value"`},
			{general + "3 3 3\n3 3 0.5\n1 1 1.5\n1 1 x\n", 3, "entry (3,3): int64 cannot hold 0.5"},
			{general + "3 3 1\n1 1 -9223372036854775809\n", 3, "lost its last digits"},
			{general + "3 3 2\n1 1 9223372036854775807\n1 1 1\n", 4, "the sum is out of range"},
			{symmetric + "3 3 4\n3 1 1\n2 1 0\n1 2 0\n1 3 1\n", 5, "entries (1,2) and (2,1) are both given"},
			{skew + "3 3 2\n2 1 1\n2 2 1\n", 4, "the diagonal entry"},
			{skew + "3 3 1\n2 1 -9223372036854775808\n", 3, "entry (1,2): int64 cannot hold"},
			{general + "3 3 2\n1 1 1\n" + strings.Repeat("1", 1<<20) + " 1 1\n", 4, "longer than the limit"},
			{symmetric + "3 3 70003\n1 3 1\n" + filler + "3 1 1\nx\n", 140_004, "both given"},
		} {
			refused[int64](t, team, tiles, put(t, team, "a.mtx", c.text), c.line, c.want)
			refused[int64](t, team, byRows, put(t, team, "a.mtx.gz", c.text), c.line, c.want)
		}
		refused[float32](t, team, tiles, put(t, team, "a.mtx", general+"1 1 2\n1 1 3e38\n1 1 3e38\n"), 4, "the sum is out of range")
		refused[bool](t, team, tiles, put(t, team, "a.mtx", general+"1 1 2\n1 1 1\n1 1 1\n"), 4, "the sum is out of range")

		text := general + "1 1 1\n1 1 1\n"
		z := zipped(t, text)
		refused[float64](t, team, tiles, putRaw(t, team, "cut.mtx.gz", z[:len(z)-4]), 4, "truncated")
		refused[float64](t, team, tiles, putRaw(t, team, "sum.mtx.gz", z[:len(z)-8]+"01234567"), 4, "invalid checksum")
		refused[float64](t, team, tiles, putRaw(t, team, "plain.mtx.gz", text), 0, "right extension")
		refused[float64](t, team, tiles, putRaw(t, team, "plain.mtx.bz2", text), 1, "right extension")

		_, err := arrayio.Read[float64](team, byRows, put(t, team, "huge.mtx", general+"90000000 90000000 0\n"))
		require.ErrorContains(t, err, "spread it over more hosts")
	})
}

func TestMtxWriting(t *testing.T) {
	runtest.Run(t, allRanks, func(t *testing.T, team *runtime.Team) {
		alone := runtime.Must(team.Split(team.Rank()))
		defer func() { require.NoError(t, alone.Close()) }()
		// The last three are cut across the columns, down them, and both ways.
		for _, shape := range [][]int{{0, 3}, {3, 0}, {7, 5}, {301, 400}, {70_001, 1}, {17_000, 4}} {
			want := denseText(shape)
			a := runtime.Must(global.FromFunc(team, tiles.Ordered(layout.RowMajor), shape, formula))
			require.NoError(t, arrayio.Write(inDir("a.mtx"), a))
			require.True(t, want == contents(t, inDir("a.mtx")), "the text of %v", shape)
			expect(t, team, byRows, inDir("a.mtx"), shape, formula)

			require.NoError(t, arrayio.Write(inDir("a.mtx.gz"), a))
			if team.Rank() == 0 {
				packed := contents(t, inDir("a.mtx.gz"))
				text := runtime.Must(io.ReadAll(runtime.Must(gzip.NewReader(strings.NewReader(packed)))))
				require.True(t, want == string(text), "the compressed text of %v", shape)
				require.NoError(t, arrayio.Write(inDir("alone.mtx.gz"), runtime.Must(global.FromFunc(alone, byRows, shape, formula))))
				require.True(t, packed == contents(t, inDir("alone.mtx.gz")), "the compressed bytes of %v", shape)
			}
		}
	})
}
