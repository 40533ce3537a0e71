package exchange_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// A path says which ranks have one host, and which of them share memory.
type path struct {
	name    string
	host    func(rank int) int
	sharing func(rank int) bool
}

func (p path) shared(a, b int) bool { return p.host(a) == p.host(b) && p.sharing(a) && p.sharing(b) }

var paths = []path{
	{"shared", func(int) int { return 0 }, func(int) bool { return true }},
	{"messages", func(int) int { return 0 }, func(int) bool { return false }},
	{"two hosts", func(rank int) int { return rank % 2 }, func(int) bool { return true }},
	{"uneven hosts", func(rank int) int { return []int{0, 1, 2, 0, 0, 1}[rank] }, func(int) bool { return true }},
	{"one rank does not share", func(int) int { return 0 }, func(rank int) bool { return rank != 1 }},
}

// onEveryPath runs a test with rings so small that most transfers wrap round them.
func onEveryPath(t *testing.T, test func(t *testing.T, x *exchange.Transport, p path)) {
	runtest.Run(t, []int{1, 3, 6}, func(t *testing.T, team *runtime.Team) {
		exchange.SetRingBytes(256)
		c := team.Comm()
		for _, p := range paths {
			var neighbours []int
			for rank := range c.Size() {
				if p.host(rank) == p.host(c.Rank()) {
					neighbours = append(neighbours, rank)
				}
			}
			shm.Enabled = p.sharing(c.Rank())
			x := exchange.New(c, neighbours)
			t.Log(p.name)
			test(t, x, p)
			x.Close()
		}
	})
}

// draw returns up to most numbers below limit, which any rank can work out. Rank 2 has none.
func draw(rank, round, most, limit int) []int {
	random := rand.New(rand.NewPCG(uint64(rank), uint64(round)))
	numbers := make([]int, random.IntN(most+1))
	for i := range numbers {
		numbers[i] = random.IntN(limit)
	}
	if rank == 2 {
		return nil
	}
	return numbers
}

// A label has an odd size, so that transfers need padding.
type label [3]uint8

func TestRecordsReachTheirOwnersAndRepliesComeBack(t *testing.T) {
	onEveryPath(t, func(t *testing.T, x *exchange.Transport, p path) {
		rank, ranks := x.Comm().Rank(), x.Comm().Size()
		var traffic exchange.Traffic
		count := func(from, bytes int) {
			switch {
			case from == rank:
				traffic.Local += bytes
			case p.shared(from, rank):
				traffic.Shared += bytes
			default:
				traffic.Messages += bytes
			}
		}
		for round, most := range []int{900, 0, 4, 60_000} {
			var records, want []label
			var wantAnswers []int
			for from := range ranks {
				for i, owner := range draw(from, round, most, ranks) {
					record := label{uint8(from), uint8(i), uint8(i >> 8)}
					if from == rank {
						records, wantAnswers = append(records, record), append(wantAnswers, 10*i+owner)
						count(owner, 8)
					}
					if owner == rank {
						want = append(want, record)
						count(from, 3)
					}
				}
			}
			route := exchange.ByOwner(x, draw(rank, round, most, ranks))
			if ranks == 6 && most >= 900 {
				assert.Equal(t, most == 900 && p.host(1) != p.host(0), route.Relays(3), "through leaders")
			}
			arrived := exchange.Send(route, nil, records)
			assert.Equal(t, want, arrived)
			var answers []int
			for _, record := range arrived {
				answers = append(answers, 10*(int(record[1])+int(record[2])<<8)+rank)
			}
			assert.Equal(t, wantAnswers, exchange.Reply(route, nil, answers))
		}
		assert.Equal(t, traffic, x.Traffic())
	})
}

func TestAllgatherJoinsInRankOrder(t *testing.T) {
	onEveryPath(t, func(t *testing.T, x *exchange.Transport, _ path) {
		for round, most := range []int{100, 0, 3} {
			var want []int
			for from := range x.Comm().Size() {
				want = append(want, draw(from, round, most, 1000)...)
			}
			assert.Equal(t, want, exchange.Allgather(x, nil, draw(x.Comm().Rank(), round, most, 1000)))
		}
	})
}

