package graph_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/graph"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func TestFiles(t *testing.T) {
	runtest.Run(t, []int{1, 4}, func(t *testing.T, team *runtime.Team) {
		graph.Shrink(1)
		readForms(t, team)
		readFaults(t, team)
		writeValues(t, team)
	})
}

func readForms(t *testing.T, team *runtime.Team) {
	const plain = "1 2 0.5\n2 3 4\n1 3 7\n3 3 1\n1 2 2\n"
	files := map[string]string{
		"plain.txt":    plain,
		"snap.txt":     "# Directed graph\r\n# FromNodeId\tToNodeId\r\n\r\n" + strings.NewReplacer(" ", "\t", "\n", " \r\n").Replace(plain),
		"long.txt.GZ":  zipped(strings.Repeat(plain, 40) + "%" + strings.Repeat("-", 9000)),
		"excel.csv":    "\ufeffFrom;To;km\r\n" + strings.ReplaceAll(plain, " ", ";") + ";;\r\n",
		"pandas.csv":   ",target,source,Weight\n0,2,1,.5\n1,3,2,4\n2,3,1,7\n3,3,3,1",
		"quoted.csv":   "\"a\",\"b\",\"c\"\n\"1\", \"2\", \"0.5\"\n2,3,4 # a note, or two\n1,3,7\n3,3,1\n",
		"named.csv":    "dst_id,value,Source Node\n2,.5,1\n3,4,2\n3,7,1\n3,1,3\n",
		"numpy.txt":    "1.000e+00 2.000e+00 5.000e-01\n2.0 3.0 4.0\n1 3 7\n3 3 1\n",
		"matrix.mtx":   "%%MatrixMarket matrix coordinate real general\n3 3 4\n1 2 .5\n2 3 4\n1 3 7\n3 3 1\n",
		"dense.txt.gz": zipped("%%MatrixMarket matrix array real general\n3 3\n0\n0\n0\n.5\n0\n0\n7\n4\n1\n"),
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		g := runtime.Must(graph.Read(team, write(t, team, name, files[name])))
		assert.Equal(t, "directed graph of 3 vertices and 4 edges", g.String(), name)
		assert.Equal(t, []float64{0, 0.5, 4.5}, whole(graph.ShortestPaths(t.Context(), g, 1)), name)
	}

	depths := func(text string, options ...graph.Option) []float64 {
		return whole(graph.ShortestPaths(t.Context(), runtime.Must(graph.Read(team, write(t, team, "g", text), options...)), 2))
	}
	far := math.Inf(1)
	assert.Equal(t, []float64{2, 0, 1, far, 1}, depths("2 9223372036854775807 5\n5 0\n7\n", graph.InFormat(graph.Adjacency)))
	assert.Equal(t, []float64{3, 0}, depths("2 1 3 1289241911\n", graph.InFormat(graph.EdgeList)))
	assert.Equal(t, []float64{1, 0}, depths("1 2 friend\n", graph.Unweighted, graph.Undirected))
	assert.Equal(t, []float64{far, 0, 1}, depths("2 3\n", graph.VertexFile(write(t, team, "v", "id\n3\n1\n2\n3\n"))))
	assert.Equal(t, []float64{1, 0, 1, far}, depths("%%MatrixMarket matrix coordinate pattern symmetric\n4 4 2\n2 1\n3 2\n"))
}

