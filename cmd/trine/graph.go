package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/graph"
	"github.com/trine-hpc/trine/internal/timing"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// A graphJob is one run of an algorithm on a file.
type graphJob struct {
	format, vertices, out  string
	undirected, unweighted bool
	source                 int64
	damping                float64
	iterations             int

	g      *graph.Graph
	report graphReport
}

// A graphAlgorithm sets the job's report, and writes its output. Collective; it fails by [runtime.Check].
type graphAlgorithm func(j *graphJob, ctx context.Context)

func graphCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "graph",
		Short:   "Find paths, ranks or components in a graph",
		Example: "  trine graph pagerank -n 4 wiki-Vote.txt.gz --out ranks.txt",
	}
	return withSubcommands(cmd,
		graphSubcommand("bfs", "Find each vertex's depth from a source",
			"links.txt --source 3 --out depths.txt", (*graphJob).bfs),
		graphSubcommand("pagerank", "Rank the vertices by PageRank",
			"links.csv --iterations 20 --out ranks.txt", (*graphJob).pageRank),
		graphSubcommand("wcc", "Label each vertex with the least id in its weakly connected component",
			"karate.mtx --out labels.txt", (*graphJob).components),
		graphSubcommand("sssp", "Find the length of the shortest path from a source to each vertex",
			"roads.e --vertices roads.v --undirected --source 1 --out lengths.txt", (*graphJob).shortestPaths))
}

func graphSubcommand(name, short, example string, algorithm graphAlgorithm) *cobra.Command {
	j := new(graphJob)
	cmd := &cobra.Command{
		Use:   name + " FILE",
		Short: short,
		Long: short + `.

FILE is an edge list, an adjacency list or Matrix Market, perhaps ending in .gz or
.bz2. --out gets a line "id value" for each vertex, as in LDBC Graphalytics.
The switches for techniques change only the speed; their defaults follow the job.`,
		Example: "  trine graph " + name + " -n 4 " + example,
		Args:    operands(1, 1, "a file of edges"),
		PreRunE: func(cmd *cobra.Command, args []string) error {
			if j.iterations < 0 && cmd.Flags().Changed("iterations") {
				return usageError(cmd, fmt.Errorf("--iterations is %d; it cannot be negative", j.iterations))
			}
			if !(j.damping >= 0 && j.damping < 1) {
				return usageError(cmd, fmt.Errorf("--damping is %v; it must be at least 0 and below 1", j.damping))
			}
			// LDBC's graphs are pairs of files, and only the second has the vertices without an edge.
			if stem, ldbc := strings.CutSuffix(args[0], ".e"); ldbc && j.vertices == "" {
				if _, err := os.Stat(stem + ".v"); err == nil {
					j.vertices = stem + ".v"
				}
			}
			return requireFileNames(cmd, "out", "vertices")
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&j.format, "format", "", "what a line of text holds: `edges|adjacency` (default edges)")
	flags.BoolVar(&j.undirected, "undirected", false, "every edge leads both ways")
	flags.StringVar(&j.vertices, "vertices", "", "a `file` with all vertices' ids, one on a line (default: for LDBC's G.e, any G.v beside it)")
	if name == "bfs" || name == "sssp" {
		flags.Int64Var(&j.source, "source", 0, "the `id` to start from (default: the least)")
	}
	if name == "sssp" {
		flags.BoolVar(&j.unweighted, "unweighted", false, "ignore any weights: every edge weighs 1")
	}
	if name == "pagerank" {
		flags.IntVar(&j.iterations, "iterations", 0, "how many (default: until the ranks settle)")
		flags.Float64Var(&j.damping, "damping", 0.85, "the share of a rank that follows edges")
	}
	flags.StringVar(&j.out, "out", "", "write the values to this `file`")
	tuning := techniqueFlags(flags)
	files := func(f *fileList, args []string) {
		f.reads("the graph", args[0])
		f.reads("--vertices", j.vertices)
		f.writes("--out", j.out)
	}
	return onRanks(cmd, files, func(t *runtime.Team, args []string) (report, error) {
		options := []graph.Option{tuning, graph.InFormat(graph.Format(strings.ToLower(j.format))), graph.VertexFile(j.vertices)}
		if j.undirected {
			options = append(options, graph.Undirected)
		}
		if name != "sssp" || j.unweighted {
			options = append(options, graph.Unweighted)
		}
		j.g, j.report.ReadSeconds = timedResult(t, func() (*graph.Graph, error) { return graph.Read(t, args[0], options...) })
		if j.g.Vertices() == 0 {
			return nil, errors.New(args[0] + " has no vertex")
		}
		if !flags.Changed("iterations") {
			j.iterations = graph.UntilSettled
		}
		if !flags.Changed("source") {
			j.source = runtime.Must(global.Min(runtime.Must(graph.Values(j.g, graph.Vertex.ID))))
		}
		j.report.Algorithm, j.report.Out = name, j.out
		algorithm(j, cmd.Context())
		j.report.graphFacts = factsOf(j.g)
		return j.report, nil
	})
}

// timedResult returns the result of a step, and its seconds on the slowest rank. Collective.
func timedResult[R any](t *runtime.Team, step func() (R, error)) (result R, seconds float64) {
	seconds = runtime.Must(timing.Slowest(t, func() (err error) {
		result, err = step()
		return err
	}))
	return result, seconds
}

// compute runs the job's algorithm, and reports its time. Collective.
func compute[V int64 | float64](j *graphJob, algorithm func() (*runtime.Array[V], error)) (values *runtime.Array[V]) {
	values, j.report.Seconds = timedResult(j.g.Team(), algorithm)
	return values
}

// save writes the values, if --out asks. Collective.
func save[V int64 | float64](j *graphJob, values *runtime.Array[V]) {
	if j.out != "" {
		runtime.Check(graph.Write(j.out, j.g, values))
	}
}
