package calibrate

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse"
)

// A kind of matrix couples points of a cube, which is periodic so that rows are alike at every size.
type kind struct {
	axes int     // along how many a neighbour may be offset
	kept float64 // the fraction of neighbours that are coupled, at random
}

var narrow, wide, ragged = kind{axes: 1, kept: 1}, kind{axes: 3, kept: 1}, kind{axes: 3, kept: 0.5}

// offsets returns the distances to a row's later neighbours.
func (k kind) offsets(edge int) (list []int) {
	for code := 14; code < 27; code++ { // the points of a 3x3x3 stencil that follow its centre
		x, y, z := code%3-1, code/3%3-1, code/9-1
		if x*x+y*y+z*z <= k.axes {
			list = append(list, x+edge*(y+edge*z))
		}
	}
	return list
}

func (k kind) entriesPerRow() float64 { return 1 + 2*k.kept*float64(len(k.offsets(3))) }

// A problem is a system that one rank solves alone.
type problem struct {
	a          *sparse.Matrix
	x, b       *runtime.Array[float64]
	raggedness float64
	tolerance  float64 // what a timed solve reaches
}

type problemKey struct {
	kind
	bytes int
}

func newProblem(t *runtime.Team, k kind, bytes int) *problem {
	rows := int(float64(bytes) / machine.WorkingSet(1, k.entriesPerRow()))
	random, offsets := rand.New(rand.NewPCG(1, 2)), k.offsets(max(int(math.Cbrt(float64(rows))), 3))
	var entries sparse.Triplets
	lengths := make([]int32, rows)
	for i := range rows {
		for _, offset := range offsets {
			if j := (i + offset) % rows; random.Float64() < k.kept {
				entries.Add(i, j, -1)
				entries.Add(j, i, -1)
				lengths[i]++
				lengths[j]++
			}
		}
	}
	p := new(problem)
	for i, n := range lengths {
		entries.Add(i, i, float64(n)+0.01)
		if i > 0 && n != lengths[i-1] {
			p.raggedness += 1 / float64(rows)
		}
	}
	block := layout.Dist(layout.Block)
	p.a = collective.Must(sparse.Assemble(t, block, rows, rows, &entries))
	p.x = collective.Must(runtime.NewArray[float64](t, block, rows))
	p.b = collective.Must(global.FromFunc(t, block, []int{rows}, func(i []int) float64 { return float64(i[0]*i[0]%17) - 8 }))
	// A solve that runs out of iterations spends time on finding why, so timed ones must converge.
	const floor = 1e-9
	result, err := p.solve(floor, sparse.MaxIterations(min(10+(1<<24)/p.a.Entries(), 60)))
	collective.Require(err == nil || errors.Is(err, sparse.ErrNotConverged), "%w", err)
	p.tolerance = max(1.001*slices.Min(result.History), floor)
	return p
}

// solve does what trine bench cg times.
func (p *problem) solve(tolerance float64, limit sparse.Option) (sparse.Result, error) {
	clear(p.x.Local().Data())
	m, err := sparse.Jacobi(p.a)
	if err != nil {
		return sparse.Result{}, err
	}
	return sparse.CG(context.Background(), p.x, p.a, p.b, sparse.Precondition(m), sparse.Tolerance(tolerance), limit)
}

// planSolver has each member solve the same problem alone. A short solve and a long one separate
// the cost of the set-up from that of an iteration. Collective over the group.
func (c *calibration) planSolver(g *group, result *machine.Solver, k kind, most int) {
	const loose = 0.99   // a tolerance that the first iterations meet
	const longest = 0.12 // seconds of such a solve, past which a slow machine would take over a minute
	result.EntriesPerRow = k.entriesPerRow()
	for bytes := 24 << 10; bytes <= most; bytes *= 2 {
		key := problemKey{k, bytes}
		g.agree(func() {
			if c.problems[key] == nil {
				c.problems[key] = newProblem(c.self, k, bytes)
			}
		})
		p := c.problems[key]
		result.Raggedness = math.Round(1000*p.raggedness) / 1000
		timed := func(calls int, tolerance float64) (seconds, iterations float64) {
			var solved sparse.Result
			var err error // it may be one member's alone
			seconds = g.time(calls, func() {
				c.usage.during(func() { solved, err = p.solve(tolerance, sparse.Option{}) })
			})
			g.agree(func() { collective.Require(err == nil, "a timed solve: %w", err) })
			return seconds, float64(solved.Iterations)
		}
		size := machine.WorkingSet(float64(p.a.Shape()[0]), float64(p.a.Entries()))
		setup, iteration := c.sample(&result.Setup, size), c.sample(&result.Iteration, size)
		g.benchmarks = append(g.benchmarks, func() {
			first, _ := timed(1, loose) // fills the cache, and the pool of temporaries
			calls := c.calls(first)
			long, many := timed(calls, p.tolerance)
			short, few := timed(calls, loose)
			// Noise could make the difference anything, but a set-up is never most of a long solve.
			each := max(long-short, long/4) / max(many-few, 1)
			iteration(each)
			setup(max(short-few*each, short/4))
		})
		if seconds, _ := timed(1, loose); seconds > longest && bytes >= c.rankBytes {
			return
		}
	}
}
