package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/graph"
)

func TestGraphWritesAValueForEachVertex(t *testing.T) {
	edges, out := file(t, "g.e", "1 2 0.5\n2 3 2\n1 3 4\n9 8 1\n1 2 3\n"), filepath.Join(t.TempDir(), "out")
	vertices := file(t, "g.v", "1\n2\n3\n5\n8\n9\n")
	const far = " 9223372036854775807\n"
	for _, c := range []struct{ algorithm, summary, values string }{
		{"bfs", "from vertex 1 it reached 3 vertices, the farthest at 1", "1 0\n2 1\n3 1\n5" + far + "8" + far + "9" + far},
		{"sssp", "the farthest at 2.5", "1 0e+00\n2 5e-01\n3 2.5e+00\n5 Infinity\n8 Infinity\n9 Infinity\n"},
		{"wcc", "3 components, the largest of 3 vertices", "1 1\n2 1\n3 1\n5 5\n8 8\n9 8\n"},
	} {
		text := trine(t, "graph", c.algorithm, edges, "-n", "3", "--vertices", vertices, "--out", out).succeeds(t)
		assert.Contains(t, text, "directed graph of 6 vertices and 4 edges (1 duplicate merged)")
		assert.Contains(t, text, c.summary)
		values, err := os.ReadFile(out)
		require.NoError(t, err)
		assert.Equal(t, c.values, string(values))
	}
}

func TestGraphReadsTheVerticesBesideLDBCsEdges(t *testing.T) {
	edges := file(t, "g.e", "1 2\n")
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(edges), "g.v"), []byte("1\n2\n3\n"), 0o600))
	assert.Contains(t, trine(t, "graph", "wcc", edges).succeeds(t), "2 components, the largest of 2 vertices")
}

func TestGraphTakesSwitches(t *testing.T) {
	r := object[graphReport](t, trine(t, "graph", "pagerank", file(t, "g", "1 2\n2 3\n"), "--json",
		"--lock-free", "off", "--pipeline", "on", "--groups", "2", "--hubs", "off", "--bins", "8").succeeds(t), "vertices", "edges", "seconds")
	assert.Equal(t, graph.Techniques{Pipeline: true, GroupSize: 2, BinSize: 8, BottomUp: true}, r.Techniques)
	assert.EqualValues(t, 3, r.Top[0].ID)
	assert.InDelta(t, 0.47441217, r.Top[0].Value, 1e-8)
}

func TestGraphRefusals(t *testing.T) {
	edges := file(t, "g", "1 2\n")
	trine(t, "graph", "bfs", edges, "--source", "7").fails(t, "no vertex 7")
	trine(t, "graph", "bfs", edges, "--out", edges).fails(t, "same file")
	trine(t, "graph", "wcc", edges, "--hubs", "many").fails(t, "--hubs", "or off")
	trine(t, "graph", "wcc", file(t, "bad", "1 2\n1 two\n")).fails(t, "bad: line 2")
	trine(t, "graph", "wcc", edges, "--source", "1").fails(t, "--source")
	trine(t, "graph", "colour", edges).fails(t, "colour")
}

func TestGraph500(t *testing.T) {
	r := object[graph500Report](t, trine(t, "graph500", "-n", "2", "--scale", "10", "--json").succeeds(t), "harmonic_mean_teps", "mean_seconds", "validated")
	assert.Equal(t, 64, r.Roots)
	assert.True(t, r.Validated)
	assert.Less(t, r.Bytes, 14*r.StoredEdges)
}
