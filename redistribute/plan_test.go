package redistribute

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/index"
	"github.com/trine-hpc/trine/internal/oracle"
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
				key := [3]int{k, from.Part(src).Division(k), to.Part(dst).Division(k)}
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

func BenchmarkLargeMoves(b *testing.B) {
	for _, c := range largeMoves {
		for name, work := range map[string]func(from, to *layout.Layout) error{
			"plan":    func(from, to *layout.Layout) error { _, err := NewPlan(from, to, 0); return err },
			"price":   func(from, to *layout.Layout) error { _, err := Price(from, to); return err },
			"relabel": func(from, to *layout.Layout) error { _, err := Relabel(from, to); return err },
		} {
			b.Run(name+"/"+c.name, func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, work(large(b, c.from), large(b, c.to)))
				}
			})
		}
	}
}

func BenchmarkLargeShadows(b *testing.B) {
	for name, text := range map[string]string{"rows": "(BLOCK,*) SHADOW (1,0) PERIODIC (0)", "tiles": "(BLOCK,BLOCK) SHADOW (2,2) PERIODIC (0,1)"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				planShadows(large(b, text), 0)
			}
		})
	}
}
