package shuffle

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestEveryRouteEndsInTwoHops(t *testing.T) {
	for ranks := 1; ranks <= 20; ranks++ {
		for group := 0; group <= ranks+1; group++ {
			r, sent, awaited := Routes{ranks, group}, make([]int, ranks), make([]int, ranks)
			for from := range ranks {
				p := r.table(from)
				awaited[from] = len(p.senders[toRelay]) + len(p.senders[toOwner]) + 1
				for _, peer := range p.peers {
					sent[peer]++
				}
				for to := range ranks {
					require.Equal(t, to, r.Next(p.peers[p.bucketOf[to]], to), "%+v from %d", r, from)
				}
			}
			require.Equal(t, sent, awaited, "%+v", r)
		}
	}
}

func TestCostAtFortyThousandRanks(t *testing.T) {
	direct, directBytes := Routes{40000, 0}.Cost(12345)
	grouped, groupedBytes := Routes{40000, 200}.Cost(12345)
	assert.Equal(t, []int{39999, 398}, []int{direct, grouped})
	assert.Equal(t, []int{5000, 50}, []int{directBytes >> 20, groupedBytes >> 20})
}

// transportOver treats each run of perHost ranks as a host.
func transportOver(team *runtime.Team, perHost int) *exchange.Transport {
	var neighbours []int
	for rank := range team.Size() {
		if rank/perHost == team.Rank()/perHost {
			neighbours = append(neighbours, rank)
		}
	}
	return exchange.New(team.Comm(), neighbours)
}

// An odd size, so that batches have padding.
type label [3]uint8

func TestEachRecordArrivesOnce(t *testing.T) {
	runtest.Run(t, append(slices.Clone(oracle.Ranks), 7), func(t *testing.T, team *runtime.Team) {
		Sizes.Chunk, Sizes.BatchBytes = 16, 90
		for variant := range 36 {
			// All ranks share memory, then none, then those of two hosts.
			transport := transportOver(team, []int{team.Size(), 1, 4}[variant/12])
			variant %= 12
			s := Settings{Shift: 8, Group: []int{0, 2, 3}[variant%3], Workers: 1 + variant%2*2, LockFree: variant&4 == 0, Pipeline: variant >= 6}
			router := NewRouter(transport, s)
			x := New[label](router)
			// Rounds follow each other with nothing between them.
			for round, most := range []int{300, 0, 5, 100} {
				var mine Records[label]
				want, got := map[[2]int]int{}, map[[2]int]int{}
				for from := range team.Size() {
					random := rand.New(rand.NewPCG(uint64(from), uint64(variant+100*round)))
					for range random.IntN(most + 1) {
						to, position, value := random.IntN(random.IntN(team.Size())+1), random.IntN(256), random.IntN(256)
						if from == team.Rank() {
							mine.Add(router.Address(to, uint32(position)), label{uint8(round), 0, uint8(value)})
						}
						if to == team.Rank() {
							want[[2]int{position, round<<8 | value}]++
						}
					}
				}
				x.Send(mine, func(r Records[label]) {
					for k, position := range r.To {
						got[[2]int{int(position), int(r.Values[k][0])<<8 | int(r.Values[k][2])}]++
					}
				})
				assert.Equal(t, want, got, "%+v, round %d", s, round)
			}
			require.NoError(t, team.Comm().Barrier())
			transport.Close()
		}
	})
}

func TestSixteenRanksInGroupsOfFourSend96Messages(t *testing.T) {
	runtest.Run(t, []int{16}, func(t *testing.T, team *runtime.Team) {
		transport := transportOver(team, 4)
		defer transport.Close()
		for _, c := range []struct{ group, messages int }{{0, 240}, {4, 96}} {
			router := NewRouter(transport, Settings{Shift: 4, Group: c.group, Workers: 1, LockFree: true})
			var out Records[int]
			for to := range team.Size() {
				out.Add(router.Address(to, uint32(team.Rank())), 100*team.Rank()+to)
			}
			got := make([]int, team.Size())
			New[int](router).Send(out, func(r Records[int]) {
				for k, from := range r.To {
					got[from] += r.Values[k]
				}
			})
			for from, value := range got {
				assert.Equal(t, 100*from+team.Rank(), value)
			}
			messages := []int{router.Messages}
			require.NoError(t, mpi.Allreduce(team.Comm(), messages, mpi.Sum))
			assert.Equal(t, c.messages, messages[0])
		}
	})
}
