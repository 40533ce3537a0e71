package redistribute_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
	"github.com/trine-hpc/trine/storage"
)

func laidOut(text string, ranks int, shape ...int) *layout.Layout {
	return runtime.Must(layout.New(runtime.Must(layout.Parse(text)), ranks, shape...))
}

// common counts the elements of two parts that are given index by index.
func common(a, b [][]int) int {
	if a == nil || b == nil {
		return 0
	}
	n := 1
	for k := range a {
		n *= len(slices.DeleteFunc(slices.Clone(a[k]), func(i int) bool { return !slices.Contains(b[k], i) }))
	}
	return n
}

// bestAssignment tries every order of the ranks. It returns the most that can be kept,
// and the most ranks that can then stay in place.
func bestAssignment(ranksInOrder []int, kept func(part, rank int) int) (best [2]int) {
	order := slices.Clone(ranksInOrder)
	var try func(i int, score [2]int)
	try = func(i int, score [2]int) {
		if i == len(ranksInOrder) && slices.Compare(score[:], best[:]) > 0 {
			best = score
		}
		for j := i; j < len(ranksInOrder); j++ {
			order[i], order[j] = order[j], order[i]
			next := [2]int{score[0] + kept(ranksInOrder[i], order[i]), score[1]}
			if order[i] == ranksInOrder[i] {
				next[1]++
			}
			try(i+1, next)
			order[i], order[j] = order[j], order[i]
		}
	}
	try(0, best)
	return best
}

func listedRanks(l *layout.Layout) []int {
	ranks := l.Mapping().Ranks()
	for rank := 0; l.Mapping().Ranks() == nil && rank < l.Ranks() && (rank == 0 || !l.Template().Mapping().IsSerial()); rank++ {
		ranks = append(ranks, rank)
	}
	return ranks
}

func TestRelabellingIsTheBestOfAllPermutations(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	changed := 0
	for trial := range 1200 {
		ranks, shape := 1+trial%8, oracle.Shape(r, 200)
		target := oracle.Random(r, ranks, shape)
		to := runtime.Must(layout.New(target.Mapping, ranks, shape...))
		var moves []redistribute.Move
		var bytes [8][8]int
		for range 1 + r.IntN(3) {
			source := oracle.Random(r, ranks, shape)
			m := redistribute.Move{From: runtime.Must(layout.New(source.Mapping, ranks, shape...)), To: to, ElementBytes: r.IntN(9)}
			moves = append(moves, m)
			for n := range ranks * ranks {
				bytes[n/ranks][n%ranks] += m.ElementBytes * common(target.Held[n/ranks], source.Held[n%ranks])
			}
		}
		targets := runtime.Must(redistribute.RelabelTogether(moves...))
		ranksInOrder, got := listedRanks(to), [2]int{}
		for i, m := range moves {
			require.Equal(t, targets[0].ID(), targets[i].ID())
			for rank := range ranks {
				got[0] += m.ElementBytes * runtime.Must(redistribute.NewPlan(m.From, targets[i], rank)).Kept()
			}
		}
		require.ElementsMatch(t, ranksInOrder, listedRanks(targets[0]))
		for i, rank := range listedRanks(targets[0]) {
			require.Equal(t, to.Part(ranksInOrder[i]).Shape(), targets[0].Part(rank).Shape())
			if rank == ranksInOrder[i] {
				got[1]++
			}
		}
		require.Equal(t, bestAssignment(ranksInOrder, func(part, rank int) int { return bytes[part][rank] }), got, "%v", moves)
		require.Equal(t, got[1] == len(ranksInOrder), targets[0] == to)
		changed += min(len(ranksInOrder)-got[1], 1)
	}
	assert.Greater(t, changed, 200)
}

