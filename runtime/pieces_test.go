package runtime_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestUnequalPiecesMakeOneArrayOnAllRanks(t *testing.T) {
	runtest.Run(t, []int{4}, func(t *testing.T, team *runtime.Team) {
		me := team.Rank()
		join := func(order layout.Order, grid []int, piece ...int) (*runtime.Array[int32], []int32, error) {
			data := make([]int32, piece[0]*piece[1])
			for i := range data {
				data[i] = int32(100*me + i)
			}
			a, err := runtime.FromPieces(team, data, order, piece, grid)
			return a, data, err
		}
		tall, data, err := join(layout.RowMajor, []int{4, 1}, []int{3, 3, 3, 1}[me], 2)
		require.NoError(t, err)
		assert.Equal(t, []int{10, 2}, tall.Shape())
		assert.Equal(t, int32(203), runtime.Must(global.Get(tall, 7, 1)))
		require.NoError(t, global.Fill(tall, -1))
		tall.Free()
		assert.Equal(t, int32(-1), data[1], "the array is the caller's memory, and Free leaves it alone")

		wide, _, err := join(layout.ColumnMajor, []int{1, 4}, 2, 2+me)
		require.NoError(t, err)
		assert.Equal(t, "int32 2x14 (*,GEN_BLOCK(2,3,4,5))", wide.String())
		assert.Equal(t, int32(309), runtime.Must(global.Get(wide, 1, 13)))

		tiles, _, err := join(layout.ColumnMajor, []int{2, 2}, 3*(me/2), 1+me%2)
		require.NoError(t, err)
		assert.Equal(t, []int32{200, 201, 202, 300, 301, 302, 303, 304, 305}, runtime.Must(global.ToSlice(tiles, global.AllRanks)))

		_, _, err = join(layout.ColumnMajor, []int{4, 1}, 2, 2+me)
		assert.ErrorContains(t, err, "ranks 0 and 1 lie side by side, so they need the same extent on axis 1, but their shapes are 2x2 and 2x3")
		_, _, err = join(layout.ColumnMajor, []int{-2, -2}, 2, 2)
		assert.ErrorContains(t, err, "their product must be the 4 ranks")
		_, _, err = join(layout.Order(me%2), []int{4, 1}, 2, 2)
		assert.ErrorIs(t, err, runtime.ErrMismatch)

		_, err = runtime.Wrap(team, make([]bool, 2), dealt, 7)
		assert.ErrorContains(t, err, "rank 3: storage: a local shape of 1 needs 1 elements")
		mine := []int32{int32(me), int32(me + 4)}
		a, twin := runtime.Must(runtime.Wrap(team, mine, dealt, 8)), runtime.Must(runtime.Wrap(team, mine, line, 8))
		require.NoError(t, global.Copy(twin, a), "two arrays over the same memory")
		assert.Equal(t, []int32{int32(2 * me), int32(2*me + 1)}, mine)
	})
}
