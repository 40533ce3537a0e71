package redistribute_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	goruntime "runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/cores"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/internal/testing/env"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/redistribute"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
	"github.com/trine-hpc/trine/storage"
)

// A bench is a mover on one of the paths, and a stream of random cases that is
// the same on all ranks.
type bench struct {
	*testing.T
	*rand.Rand
	mover       *redistribute.Mover
	comm        *mpi.Comm
	rank, ranks int
	lend        bool // some ranks bring ordinary memory
}

// onEveryPath runs body with shared memory, with messages, with the two mixed, with
// votes through leaders, and with votes in shared memory.
func onEveryPath(t *testing.T, body func(b *bench)) {
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		shm.MinBytes = 1
		for n, path := range []string{"shared", "messages", "mixed", "leaders", "board"} {
			shm.Enabled = path != "messages"
			redistribute.SetPieceBytes([]int{128 << 10, 1 << 10, 16 << 10, 16 << 10, 1 << 10}[n])
			c := team.Comm()
			var near []int
			for rank := range c.Size() {
				// The hosts of 6 ranks are 0 3 4, 1 5, and 2.
				if host := []int{0, 1, 2, 0, 0, 1}; path != "leaders" || host[rank] == host[c.Rank()] {
					near = append(near, rank)
				}
			}
			if path == "board" {
				redistribute.SetCopyGroupBytes(256)
			}
			if n >= 3 {
				require.NoError(t, agree.Open(c, near))
			}
			b := &bench{t, rand.New(rand.NewPCG(uint64(c.Size()), uint64(n))), runtime.Must(redistribute.NewMover(c)), c, c.Rank(), c.Size(), n >= 2}
			if path == "mixed" {
				b.mover.SetNear([][]int{{0, 1, 2}, {3, 4, 5}}[b.rank/3])
			}
			if path == "leaders" {
				b.mover.SetNear(near)
			}
			body(b)
			traffic := b.mover.Traffic()
			routes := []bool{traffic.Shared > 0, traffic.Messages > 0}
			require.NoError(t, mpi.Allreduce(c, routes, mpi.Or))
			if path != "leaders" { // where small moves share nothing
				assert.Equal(t, b.ranks > 1 && path != "messages", routes[0], path)
			}
			assert.Equal(t, b.ranks > 1 && path != "shared", routes[1], path)
			assert.LessOrEqual(t, b.mover.CachedPlans(), 64)
			require.NoError(t, b.mover.Close())
			agree.Close(c)
		}
	})
}

// noise is in every cell at first, so that a stray write shows.
func noise[T storage.Element](position int) T { return oracle.Label[T]([]int{-1, position}) }

func allocate[T storage.Element](b *bench, c oracle.Case, shape []int) (storage.View[T], *layout.Layout) {
	l := runtime.Must(layout.New(c.Mapping, b.ranks, shape...))
	part := l.Part(b.rank)
	v := runtime.Must(storage.New[T](part))
	if lenders := b.Uint64() & b.Uint64(); b.lend && lenders>>b.rank&1 == 1 {
		v = runtime.Must(storage.WrapPart(make([]T, part.StoredSize()), part))
	}
	for i := range v.Data() {
		v.Data()[i] = noise[T](i)
	}
	return v, l
}

// labelled returns what v's memory should be once it holds its elements.
func labelled[T storage.Element](b *bench, v storage.View[T], c oracle.Case) []T {
	want := slices.Clone(v.Data())
	for local, global := range c.Elements(b.rank) {
		want[v.Offset(local...)] = oracle.Label[T](global)
	}
	return want
}

func checkCopy[T storage.Element](b *bench, shape []int) {
	pair, verify := randomPair[T](b, shape)
	require.NoError(b, redistribute.CopyAll(b.mover, pair))
	verify()
}

func randomPair[T storage.Element](b *bench, shape []int) (pair redistribute.Pair, verify func()) {
	source, target := oracle.Random(b.Rand, b.ranks, shape), oracle.Random(b.Rand, b.ranks, shape)
	src, from := allocate[T](b, source, shape)
	dst, to := allocate[T](b, target, shape)
	original, want := labelled(b, src, source), labelled(b, dst, target)
	copy(src.Data(), original)
	return redistribute.NewPair(dst, to, src, from), func() {
		require.True(b, slices.Equal(want, dst.Data()), "%T from %v to %v: wrong target", want, from, to)
		require.True(b, slices.Equal(original, src.Data()), "%T from %v to %v: source changed", want, from, to)
	}
}

