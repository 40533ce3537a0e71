package redistribute_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/runtime"
)

func sumOfPlans(from, to *layout.Layout) (cost redistribute.Cost) {
	for rank := range from.Ranks() {
		p, sent, received := runtime.Must(redistribute.NewPlan(from, to, rank)), 0, 0
		for _, n := range p.Sends() {
			sent, cost.Messages = sent+n, cost.Messages+1
		}
		for _, n := range p.Receives() {
			received += n
		}
		cost.Kept, cost.Moved = cost.Kept+p.Kept(), cost.Moved+sent
		if sent > cost.Sender.Elements {
			cost.Sender = redistribute.Share{Rank: rank, Elements: sent}
		}
		if received > cost.Receiver.Elements {
			cost.Receiver = redistribute.Share{Rank: rank, Elements: received}
		}
	}
	return cost
}

func TestThePriceIsTheSumOfAllPlans(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 3000 {
		ranks, shape := 1+r.IntN(24), oracle.Shape(r, 2000)
		random := []func(*rand.Rand, int, []int) oracle.Case{oracle.Random, oracle.Folded}
		from := runtime.Must(layout.New(random[r.IntN(2)](r, ranks, shape).Mapping, ranks, shape...))
		to := runtime.Must(layout.New(random[r.IntN(2)](r, ranks, shape).Mapping, ranks, shape...))
		require.Equal(t, sumOfPlans(from, to), runtime.Must(redistribute.Price(from, to)), "from %v to %v on %d", from, to, ranks)
	}
}

func TestRelabellingSavesWhatIsPriced(t *testing.T) {
	for _, c := range savings {
		from, to := laidOut(c.from, c.ranks, c.shape...), laidOut(c.to, c.ranks, c.shape...)
		assert.Equal(t, c.before, runtime.Must(redistribute.Price(from, to)).Moved, "%v", c)
		assert.Equal(t, c.after, runtime.Must(redistribute.Price(from, runtime.Must(redistribute.Relabel(from, to)))).Moved, "%v", c)
	}
}

func TestBillionsOfPairsArePriced(t *testing.T) {
	const p, n = 1 << 16, 1 << 20
	// In both, each pair of ranks shares 256 elements.
	each := redistribute.Share{Elements: 256 * (p - 1)}
	want := redistribute.Cost{Moved: 256 * p * (p - 1), Kept: 256 * p, Messages: p * (p - 1), Sender: each, Receiver: each}
	assert.Equal(t, want, runtime.Must(redistribute.Price(laidOut("(BLOCK,*)", p, n, n), laidOut("(*,BLOCK)", p, n, n))))
	assert.Equal(t, want, runtime.Must(redistribute.Price(laidOut("(BLOCK)", p, n*n), laidOut("(CYCLIC)", p, n*n))))

	twice := runtime.Must(redistribute.Price(laidOut("(BLOCK,BLOCK) ONTO (32768,2) TEMPLATE (1048576,2) ALIGN (I0,*)", p, n, n), laidOut("(*,BLOCK)", p, n, n)))
	assert.Equal(t, redistribute.Share{Elements: 512 * (p/2 - 1)}, twice.Sender)
}

func TestPlansCountPast32Bits(t *testing.T) {
	const n = 6_000_000_000
	p := runtime.Must(redistribute.NewPlan(laidOut("(BLOCK)", 2, n), laidOut("SERIAL", 2, n), 0))
	assert.Equal(t, n/2, p.Kept())
	assert.Equal(t, map[int]int{1: n / 2}, maps.Collect(p.Receives()))
}

func TestPricingStatesItsLimits(t *testing.T) {
	for want, l := range map[string][2]*layout.Layout{
		"is nil":                {nil, nil},
		"is 1048576":            {laidOut("(BLOCK)", 1<<24, 8), laidOut("(BLOCK)", 1<<24, 8)},
		"2^58 elements":         {laidOut("SERIAL", 8, 1<<56), laidOut("REPLICATED", 8, 1<<56)},
		"the limit is 33554432": {laidOut("(CYCLIC)", 8192, 1<<40), laidOut("(CYCLIC) ONTO (8191)", 8192, 1<<40)},
		"is replicated":         {laidOut("(BLOCK,BLOCK) ONTO (4096,2) TEMPLATE (1073741824,2) ALIGN (I0,*)", 8192, 1<<30), laidOut("(CYCLIC)", 8192, 1<<30)},
	} {
		_, err := redistribute.Price(l[0], l[1])
		assert.ErrorContains(t, err, want)
	}
}

func TestTheHeuristicNeverLoses(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	moved := func(from, to *layout.Layout) int { return runtime.Must(redistribute.Price(from, to)).Moved }
	gains := 0
	for range 40 {
		ranks, shape := 2*redistribute.MaxExactRanks+r.IntN(9), oracle.Shape(r, 3000)
		from := runtime.Must(layout.New(oracle.Random(r, ranks, shape).Mapping, ranks, shape...))
		to := runtime.Must(layout.New(oracle.Random(r, ranks, shape).Mapping, ranks, shape...))
		better := runtime.Must(redistribute.Relabel(from, to))
		require.Equal(t, better.ID(), runtime.Must(redistribute.Relabel(from, to)).ID())
		require.Equal(t, slices.Sorted(slices.Values(listedRanks(to))), slices.Sorted(slices.Values(listedRanks(better))))
		if better != to {
			require.Less(t, moved(from, better), moved(from, to), "from %v to %v", from, to)
			gains++
		}
	}
	assert.Greater(t, gains, 5)

	// Half of each rank's two elements can stay, and a whole block if only the numbering differs.
	const p = 4096
	from := laidOut("(BLOCK)", p, 2*p)
	assert.Equal(t, p, moved(from, runtime.Must(redistribute.Relabel(from, laidOut("(CYCLIC)", p, 2*p)))))
	from = laidOut("(BLOCK,BLOCK) TEMPLATE (640,640) ALIGN (I1,I0)", p, 640, 640)
	assert.Zero(t, moved(from, runtime.Must(redistribute.Relabel(from, laidOut("(BLOCK,BLOCK)", p, 640, 640)))))
}