// The elements that move before and after relabelling, worked out by hand.
var savings = []struct {
	ranks         int
	shape         []int
	from, to      string
	before, after int
}{
	{8, []int{16}, "(BLOCK)", "(CYCLIC)", 14, 8},
	{8, []int{64}, "(BLOCK)", "(CYCLIC)", 56, 56},
	{8, []int{8, 8}, "(BLOCK,BLOCK) ONTO (2,4)", "(BLOCK,BLOCK) ONTO (4,2) ON (0,4,1,5,2,6,3,7)", 48, 32},
	{6, []int{6, 6}, "(BLOCK,BLOCK) ONTO (2,3)", "(BLOCK,BLOCK) ONTO (2,3) ON (0,2,4,1,3,5)", 24, 0},
	{6, []int{48}, "(BLOCK) ON (0,1,2,3)", "(BLOCK)", 36, 16},
	{6, []int{48}, "(BLOCK)", "(BLOCK) ON (0,1,2,3)", 36, 24},
}

func TestRelabellingSavesWhatIsReallySent(t *testing.T) {
	runtest.Run(t, []int{6, 8}, func(t *testing.T, team *runtime.Team) {
		mover := runtime.Must(redistribute.NewMover(team.Comm()))
		labels := func(l *layout.Layout) storage.View[int64] {
			part := l.Part(team.Rank())
			v := runtime.Must(storage.New[int64](part))
			for local := range oracle.Indices(part.Shape()) {
				global := slices.Clone(local)
				for k, i := range local {
					global[k] = part.Indices(k).Global(i)
				}
				v.Set(oracle.Label[int64](global), local...)
			}
			return v
		}
		sent := func(from, to *layout.Layout) int {
			before, dst := mover.Traffic(), runtime.Must(storage.New[int64](to.Part(team.Rank())))
			require.NoError(t, redistribute.Copy(mover, dst, to, labels(from), from))
			assert.Equal(t, labels(to).Data(), dst.Data())
			after := mover.Traffic()
			bytes := []int{after.Shared + after.Messages - before.Shared - before.Messages}
			require.NoError(t, mpi.Allreduce(team.Comm(), bytes, mpi.Sum))
			return bytes[0] / 8
		}
		for _, c := range savings {
			if c.ranks == team.Size() {
				from, to := laidOut(c.from, c.ranks, c.shape...), laidOut(c.to, c.ranks, c.shape...)
				assert.Equal(t, c.before, sent(from, to), "%v", c)
				assert.Equal(t, c.after, sent(from, runtime.Must(redistribute.Relabel(from, to))), "%v", c)
			}
		}
		require.NoError(t, mover.Close())
	})
}

func TestRelabellingRefusesBadInput(t *testing.T) {
	block, huge := laidOut("(BLOCK)", 4, 8), laidOut("REPLICATED", 32, 1<<56)
	section := runtime.Must(laidOut("(BLOCK)", 4, 16).Section(layout.Span(0, 8, 1)))
	for want, moves := range map[string][]redistribute.Move{
		"is nil":               {{block, nil, 1}},
		"the target has 9":     {{block, laidOut("(BLOCK)", 4, 9), 1}},
		"the target for 5":     {{block, laidOut("(BLOCK)", 5, 8), 1}},
		"-1 bytes":             {{block, block, -1}},
		"a section":            {{block, section, 1}},
		"list different ranks": {{block, block, 1}, {block, laidOut("(BLOCK) ON (1,2)", 4, 8), 1}},
		"2^60 bytes":           {{huge, huge, 1}},
		"steps; the limit":     {{laidOut("(CYCLIC(1000003))", 1024, 1<<50), laidOut("(CYCLIC(31)) ONTO (1023)", 1024, 1<<50), 1}},
		"is 262144":            {{laidOut("(BLOCK)", 1<<24, 8), laidOut("(CYCLIC)", 1<<24, 8), 1}},
	} {
		_, err := redistribute.RelabelTogether(moves...)
		assert.ErrorContains(t, err, want)
	}
}

func ExampleRelabel() {
	from := runtime.Must(layout.New(layout.Dist(layout.Block).On(0, 1), 4, 100))
	to := runtime.Must(layout.New(layout.Dist(layout.Block), 4, 100))
	fmt.Println(runtime.Must(redistribute.Relabel(from, to)))
	// Output: 100 (BLOCK) ON (0,3,2,1)
}