// The kernels keep their descriptions of small copies, which must not be taken for those of other memory.
func TestAMoveIsRepeatedOnOtherMemory(t *testing.T) {
	onEveryPath(t, func(b *bench) {
		for range 6 {
			shape := oracle.Shape(b.Rand, 1500)
			source, target := oracle.Random(b.Rand, b.ranks, shape), oracle.Random(b.Rand, b.ranks, shape)
			for round := range 4 {
				moveWithGaps[float64](b, source, target, shape, 1+round%2, 1+round/2)
				moveWithGaps[float32](b, source, target, shape, 2, 2)
			}
		}
	})
}

// moveWithGaps moves between views that use every n-th cell along their first axes.
func moveWithGaps[T storage.Element](b *bench, source, target oracle.Case, shape []int, srcStep, dstStep int) {
	spaced := func(c oracle.Case, step int) (storage.View[T], *layout.Layout) {
		v, l := allocate[T](b, c, shape)
		if wider := v.Shape(); step > 1 && v.Size() > 0 && len(wider) > 0 {
			wider[0] *= step
			cells := raw.Cast[T](runtime.Must(shm.Alloc(step * v.Size() * raw.Size[T]())))
			if b.lend && b.rank == 1 {
				cells = slices.Clone(cells)
			}
			v = runtime.Must(storage.Wrap(cells, l.Order(), wider...)).Slice(0, 0, wider[0], step)
		}
		return v, l
	}
	src, from := spaced(source, srcStep)
	dst, to := spaced(target, dstStep)
	copy(src.Data(), labelled(b, src, source))
	want := labelled(b, dst, target)
	require.NoError(b, redistribute.Copy(b.mover, dst, to, src, from))
	require.True(b, slices.Equal(want, dst.Data()), "%T from %v to %v", want, from, to)
}

func TestSeveralArraysMoveInOneExchange(t *testing.T) {
	makers := []func(*bench, []int) (redistribute.Pair, func()){randomPair[uint8], randomPair[float32], randomPair[complex128]}
	onEveryPath(t, func(b *bench) {
		for round := range 40 {
			pairs, checks := make([]redistribute.Pair, round%6), make([]func(), round%6)
			for i := range pairs {
				pairs[i], checks[i] = makers[b.IntN(len(makers))](b, oracle.Shape(b.Rand, 1500))
			}
			require.NoError(b, redistribute.CopyAll(b.mover, pairs...))
			for _, verify := range checks {
				verify()
			}
		}
	})
}

func TestRandomLayoutsRedistributeExactly(t *testing.T) {
	checks := []func(*bench, []int){
		checkCopy[float32], checkCopy[float64], checkCopy[complex64], checkCopy[complex128],
		checkCopy[int32], checkCopy[int64], checkCopy[uint8], checkCopy[bool],
	}
	onEveryPath(t, func(b *bench) {
		for n := range 320 {
			checks[n%len(checks)](b, oracle.Shape(b.Rand, 1500))
		}
		for n, shape := range [][]int{{150_001}, {401, 379}, {9001, 11}, {7, 12007}, {53, 47, 59}, {419, 383}} {
			checks[(n+b.ranks)%len(checks)](b, shape)
		}
	})
}

func TestArraysLargeEnoughToStream(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		const m, n = 1531, 1499
		for path := range 6 {
			shm.Enabled = path%3 != 0
			cores.Set(1 + path/3*2)
			if path%3 == 2 {
				require.NoError(t, agree.Open(team.Comm(), []int{0, 1}))
			}
			mover := runtime.Must(redistribute.NewMover(team.Comm()))
			var src storage.View[float64]
			var from *layout.Layout
			for _, text := range []string{"(BLOCK,*)", "(CYCLIC,*)", "(CYCLIC(5),*)", "(CYCLIC(36),*)", "(*,BLOCK) ROW_MAJOR", "SERIAL", "(*,CYCLIC(64))"} {
				to := runtime.Must(layout.New(runtime.Must(layout.Parse(text)), 2, m, n))
				part := to.Part(team.Rank())
				dst := runtime.Must(storage.New[float64](part))
				if from != nil {
					var before, after goruntime.MemStats
					goruntime.ReadMemStats(&before)
					require.NoError(t, redistribute.Copy(mover, dst, to, src, from))
					goruntime.ReadMemStats(&after)
					require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(8<<20), "the extra memory")
				}
				for j, column := range part.Indices(1).All() {
					for i, row := range part.Indices(0).All() {
						if want := float64(1 + row + m*column); from == nil {
							dst.Set(want, i, j)
						} else if dst.At(i, j) != want {
							t.Fatalf("from %v to %v: (%d,%d) is %v", from, to, row, column, dst.At(i, j))
						}
					}
				}
				src, from = dst, to
			}
			agree.Close(team.Comm())
			require.NoError(t, mover.Close())
		}
	})
}

