package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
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
	for _, m := range append(allMoves(n, usualBlocks), allMoves(n, oddBlocks)...) {
		same(m.from, m.src)
		same(m.to, m.dst)
	}
}

func TestMissesAreNamedAndThePageIsRewritten(t *testing.T) {
	seconds := func(s float64) result { return result{Seconds: s} }
	cases := []moveTimes{{move: move{letter: "a"}, trine: seconds(0.01), messages: seconds(0.04), alltoallw: seconds(0.03),
		gemr2d: seconds(1.5), untuned: seconds(2), memcpy: seconds(0.008)}}
	r := moveReport(cases, true)
	assert.Contains(t, r.text.String(), "| a | 10 | 40 | 8 | 30 | 1500 | 3.00 | 1.25 | 0.75 | 5.00 |\n")
	assert.Equal(t, []string{"case a, MPI_Alltoallw / messages is 0.75, below 1", "case a, messages / memcpy is 5.00, above 2"}, r.missed)

	page := filepath.Join(t.TempDir(), "page.md")
	const kept = "<!-- end -->\nwords\n<!-- bench odd -->\nother\n<!-- end -->\n"
	require.NoError(t, os.WriteFile(page, []byte("<!-- bench large -->\nold\n"+kept), 0o600))
	require.NoError(t, publish(page, "large", "new\n", cases))
	require.ErrorContains(t, publish(page, "small", "new\n", nil), "has no block")
	text, err := os.ReadFile(page)
	require.NoError(t, err)
	assert.Equal(t, "<!-- bench large -->\nnew\n"+kept, string(text))
	assert.FileExists(t, filepath.Join(filepath.Dir(page), "redistribution.svg"))
}

func TestEveryVariantReports(t *testing.T) {
	if os.Getenv("TRINE_TEST_LARGE") == "" {
		t.Skip("it builds and starts every peer; set TRINE_TEST_LARGE=1")
	}
	*root, *out, *size, *launches, *repeats = "../..", t.TempDir(), 64, 1, 1
	require.NoError(t, build(t.Context()))
	cases, err := timeMoves(t.Context(), allMoves(*size, oddBlocks)[4:5], *size, 1, true)
	require.NoError(t, err)
	h := cases[0]
	assert.Positive(t, min(h.trine.First, h.messages.Seconds, h.bestPeer(), h.relinked.Seconds, h.memcpy.Seconds))
	for _, run := range []func(context.Context) (*report, error){pencils, calls, loops, dense, transposes, transforms} {
		r, err := run(t.Context())
		if errors.Is(err, errNoPeer) {
			t.Skip(err)
		}
		require.NoError(t, err)
		assert.Regexp(t, `( \| [0-9.e-]+){4} \|\n$`, r.text.String())
	}
}
