package redistribute

import (
	"math/rand/v2"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
)

func TestPlansFollowTheRingAndShareTheirOverlaps(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for range 300 {
		ranks, shape := 1+r.IntN(24), oracle.Shape(r, 2000)
		from, err := layout.New(oracle.Random(r, ranks, shape).Mapping, ranks, shape...)
		require.NoError(t, err)
		to, err := layout.New(oracle.Random(r, ranks, shape).Mapping, ranks, shape...)
		require.NoError(t, err)
		rank := r.IntN(ranks)
		move, seen := planMove(from, to, rank), map[[3]int]*index.Overlap{}
		for _, p := range []*Plan{move, planShadows(from, rank)} {
			for i := 1; i < len(p.sends); i++ {
				require.LessOrEqual(t, (p.sends[i-1].peer-rank+ranks)%ranks, (p.sends[i].peer-rank+ranks)%ranks)
			}
			for i := 1; i < len(p.receives); i++ {
				require.LessOrEqual(t, (rank-p.receives[i-1].peer+ranks)%ranks, (rank-p.receives[i].peer+ranks)%ranks)
			}
		}
		note := func(x transfer, src, dst int) {
			for k := range shape {
				key := [3]int{k, divisionOf(from.Part(src), k), divisionOf(to.Part(dst), k)}
				require.True(t, seen[key] == nil || seen[key] == x.overlaps[k], "from %v to %v", from, to)
				seen[key] = x.overlaps[k]
			}
		}
		for _, x := range append(move.local, move.sends...) {
			note(x, rank, x.peer)
		}
		for _, x := range move.receives {
			note(x, x.peer, rank)
		}
	}
}

const manyRanks = 65536

// largeMoves are mappings of a 2^20 x 2^20 array on 65,536 ranks.
var largeMoves = []struct{ name, from, to string }{
	{"rows-columns", "(BLOCK,*)", "(*,BLOCK)"},
	{"block-blockcyclic", "(BLOCK,BLOCK)", "(CYCLIC(64),CYCLIC(64))"},
	{"regrid", "(CYCLIC(36),CYCLIC(36))", "(CYCLIC(128),CYCLIC(128)) ONTO (128,512)"},
	{"block-cyclic", "(BLOCK,BLOCK)", "(CYCLIC,CYCLIC)"},
	{"cyclic-cyclic", "(CYCLIC,*)", "(*,CYCLIC)"},
	{"cyclic-resized", "(CYCLIC(3),*)", "(CYCLIC(5),*)"},
	{"scatter", "SERIAL", "(CYCLIC(64),CYCLIC(64))"},
	{"gather", "(CYCLIC,*)", "SERIAL"},
}

func large(b *testing.B, text string) *layout.Layout {
	m, err := layout.Parse(text)
	require.NoError(b, err)
	l, err := layout.New(m, manyRanks, 1<<20, 1<<20)
	require.NoError(b, err)
	return l
}

// measure also reports processor time, the collector's included, which a busy machine disturbs less.
func measure(b *testing.B, work func()) {
	used := func() float64 {
		var u syscall.Rusage
		require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &u))
		return float64(u.Utime.Nano()+u.Stime.Nano()) / 1e6
	}
	start := used()
	for b.Loop() {
		work()
	}
	b.ReportMetric((used()-start)/float64(b.N), "cpu-ms/op")
}

// The solver is slowest when all parts prefer the same ranks, as the graded ones do.
func BenchmarkExactRelabelling(b *testing.B) {
	sizes := index.UpTo[int](MaxExactRanks)
	n := MaxExactRanks * (MaxExactRanks - 1) / 2
	for name, f := range map[string][2]layout.Format{"even": {layout.Block, layout.Cyclic(7)}, "graded": {layout.GenBlock(sizes...), layout.GenBlock(sizes...)}} {
		from, err := layout.New(layout.Dist(f[0], layout.Whole), MaxExactRanks, n, n)
		require.NoError(b, err)
		to, err := layout.New(layout.Dist(layout.Whole, f[1]), MaxExactRanks, n, n)
		require.NoError(b, err)
		b.Run(name, func(b *testing.B) {
			measure(b, func() { _, err := Relabel(from, to); require.NoError(b, err) })
		})
	}
}

func BenchmarkLargeMoves(b *testing.B) {
	for _, c := range largeMoves {
		for name, work := range map[string]func(from, to *layout.Layout) error{
			"plan":    func(from, to *layout.Layout) error { _, err := NewPlan(from, to, 0); return err },
			"price":   func(from, to *layout.Layout) error { _, err := Price(from, to); return err },
			"relabel": func(from, to *layout.Layout) error { _, err := Relabel(from, to); return err },
		} {
			b.Run(name+"/"+c.name, func(b *testing.B) {
				measure(b, func() { require.NoError(b, work(large(b, c.from), large(b, c.to))) })
			})
		}
	}
}

func BenchmarkLargeShadows(b *testing.B) {
	for name, text := range map[string]string{"rows": "(BLOCK,*) SHADOW (1,0) PERIODIC (0)", "tiles": "(BLOCK,BLOCK) SHADOW (2,2) PERIODIC (0,1)"} {
		b.Run(name, func(b *testing.B) {
			measure(b, func() { planShadows(large(b, text), 0) })
		})
	}
}