// standsFor returns the element that a cell of the storage should hold.
func standsFor(l *layout.Layout, rank int, held [][]int, local []int) (global []int, exists bool) {
	for k, i := range local {
		n := l.Extent(k)
		switch {
		case held == nil || n == 0:
			return nil, false
		case i >= 0 && i < len(held[k]):
			i = held[k][i]
		default:
			lo, _, _ := l.Part(rank).Indices(k).Bounds()
			if i += lo; l.Periodic(k) {
				i = (i%n + n) % n
			}
		}
		if i < 0 || i >= n {
			return nil, false
		}
		global = append(global, i)
	}
	return global, held != nil
}

func TestShadowsHoldTheNeighboursValues(t *testing.T) {
	onEveryPath(t, func(b *bench) {
		for range 300 {
			shape := oracle.Shape(b.Rand, 300)
			c := oracle.Random(b.Rand, b.ranks, shape)
			v, l := allocate[int32](b, c, shape)
			copy(v.Data(), labelled(b, v, c))
			require.NoError(b, redistribute.FillShadows(b.mover, v, l))
			stored := v.Shape()
			for k := range stored {
				stored[k] += l.Shadow(k).Low + l.Shadow(k).High
			}
			for cell := range oracle.Indices(stored) {
				local, want := slices.Clone(cell), int32(0)
				for k := range local {
					local[k] -= l.Shadow(k).Low
				}
				if global, exists := standsFor(l, b.rank, c.Held[b.rank], local); exists {
					want = oracle.Label[int32](global)
				}
				if len(v.Data()) > 0 && v.At(local...) != want {
					b.Fatalf("%v: rank %d has %d at %v, want %d", l, b.rank, v.At(local...), local, want)
				}
			}
		}
	})
}

func TestOneRanksMistakeReachesAll(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		mover := runtime.Must(redistribute.NewMover(team.Comm()))
		part := func(m layout.Mapping, n int) (storage.View[float64], *layout.Layout) {
			l := runtime.Must(layout.New(m, 3, n))
			return runtime.Must(storage.New[float64](l.Part(team.Rank()))), l
		}
		src, from := part(layout.Dist(layout.Block), 9)
		dst, to := part(layout.Dist(layout.Cyclic(1)), 9)
		longer, other := part(layout.Dist(layout.Block), 12)
		assert.ErrorContains(t, redistribute.Copy(mover, longer, other, src, from), "shape 9 but the target has 12")
		assert.ErrorContains(t, redistribute.Copy(mover, src, to, src, from), "share memory")
		assert.ErrorContains(t, redistribute.Copy(mover, dst, []*layout.Layout{to, from, to}[team.Rank()], src, from),
			"rank 1 is at redistribute.Copy of float64 from 9 (BLOCK) to 9 (BLOCK)")
		pair := redistribute.NewPair(dst, to, src, from)
		assert.ErrorContains(t, redistribute.CopyAll(mover, pair, pair), "pair 0: the target shares memory with pair 1")
		assert.ErrorContains(t, redistribute.CopyAll(mover, pair, redistribute.Pair{}), "pair 1: it was not made by NewPair")
		if team.Rank() == 2 {
			dst = longer
		}
		assert.ErrorContains(t, redistribute.Copy(mover, dst, to, src, from), "rank 2: the target has shape 4")
		require.NoError(t, mover.Close())
	})
}

func TestTheSettingTurnsSharingOff(t *testing.T) {
	for _, setting := range []string{"0", "1"} {
		t.Run(setting, func(t *testing.T) {
			t.Setenv("TRINE_SHARED", setting)
			runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
				a := runtime.Must(runtime.NewArray[float64](team, layout.Dist(layout.Block, layout.Whole), 512, 512))
				b := runtime.Must(runtime.NewArray[float64](team, layout.Dist(layout.Whole, layout.Block), 512, 512))
				mover := runtime.Must(redistribute.NewMover(team.Comm()))
				require.NoError(t, redistribute.Copy(mover, b.Local(), b.Layout(), a.Local(), a.Layout()))
				const quarter = 256 * 256 * 8
				want := redistribute.Traffic{Local: quarter, Shared: quarter}
				if os.Getenv("TRINE_SHARED") == "0" {
					want = redistribute.Traffic{Local: quarter, Messages: quarter}
				}
				assert.Equal(t, want, mover.Traffic())
				require.NoError(t, mover.Close())
				checkCopiesWithOneVote(t, team)
			})
		})
	}
}

