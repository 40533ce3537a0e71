// Package graph500 is the breadth-first search kernel of the Graph500 benchmark, on package graph.
//
//	result, err := graph500.Run(ctx, t, 20, 64)
//	t.Printf("%.3g edges a second\n", result.TEPS.Mean)
package graph500

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/trine-hpc/trine/graph"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

const maxScale = 31

// A Result has the benchmark's statistics.
type Result struct {
	Graph               *graph.Graph `json:"-"`
	Roots               int          `json:"roots"` // fewer than asked for if too few vertices have an edge
	GenerationSeconds   float64      `json:"generation_seconds"`
	ConstructionSeconds float64      `json:"construction_seconds"`
	Seconds             Summary      `json:"search_seconds"` // of a search, on its slowest rank
	Tuples              Summary      `json:"search_edges"`   // in the component searched, with loops and duplicates
	TEPS                Summary      `json:"teps"`           // their quotient; its mean and deviation are harmonic
}

// A Summary describes one quantity over all searches.
type Summary struct {
	Min           float64 `json:"min"`
	FirstQuartile float64 `json:"first_quartile"`
	Median        float64 `json:"median"`
	ThirdQuartile float64 `json:"third_quartile"`
	Max           float64 `json:"max"`
	Mean          float64 `json:"mean"`
	StdDev        float64 `json:"stddev"`
}

// Run generates the Kronecker graph of a scale, builds it, and searches it from a number of random
// roots; the benchmark takes 64. Every search is validated, untimed, and one that breaks a rule
// is an error. The graph and the roots are the same on any number of ranks.
//
// Collective: all ranks pass the same arguments.
func Run(ctx context.Context, t *runtime.Team, scale, roots int, options ...graph.Option) (r Result, err error) {
	o := begin("graph500.Run", t, scale).With("%d roots", roots).Context(ctx)
	err = o.Compose(func() {
		o.Share(checkScale(o.Team, scale))
		collective.Require(roots > 0, "the number of roots is %d; it must be at least 1", roots)
		var tuples []tuple
		r.GenerationSeconds = clock(o, func() { tuples = generate(scale, t.Rank(), t.Size()) })
		r.ConstructionSeconds = clock(o, func() { r.Graph = construct(o, tuples, options) })
		var v *validator
		o.Communicate(func(*mpi.Comm) error {
			v = newValidator(o.Team, r.Graph.Vertices(), tuples, r.Graph.Techniques())
			return nil
		})

		var seconds, edges, inverses []float64
		keys := chooseRoots(r.Graph, v, scale, roots)
		bar := progress.Start("searching and validating", int64(len(keys)))
		defer bar.Close()
		for _, root := range keys {
			took, reached := search(ctx, o, r.Graph, v, root)
			seconds, edges, inverses = append(seconds, took), append(edges, reached), append(inverses, took/reached)
			bar.Add(1)
		}
		r.Roots, r.Seconds, r.Tuples, r.TEPS = len(keys), summarise(seconds), summarise(edges), harmonic(inverses)
	})
	return r, err
}

// Kronecker returns the undirected graph that [Run] searches: 16·2^scale random edges among
// up to 2^scale vertices, before duplicates are merged.
//
// Collective: all ranks pass the same arguments.
func Kronecker(t *runtime.Team, scale int, options ...graph.Option) (g *graph.Graph, err error) {
	o := begin("graph500.Kronecker", t, scale)
	err = o.Compose(func() {
		o.Share(checkScale(o.Team, scale))
		g = construct(o, generate(scale, t.Rank(), t.Size()), options)
	})
	return g, err
}

func begin(name string, t *runtime.Team, scale int) *collective.Operation {
	return collective.Begin(name, (*team.Team)(t)).With("at scale %d", scale)
}

func checkScale(t *team.Team, scale int) error {
	const tupleBytes = 36 // at the peak
	if scale < 1 || scale > maxScale {
		return fmt.Errorf("the scale is %d; it must be from 1 to %d", scale, maxScale)
	}
	if need, limit := tupleBytes*edgeFactor<<scale/t.Comm().Size()*len(t.Neighbours()), shm.HostLimit(); need > limit.Bytes {
		return fmt.Errorf("scale %d needs about %s, but %v; use more hosts or a smaller scale", scale, human.Bytes(need), limit)
	}
	return nil
}

