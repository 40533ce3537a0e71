package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func draw(t *testing.T, shape, mapping, ranks string, more ...string) outcome {
	t.Helper()
	return trine(t, append([]string{"layout", "--shape", shape, "--map", mapping, "--ranks", ranks}, more...)...)
}

func TestLayoutJSON(t *testing.T) {
	for _, c := range [][4]string{
		{"100", "(GEN_BLOCK(2,25,0,73))", "4", `[[[[0,2]]],[[[2,27]]],[[]],[[[27,100]]]]`},
		{"3x5", "(BLOCK,CYCLIC(2))", "4", `[[[[0,2]],[[0,2],[4,5]]],[[[0,2]],[[2,4]]],[[[2,3]],[[0,2],[4,5]]],[[[2,3]],[[2,4]]]]`},
		{"2", "SERIAL", "2", `[[[[0,2]]],[[]]]`},
		{"2", "REPLICATED", "2", `[[[[0,2]]],[[[0,2]]]]`},
		{"0", "(BLOCK)", "2", `[[[]],[[]]]`},
		{"scalar", "SERIAL", "2", `[[],[]]`},
	} {
		out := draw(t, c[0], c[1], c[2], "--json").succeeds(t)
		object[layoutReport](t, out, "ranks")
		assert.Contains(t, out, `"ranks":`+c[3]+"}")
	}
}

func TestLayoutDrawsSmallArraysInFull(t *testing.T) {
	assert.Equal(t, `3x5 (BLOCK,CYCLIC(2)) on 4 ranks, grid 2x2

    0 1 2 3 4
  +----------
0 | 0 0 1 1 0
1 | 0 0 1 1 0
2 | 2 2 3 3 2

rank  elements  shape  indices
0     6         2x3    [0:2, 0:2 4]
1     4         2x2    [0:2, 2:4]
2     3         1x3    [2, 0:2 4]
3     2         1x2    [2, 2:4]
`, draw(t, "3x5", "(BLOCK,CYCLIC(2))", "4").succeeds(t))
}

func TestLayoutStaysReadable(t *testing.T) {
	for _, c := range [][4]string{
		{"1000000x1000000", "(BLOCK,BLOCK)", "4", `500000:1000000 \| +2 +3\n`},
		{"1000000000000", "(CYCLIC)", "3", `\| +0 +1 +2 +0 +1 +2 .*\.\.\.\n`},
		{"200000000x200000000", "(CYCLIC,CYCLIC)", "65536", `Only part is drawn: 0:16 of axis 0`},
		{"2x2x2x2x2x2x2", "(*,*,*,*,*,*,BLOCK)", "2", `\[:, :, 0:2, 0:2, 0:2, 0:2, 1\]\n.*\n.*\n0 \| 1 1\n`},
		{"1x1x9x9", "(*,*,CYCLIC,CYCLIC)", "4", `the first 6 planes`},
		{"scalar", "REPLICATED", "3", `3 ranks each hold a copy`},
		{"4x0", "(BLOCK,*)", "2", `no elements`},
	} {
		out := draw(t, c[0], c[1], c[2]).succeeds(t)
		assert.Regexp(t, c[3], out)
		assert.Less(t, strings.Count(out, "\n"), 50, out)
		for line := range strings.Lines(out) {
			assert.LessOrEqual(t, len(line), 81, line)
		}
	}
}

func TestLayoutSVG(t *testing.T) {
	link, path := filepath.Join(t.TempDir(), "link.svg"), file(t, "old.svg", "old")
	require.NoError(t, os.Symlink(path, link))
	draw(t, "3x5", "(BLOCK,CYCLIC(2))", "4", "--svg", link).succeeds(t)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var svg struct {
		Rects []struct {
			Rank   string `xml:"data-rank,attr"`
			Height string `xml:"height,attr"`
		} `xml:"rect"`
	}
	require.NoError(t, xml.Unmarshal(text, &svg))
	var cells []string
	for _, r := range svg.Rects[1:7] { // between the background and the legend
		cells = append(cells, r.Rank+" "+r.Height)
	}
	assert.Equal(t, []string{"0 80.00", "1 80.00", "0 80.00", "2 40.00", "3 40.00", "2 40.00"}, cells)
}

func TestLayoutRefuses(t *testing.T) {
	dir := t.TempDir()
	draw(t, "1000000000000", "(CYCLIC)", "2", "--json", "--svg", filepath.Join(dir, "a.svg")).fails(t, "more than 1000000 ranges")
	draw(t, "4", "(BLOCK)", "65537").fails(t, "at most 65536")
	draw(t, "1x1x1x1x1x1x1x1", "SERIAL", "1").fails(t, "7")
	draw(t, "4", "(BLOCK)", "2", "--svg", filepath.Join(dir, "absent", "a.svg")).fails(t, "no such file")
	draw(t, "4", "(BLOCK)", "2", "--svg", dir).fails(t, "not a regular file")
	assert.Empty(t, entries(t, dir))
}