// checkCopiesWithOneVote tries global.Copy, whose own vote carries the elements between hosts.
func checkCopiesWithOneVote(t *testing.T, team *runtime.Team) {
	for _, n := range []int{8, 100_000} {
		count := func(m layout.Mapping, first int) *runtime.Array[int64] {
			return runtime.Must(global.FromFunc(team, m, []int{n}, func(i []int) int64 { return int64(first + i[0]) }))
		}
		whole := func(a *runtime.Array[int64]) []int64 { return runtime.Must(global.ToSlice(a, global.AllRanks)) }
		a, b, c := count(layout.Dist(layout.Block), 0), count(layout.Dist(layout.Cyclic(1)), 1), count(layout.Dist(layout.Block), 2)
		assert.ErrorIs(t, global.Copy(b, []*runtime.Array[int64]{a, c}[team.Rank()]), agree.ErrMismatch)
		assert.Equal(t, []int64{1, 2, 3, 4}, whole(b)[:4], "nothing has moved")
		require.NoError(t, global.Copy(b, a))
		assert.Equal(t, whole(a), whole(b))

		// These share memory on rank 0 alone.
		low, high := runtime.Must(a.Section(layout.Span(0, n/2, 1))), runtime.Must(a.Section(layout.Span(1, n/2+1, 1)))
		require.NoError(t, global.Copy(high, low))
		assert.Equal(t, whole(b)[:n/2], whole(high))
		assert.ErrorContains(t, global.Copy(low, b), "shape")
	}
}

func TestARankThatCannotMapItsPeersGetsMessages(t *testing.T) {
	env.RequireAddressLimits(t)
	t.Setenv("TRINE_SHARED", "0") // or the team's votes would have mapped the peers already
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		shm.MinBytes, shm.Enabled = 1, true
		c := team.Comm()
		b := &bench{t, rand.New(rand.NewPCG(5, 5)), runtime.Must(redistribute.NewMover(c)), c, c.Rank(), c.Size(), false}
		if b.rank == 1 {
			// Too little address space for a peer's window, as under ulimit -v.
			env.LimitAddresses(t, 900<<20)
		}
		for range 60 {
			checkCopy[float64](b, oracle.Shape(b.Rand, 5000))
		}
		bytes := []int{b.mover.Traffic().Shared, b.mover.Traffic().Messages}
		require.NoError(t, mpi.Allreduce(c, bytes, mpi.Sum))
		assert.NotContains(t, bytes, 0)
		require.NoError(t, b.mover.Close())
	})
}

func TestPlansOfAllRanksFitTogether(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 9))
	for range 300 {
		ranks, shape := 1+r.IntN(24), oracle.Shape(r, 5000)
		from := runtime.Must(layout.New(oracle.Random(r, ranks, shape).Mapping, ranks, shape...))
		to := runtime.Must(layout.New(oracle.Random(r, ranks, shape).Mapping, ranks, shape...))
		sent, received := map[[2]int]int{}, map[[2]int]int{}
		for rank := range ranks {
			p := runtime.Must(redistribute.NewPlan(from, to, rank))
			arrived := p.Kept()
			for peer, n := range p.Sends() {
				sent[[2]int{rank, peer}] = n
			}
			for peer, n := range p.Receives() {
				received[[2]int{peer, rank}] = n
				arrived += n
			}
			require.Equal(t, to.Part(rank).Size(), arrived)
			require.True(t, from.Part(rank).Size() < from.Size() || p.Kept() == arrived, "a rank with the whole source needs no other")
		}
		require.Equal(t, sent, received)
	}
}

func ExampleNewPlan() {
	const n, ranks = 1 << 20, 65536
	from := runtime.Must(layout.New(layout.Dist(layout.Block, layout.Whole), ranks, n, n))
	to := runtime.Must(layout.New(layout.Dist(layout.Cyclic(64), layout.Cyclic(64)), ranks, n, n))
	plan := runtime.Must(redistribute.NewPlan(from, to, 0))
	peers, elements := 0, 0
	for _, n := range plan.Sends() {
		peers, elements = peers+1, elements+n
	}
	fmt.Println("rank 0 keeps", plan.Kept(), "elements and sends", elements, "to", peers, "ranks")
	// Output: rank 0 keeps 65536 elements and sends 16711680 to 255 ranks
}