func TestPlanFetchesAndReduces(t *testing.T) {
	onEveryPath(t, func(t *testing.T, x *exchange.Transport, _ path) {
		// The elements are cyclic over all ranks but the last, unless it is alone.
		const size = 300
		rank, ranks := x.Comm().Rank(), x.Comm().Size()
		owners := max(ranks-1, 1)
		indices := append(draw(rank, 0, 2*size, size), -1)
		l := runtime.Must(layout.New(layout.Dist(layout.Cyclic(1)).On(index.UpTo[int](owners)...), ranks, size))
		plan, slots := exchange.NewPlan(x, exchange.Want(raw.Cast[int64](indices), size), l)
		assert.EqualValues(t, plan.Copies(), slots[len(slots)-1])
		indices = indices[:len(indices)-1]
		assert.Len(t, slices.Compact(slices.Sorted(slices.Values(indices))), plan.Copies())
		var owned []int
		for i := rank; i < size && rank < owners; i += owners {
			owned = append(owned, i)
		}

		// Nothing holds the ranks together between rounds, and one is late for the first.
		if rank == 0 {
			time.Sleep(20 * time.Millisecond)
		}
		values, copies := make([]float32, len(owned)), make([]float32, plan.Copies())
		for round := range 5 {
			for k, i := range owned {
				values[k] = float32(1000*round + i)
			}
			exchange.StartFetch(plan, copies, values)
			clear(values)
			plan.Poll()
			plan.Wait()
			for k, i := range indices {
				assert.Equal(t, float32(1000*round+i), copies[slots[k]])
			}
		}
		fetched := make([]int, plan.Copies())
		exchange.Fetch(plan, fetched, owned)
		for k, i := range indices {
			assert.Equal(t, i, fetched[slots[k]])
		}

		// Each rank appends its digit, so a result shows the order of its terms.
		digits := slices.Repeat([]int{rank + 1}, plan.Copies())
		appendDigit := func(value, digit int) int { return 10*value + digit }
		up, down := make([]int, len(owned)), make([]int, len(owned))
		into := func(values []int) func(offsets, terms []int) {
			return func(offsets, terms []int) {
				for k, offset := range offsets {
					values[offset] = appendDigit(values[offset], terms[k])
				}
			}
		}
		exchange.Reduce(plan, digits, nil, into(up))
		exchange.Reduce(plan, digits, plan.Order(slices.Repeat([]int{ranks - rank}, plan.Copies())), into(down))
		wantUp, wantDown := make([]int, len(owned)), make([]int, len(owned))
		for from := range ranks {
			first, last := draw(from, 0, 2*size, size), draw(ranks-1-from, 0, 2*size, size)
			for k, i := range owned {
				if slices.Contains(first, i) {
					wantUp[k] = appendDigit(wantUp[k], from+1)
				}
				if slices.Contains(last, i) {
					wantDown[k] = appendDigit(wantDown[k], ranks-from)
				}
			}
		}
		assert.Equal(t, wantUp, up)
		assert.Equal(t, wantDown, down)
	})
}

func TestASenderMayBeFarAheadAndThenClose(t *testing.T) {
	onEveryPath(t, func(t *testing.T, x *exchange.Transport, _ path) {
		rank, ranks := x.Comm().Rank(), x.Comm().Size()
		for round := range 60 {
			want, got := slices.Repeat([]byte{byte(round)}, round*round%97), make([]byte, 97)
			if rank > 0 {
				x.WaitAll(exchange.Irecv(x, got, rank-1))
				assert.Equal(t, want, got[:len(want)])
			}
			if rank+1 < ranks {
				x.WaitAll(exchange.Isend(x, want, rank+1))
			}
		}
	})
}

// Rank 1 sends its record only after a long message, which needs MPI calls on rank 0.
func TestAWaitKeepsMPIMoving(t *testing.T) {
	t.Setenv("OMPI_MCA_btl_vader_single_copy_mechanism", "none")
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		c, long, record := team.Comm(), make([]byte, 1<<20), []int{0}
		x := exchange.New(c, []int{0, 1})
		defer x.Close()
		if c.Rank() == 1 {
			require.NoError(t, mpi.Send(c, long, 0, 0))
			x.WaitAll(exchange.Isend(x, []int{7}, 0))
			return
		}
		request, err := mpi.Irecv(c, long, 1, 0)
		require.NoError(t, err)
		x.WaitAll(exchange.Irecv(x, record, 1))
		require.NoError(t, mpi.WaitAll(request))
		assert.Equal(t, []int{7}, record)
	})
}