// clock returns the seconds that the slowest rank takes. Collective.
func clock(o *collective.Operation, work func()) float64 {
	o.Share(nil) // all start together
	start := time.Now()
	work()
	seconds := []float64{time.Since(start).Seconds()}
	o.Communicate(func(c *mpi.Comm) error { return mpi.Allreduce(c, seconds, mpi.Max) })
	return seconds[0]
}

// construct is the benchmark's first kernel, which is not told the number of vertices. Collective.
func construct(o *collective.Operation, tuples []tuple, options []graph.Option) *graph.Graph {
	highest := []uint32{0}
	for _, e := range tuples {
		highest[0] = max(highest[0], e[0], e[1])
	}
	o.Communicate(func(c *mpi.Comm) error { return mpi.Allreduce(c, highest, mpi.Max) })
	return collective.Must(graph.FromFunc((*runtime.Team)(o.Team), int(highest[0])+1, len(tuples), func(k int) (from, to int, weight float64) {
		return int(tuples[k][0]), int(tuples[k][1]), 1
	}, append([]graph.Option{graph.Undirected}, options...)...))
}

// chooseRoots returns distinct random vertices that have an edge other than a loop. Collective.
func chooseRoots(g *graph.Graph, v *validator, scale, wanted int) (roots []int64) {
	degrees := collective.Must(graph.Values(g, func(u graph.Vertex) int32 {
		loop := slices.Contains(v.row(u.Local()), v.address(uint32(u.Index())))
		if loop {
			return int32(u.Degree() - 1)
		}
		return int32(u.Degree())
	}))
	defer degrees.Free()
	order := newPermutation(scale, 2)
	for k := 0; k < 1<<scale && len(roots) < wanted; k++ {
		if root := int(order.of(uint32(k))); root < g.Vertices() && collective.Must(global.Get(degrees, root)) > 0 {
			roots = append(roots, int64(root))
		}
	}
	return roots
}

// search is the second kernel, and its validation. Collective.
func search(ctx context.Context, o *collective.Operation, g *graph.Graph, v *validator, root int64) (seconds, tuples float64) {
	var parents, depths *runtime.Array[int64]
	seconds = clock(o, func() {
		var err error
		parents, depths, err = graph.BFS(ctx, g, root)
		collective.Check(err)
	})
	defer (*dist.Array[int64])(parents).Recycle()
	defer (*dist.Array[int64])(depths).Recycle()
	o.Communicate(func(*mpi.Comm) error {
		n, err := v.validate(root, parents.Local().Data(), depths.Local().Data())
		collective.Require(err == nil, "the search from %d is wrong: %w", root, err)
		tuples = float64(n)
		return nil
	})
	return seconds, tuples
}

func summarise(values []float64) Summary {
	sorted := slices.Sorted(slices.Values(values))
	n := len(sorted)
	quartile := func(k int) float64 { return (sorted[(k*n-1)/4] + sorted[k*n/4]) / 2 }
	s := Summary{Min: sorted[0], FirstQuartile: quartile(1), Median: quartile(2), ThirdQuartile: quartile(3), Max: sorted[n-1], Mean: stat.Mean(sorted, nil)}
	if n > 1 {
		s.StdDev = stat.StdDev(sorted, nil)
	}
	return s
}

// harmonic summarises rates, given their inverses, with Norris's estimate of the mean's deviation.
func harmonic(inverses []float64) Summary {
	rates := make([]float64, len(inverses))
	for k, x := range inverses {
		rates[k] = 1 / x
	}
	s, slow := summarise(rates), summarise(inverses)
	s.Mean, s.StdDev = 1/slow.Mean, slow.StdDev/(slow.Mean*slow.Mean*math.Sqrt(max(float64(len(rates)-1), 1)))
	return s
}