func readFaults(t *testing.T, team *runtime.Team) {
	good := strings.Repeat("10 20\n", 99)
	vertices := graph.VertexFile(write(t, team, "v", "10\n20\n"))
	for _, c := range []struct {
		name, text string
		option     graph.Option
		line       int
		phrase     string
	}{
		{"a", good + "10 x\n" + good + "y 1\n", graph.Option{}, 100, `the vertex is "x"`},
		{"a.gz", zipped(good + "10\n" + good), graph.Option{}, 100, "has 1 column, but line 1 has 2"},
		{"a.gz", zipped(good)[:30], graph.Option{}, -1, "truncated"},
		{"a", good + "10 15\n" + good + "15 10\n", vertices, 100, "vertex 15 is not in"},
		{"a", "# none\n", graph.Option{}, 0, "no vertex or edge"},
		{"a", "1 -2\n", graph.Option{}, 1, `the vertex is "-2"`},
		{"a", "1 9223372036854775808\n", graph.Option{}, 1, "from 0 to 9223372036854775807"},
		{"a", "1,1.23457E+12\n", graph.Option{}, 1, "with all its digits"},
		{"a", "1;2;0,5\n", graph.Option{}, 1, `the weight is "0,5"`},
		{"a", "1\t2\t0,5\n", graph.Option{}, 1, "the vertex is"},
		{"a", "1 2 1\n1 3 nan\n", graph.Option{}, 2, "finite"},
		{"a", "1 2 3 4\n", graph.Option{}, 1, `give the format "adjacency"`},
		{"a", ",a,b\n0,1,2\n", graph.Option{}, 1, "which columns"},
		{"a", "edge_id,u,v\n0,1,2\n", graph.Option{}, 1, "which columns"},
		{"a", "source,target,timestamp\n0,1,2\n", graph.Option{}, 1, "would give the weights"},
		{"a.mtx", "5 5 1\n1 2 1\n", graph.Option{}, 0, "banner"},
		{"a", "1 2\r2 3\r", graph.InFormat(graph.Adjacency), 1, "CR inside"},
		{"a", "\xff\xfe1\x00", graph.Option{}, 1, "UTF-16"},
		{"a.gz", zipped("1 2\n" + strings.Repeat(" ", 2<<20)), graph.Option{}, 2, "longer than the limit"},
		{"a", "%%MatrixMarket matrix coordinate pattern general\n2 3 0\n", graph.Option{}, 0, "square"},
		{"a", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 inf\n", graph.Option{}, 3, "finite"},
		{"a", "%%MatrixMarket matrix coordinate pattern general\n3000000000 3000000000 0\n", graph.Option{}, 0, "limit"},
	} {
		path := write(t, team, c.name, c.text)
		_, err := graph.Read(team, path, c.option)
		var fault *arrayio.Error
		if assert.ErrorContains(t, err, c.phrase) && assert.ErrorAs(t, err, &fault) && c.line >= 0 {
			assert.Equal(t, fmt.Sprint(path, c.line), fmt.Sprint(fault.Path, fault.Line), c.phrase)
		}
	}
	_, err := graph.Read(team, filepath.Join(runtest.Dir(), "absent"))
	assert.ErrorIs(t, err, fs.ErrNotExist)
	g := runtime.Must(graph.Read(team, write(t, team, "signed", strings.Repeat("1 2 3\n", 50)+"2 1 -0.5\n")))
	_, err = graph.ShortestPaths(t.Context(), g, 1)
	assert.ErrorContains(t, err, "signed: line 51: the weight is -0.5; shortest paths need")
}

func writeValues(t *testing.T, team *runtime.Team) {
	const n = 70000 // more than one round on 4 ranks
	graph.Restore()
	g, path := runtime.Must(graph.FromFunc(team, n, 0, nil)), filepath.Join(runtest.Dir(), "values")
	require.NoError(t, graph.Write(path, g, runtime.Must(graph.Values(g, func(v graph.Vertex) float64 { return 1 / float64(v.ID()) }))))
	lines := strings.Split(string(runtime.Must(os.ReadFile(path))), "\n")
	require.Len(t, lines, n+1)
	assert.Equal(t, []string{"0 Infinity", "1 1e+00", "2 5e-01", "3 3.333333333333333e-01"}, lines[:4])
	for id, line := range lines[:n] {
		require.True(t, strings.HasPrefix(line, fmt.Sprint(id, " ")), line)
	}
}
