package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/layout"
)

func TestPeersAndTrineGetTheSameLayouts(t *testing.T) {
	const n = 301
	same := func(text string, b blockCyclic) {
		m, err := layout.Parse(text)
		require.NoError(t, err)
		l, err := layout.New(m, ranks, n, n)
		require.NoError(t, err)
		for i := range n {
			for j := range n {
				if want := i/b[2]%b[0]*b[1] + j/b[3]%b[1]; l.Owner(i, j) != want {
					t.Fatalf("%s gives (%d,%d) to rank %d, and the peers to rank %d", text, i, j, l.Owner(i, j), want)
				}
			}
		}
	}
	for _, m := range allMoves(n) {
		same(m.from, m.src)
		same(m.to, m.dst)
	}
}

func TestChooseMoves(t *testing.T) {
	chosen, err := chooseMoves("f,a", 8)
	require.NoError(t, err)
	assert.Equal(t, []move{allMoves(8)[5], allMoves(8)[0]}, chosen)
	_, err = chooseMoves("ag", 8)
	assert.ErrorContains(t, err, "'g'")
	_, err = chooseMoves("", 8)
	assert.ErrorContains(t, err, "empty")
}

func TestTrineMustBeatBothPeers(t *testing.T) {
	moves := allMoves(8)
	rows := []row{
		{move: moves[0], path: "shared", trine: 0.01, messages: 0.04, alltoallw: 0.02, gemr2d: 1.5, memcpy: 0.008},
		{move: moves[1], trine: 2, alltoallw: 1, gemr2d: 3},
		{move: moves[2], trine: 2, alltoallw: 3, gemr2d: 2},
	}
	assert.Contains(t, table(rows[:1]), "| a | `(BLOCK,*)` | `(*,BLOCK)` | 10 | shared | 40 | 20 | 1500 | 8 | 2.00 | 150.00 | 0.50 | 1.25 |\n")
	assert.NoError(t, verdict(rows[:1]))
	assert.ErrorContains(t, verdict(rows), "case b, c")
}

func TestEveryEntrantReports(t *testing.T) {
	*root, *size, *launches, *repeats = "../..", 64, 1, 1
	dir := t.TempDir()
	require.NoError(t, build(t.Context(), dir))
	r, err := measure(t.Context(), dir, allMoves(*size)[4])
	require.NoError(t, err)
	assert.Positive(t, min(r.trine, r.messages, r.alltoallw, r.gemr2d, r.memcpy))
	assert.Contains(t, []string{"shared", "messages"}, r.path)
	for _, d := range allDuels(*size, 1) {
		line, _, err := duelRow(t.Context(), dir, d)
		require.NoError(t, err)
		assert.Regexp(t, `( \| [0-9.e-]+){4} \|\n$`, line)
	}
}
