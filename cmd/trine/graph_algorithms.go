package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/trine-hpc/trine/graph"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

type graphReport struct {
	Algorithm string `json:"algorithm"`
	graphFacts
	Seconds     float64 `json:"seconds"`
	ReadSeconds float64 `json:"read_seconds"`
	Out         string  `json:"out,omitempty"`

	Source     *int64        `json:"source,omitempty"`
	Reached    int           `json:"reached,omitempty"`
	Farthest   *float64      `json:"farthest,omitempty"`
	Iterations *int          `json:"iterations,omitempty"`
	Top        []rankedValue `json:"top,omitempty"`
	Components int           `json:"components,omitempty"`
	Largest    int64         `json:"largest,omitempty"`
}

type rankedValue struct {
	ID    int64   `json:"id"`
	Value float64 `json:"value"`
}

func (r graphReport) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%v%s took %v, after %v to read and build\n", r.graphFacts, r.Algorithm, duration(r.Seconds), duration(r.ReadSeconds))
	switch {
	case r.Source != nil:
		fmt.Fprintf(&text, "from vertex %d it reached %s, the farthest at %v\n", *r.Source, human.Count(r.Reached, "vertex", "vertices"), *r.Farthest)
	case r.Iterations != nil:
		fmt.Fprintf(&text, "the highest ranks after %s:\n", human.Count(*r.Iterations, "iteration", "iterations"))
		for _, v := range r.Top {
			fmt.Fprintf(&text, "  %.10f  %d\n", v.Value, v.ID)
		}
	default:
		fmt.Fprintf(&text, "%s, the largest of %s\n", human.Count(r.Components, "component", "components"), human.Count(int(r.Largest), "vertex", "vertices"))
	}
	if r.Out != "" {
		fmt.Fprintf(&text, "wrote %s\n", r.Out)
	}
	return text.String()
}

// reportSearch counts the vertices that a search reached, finds the farthest, and saves the values. Collective.
func reportSearch[V int64 | float64](j *graphJob, values *runtime.Array[V], unreached V) {
	reached := runtime.Must(runtime.NewArray[bool](j.g.Team(), j.g.Layout().Mapping(), j.g.Vertices()))
	runtime.Check(global.Map(reached, values, func(v V) bool { return v != unreached }))
	farthest := float64(runtime.Must(global.Max(values, global.Where(reached))))
	j.report.Source, j.report.Reached, j.report.Farthest = &j.source, runtime.Must(global.Count(reached)), &farthest
	save(j, values)
}

func (j *graphJob) bfs(ctx context.Context) {
	depths := compute(j, func() (*runtime.Array[int64], error) {
		_, depths, err := graph.BFS(ctx, j.g, j.source)
		return depths, err
	})
	// LDBC's mark for an unreached vertex is the largest integer.
	runtime.Check(global.Map(depths, depths, func(depth int64) int64 { return depth & math.MaxInt64 }))
	reportSearch(j, depths, math.MaxInt64)
}

func (j *graphJob) shortestPaths(ctx context.Context) {
	distances := compute(j, func() (*runtime.Array[float64], error) { return graph.ShortestPaths(ctx, j.g, j.source) })
	reportSearch(j, distances, math.Inf(1))
}

func (j *graphJob) pageRank(ctx context.Context) {
	const shown = 5
	ranks := compute(j, func() (ranks *runtime.Array[float64], err error) {
		ranks, j.iterations, err = graph.PageRank(ctx, j.g, j.damping, j.iterations)
		return ranks, err
	})
	save(j, ranks)
	j.report.Iterations = &j.iterations
	ids := runtime.Must(graph.Values(j.g, graph.Vertex.ID))
	for range min(shown, j.g.Vertices()) {
		best := runtime.Must(global.Locate(ranks, global.Maximum))
		j.report.Top = append(j.report.Top, rankedValue{runtime.Must(global.Get(ids, best...)), runtime.Must(global.Get(ranks, best...))})
		runtime.Check(global.Set(ranks, -1, best...))
	}
}

func (j *graphJob) components(ctx context.Context) {
	labels := compute(j, func() (*runtime.Array[int64], error) { return graph.Components(ctx, j.g) })
	save(j, labels)
	// In sorted order each component is one segment, whose scan counts its vertices.
	t, blocks := j.g.Team(), layout.Dist(layout.Block)
	sizes := runtime.Must(global.Full(t, blocks, labels.Shape(), int64(1)))
	sorted := runtime.Must(runtime.NewArray[int64](t, blocks, labels.Shape()...))
	previous := runtime.Must(runtime.NewArray[int64](t, blocks, labels.Shape()...))
	segments := runtime.Must(runtime.NewArray[bool](t, blocks, labels.Shape()...))
	runtime.Check(global.Sort(sorted, labels))
	runtime.Check(global.EOShift(previous, sorted, 0, -1, -1))
	runtime.Check(global.Zip(previous, previous, sorted, func(a, b int64) int64 { return int64(cmp.Compare(b, a)) }))
	runtime.Check(global.Scan(previous, previous, global.Add))
	runtime.Check(global.Map(segments, previous, func(number int64) bool { return number%2 == 0 }))
	runtime.Check(global.Scan(sizes, sizes, global.Add, global.Segments(segments)))
	j.report.Components, j.report.Largest = int(runtime.Must(global.Max(previous))), runtime.Must(global.Max(sizes))
}
