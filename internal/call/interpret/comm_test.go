package interpret_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/extrinsic/bound"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// members returns the routine that lists, in order, the team's ranks in a communicator.
func members(kind, name, comm string) *bound.Routine {
	return routineOf(windowed, kind, name+"(a, me, comm, ranks)", `REAL(8), INTENT(IN) :: a(:,:); INTEGER, INTENT(IN) :: me, comm; INTEGER, INTENT(INOUT) :: ranks(*)
		!HPF$ INHERIT a; !HPF$ TEMPLATE, DISTRIBUTE(BLOCK, BLOCK) :: t(4, 4); !TRINE$ PRIVATE ranks; !TRINE$ SUPPLY me = RANK(), comm = `+comm)
}

func TestCommunicatorsOfRowsAndColumns(t *testing.T) {
	t.Setenv("TRINE_CHECK", "1")
	runtest.Run(t, []int{5}, func(t *testing.T, team *runtime.Team) {
		tiles := layout.Dist(layout.Block, layout.Block).Onto(2, 2)
		for _, c := range []struct {
			mapping layout.Mapping
			lines   [2][][]int // by axis and rank; other ranks are alone
		}{
			{tiles, [2][][]int{{{0, 2}, {1, 3}, {0, 2}, {1, 3}}, {{0, 1}, {0, 1}, {2, 3}, {2, 3}}}},
			{layout.Dist(layout.Whole, layout.Cyclic(1)).On(2, 0), [2][][]int{nil, {{2, 0}, {1}, {2, 0}}}},
			{layout.Align(tiles, []int{4, 4}, layout.Everywhere, layout.Follow(0, -1, 3)), [2][][]int{{{1, 0}, {1, 0}, {3, 2}, {3, 2}}, nil}},
			{layout.Replicated, [2][][]int{}},
		} {
			a := numbered(team, c.mapping, 4, 4)
			for axis, r := range []*bound.Routine{members("F77_LOCAL", "members", "COMM(a, 1)"), members("C_LOCAL", "members_c", "COMM(a, DIM=2)")} {
				want, got := []int32{int32(team.Rank())}, make([]int32, 2)
				if team.Rank() < len(c.lines[axis]) {
					want = nil
					for _, rank := range c.lines[axis][team.Rank()] {
						want = append(want, int32(rank))
					}
				}
				require.NoError(t, r.Call(team, bound.Array(a), bound.Private(got)))
				assert.Equal(t, append(want, 0)[:2], got, "%v, axis %d", a, axis)
			}
		}
		a, got := numbered(team, tiles, 4, 4), make([]int32, 5)
		require.NoError(t, members("F77_LOCAL", "members", "COMM(t, 1)").Call(team, bound.Array(a), bound.Private(got)))
		assert.Equal(t, []int32{0, 1, 2, 3, 4}, got)

		p := extrinsic.Array[float64]("a", extrinsic.In, tiles)
		stray := extrinsic.Local("stray", func(f *local.Frame) error {
			row, err := f.CommAlong(a.Layout(), 1)
			if err != nil || f.Rank() != 2 {
				return err
			}
			return mpi.Send(row, []int32{1}, 1, 9)
		}, p)
		assert.ErrorContains(t, stray.Call(team, p.Is(a)), "rank 3: the procedure never received a message of 4 bytes from rank 0 with tag 9")
	})
}
