package global_test

import (
	"iter"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	localmodel "github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// shadowCells yields the local index of each shadow cell of a part that has elements,
// and the global index that it stands for, or nil.
func shadowCells(part layout.Part) iter.Seq2[[]int, []int] {
	return func(yield func(local, index []int) bool) {
		if part.Size() == 0 {
			return
		}
		l, extents := part.Layout(), part.Shape()
		stored := part.Shape()
		for k := range stored {
			stored[k] += l.Shadow(k).Low + l.Shadow(k).High
		}
		for cell := range oracle.Indices(stored) {
			local, nearest, offsets, owned := make([]int, len(cell)), make([]int, len(cell)), make([]int, len(cell)), true
			for k := range cell {
				local[k] = cell[k] - l.Shadow(k).Low
				inside := min(max(local[k], 0), extents[k]-1)
				nearest[k], offsets[k], owned = part.Indices(k).Global(inside), local[k]-inside, owned && inside == local[k]
			}
			if !owned && !yield(local, neighbour(l, nearest, offsets)) {
				return
			}
		}
	}
}

func TestShadowsGetTheValuesOfTheStart(t *testing.T) {
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		r := rand.New(rand.NewPCG(5, uint64(team.Size())))
		for round := range 40 {
			shm.MinBytes = []int{1, 32 << 10}[round%2] // shared memory, or messages
			var arrays [2]*runtime.Array[int64]
			var exchanges [2]*global.Exchange
			for i := range arrays {
				shape := stencilShape(r)
				if round == 0 {
					shape = []int{5000, 7} // beyond eager messages
				}
				arrays[i], _ = shadowed(r, team, shape)
				for local := range shadowCells(arrays[i].Part()) {
					arrays[i].Local().Set(-1, local...)
				}
				if round%3 == 2 {
					require.NoError(t, global.FillShadows(arrays[i]))
				} else {
					exchanges[i] = runtime.Must(global.StartShadows(arrays[i]))
				}
				require.NoError(t, global.Fill(arrays[i], 7))
			}
			for i := range 3 { // in either order, and once too often
				require.NoError(t, exchanges[(i+team.Rank())%2].Wait())
			}
			for _, a := range arrays {
				for local, index := range shadowCells(a.Part()) {
					want := int64(0)
					if index != nil {
						want = oracle.Label[int64](index)
					}
					if got := a.Local().At(local...); got != want {
						t.Fatalf("cell %v of %v is %d, want %d", local, a, got, want)
					}
				}
			}
		}
		forgotten, _ := shadowed(r, team, []int{5000, 7})
		runtime.Must(global.StartShadows(forgotten)) // closing the team completes it
	})
}

func TestShadowsAreAddedToTheirOwners(t *testing.T) {
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		r := rand.New(rand.NewPCG(6, uint64(team.Size())))
		for range 60 {
			a, held := shadowed(r, team, stencilShape(r))
			deposits := map[int64]int64{} // by the label of the element
			for rank := range team.Size() {
				if part := a.Layout().Part(rank); part.Replica() == a.Part().Replica() {
					for local, index := range shadowCells(part) {
						deposit := oracle.Label[int64](append(local, part.Indices(0).Global(0)))
						if index != nil {
							deposits[oracle.Label[int64](index)] += deposit
						}
						if rank == team.Rank() {
							a.Local().Set(deposit, local...)
						}
					}
				}
			}
			for range 2 { // the second time, there is nothing left to add
				require.NoError(t, global.AddShadows(a))
				for local, index := range held.Elements(team.Rank()) {
					if own := oracle.Label[int64](index); a.Local().At(local...) != own+deposits[own] {
						t.Fatalf("element %v of %v is wrong", index, a)
					}
				}
			}
		}
	})
}

func TestFilledShadowsAreNeverAdded(t *testing.T) {
	runtest.Run(t, []int{1, 4}, func(t *testing.T, team *runtime.Team) {
		m := layout.Dist(layout.Block, layout.Block).Shadow(1, 2).Periodic(0, 1)
		a, b := runtime.Must(global.Full(team, m, []int{4, 4}, 1.0)), runtime.Must(runtime.NewArray[float64](team, m, 4, 4))
		x := extrinsic.Array[float64]("x", extrinsic.In, m)
		for _, fill := range []func() error{
			func() error { return global.FillShadows(a) },
			func() error { return global.ForAll(b, func([]float64, *global.Run) {}, global.Stencil(a)) },
			func() error {
				return extrinsic.Local("read", func(*localmodel.Frame) error { return nil }, x).Call(team, x.Is(a))
			},
		} {
			require.NoError(t, fill())
			assert.ErrorContains(t, global.AddShadows(a), "call ClearShadows before depositing")
			require.NoError(t, global.ClearShadows(a))
			require.NoError(t, global.AddShadows(a))
			assert.Equal(t, 16.0, runtime.Must(global.Sum(a)))
		}

		// The cells that wrapped round are zero once they no longer do, though the array stays where it is.
		c := runtime.Must(global.Full(team, m, []int{4, 4}, 1.0))
		require.NoError(t, global.FillShadows(c))
		require.NoError(t, c.Redistribute(layout.Dist(layout.Block, layout.Block).Shadow(1, 2)))
		require.NoError(t, global.ForAll(b, func(out []float64, r *global.Run) { copy(out, global.Read(r, c, 1, -2)) }, global.Stencil(c)))
		assert.Equal(t, 3.0*2, runtime.Must(global.Sum(b)))

		exchange := runtime.Must(global.StartShadows(a))
		require.NoError(t, a.Redistribute(layout.Serial.Shadow(1, 1)))
		assert.ErrorContains(t, exchange.Wait(), "remapped since StartShadows")
	})
}
