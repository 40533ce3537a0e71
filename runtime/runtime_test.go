package runtime_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	goruntime "runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

var (
	line = layout.Dist(layout.Block)
	rows = layout.Dist(layout.Block, layout.Whole)
)

func TestUnevenRowsAreStoredOnce(t *testing.T) {
	runtest.Run(t, []int{8}, func(t *testing.T, team *runtime.Team) {
		a := runtime.Must(runtime.NewArray[float32](team, rows, 17, 16))
		assert.Equal(t, "float32 17x16 (BLOCK,*)", a.String())
		assert.Equal(t, []int{[]int{3, 3, 3, 3, 3, 2, 0, 0}[team.Rank()], 16}, a.Local().Shape())
		stored := []int{len(a.Local().Data())}
		require.NoError(t, mpi.Allreduce(team.Comm(), stored, mpi.Sum))
		assert.Equal(t, 272, stored[0])
	})
}

func TestErrorsAreAgreed(t *testing.T) {
	runtest.Run(t, []int{4}, func(t *testing.T, team *runtime.Team) {
		require.NoError(t, team.Agree(nil))

		_, missing := os.Open("/no/such/file")
		var path *fs.PathError
		assert.ErrorAs(t, team.Agree(missing), &path, "an error that all ranks met keeps its type")

		err := team.Agree([]error{nil, nil, errors.Join(io.EOF, missing), io.ErrClosedPipe}[team.Rank()])
		var one *runtime.RankError
		require.ErrorAs(t, err, &one)
		assert.Equal(t, 2, one.Rank)
		assert.EqualError(t, err, "rank 2: EOF\nopen /no/such/file: no such file or directory")
		assert.ErrorIs(t, err, io.EOF)
		assert.ErrorIs(t, err, fs.ErrNotExist)
		assert.NotErrorIs(t, err, io.ErrClosedPipe)
		assert.False(t, errors.As(err, &path))
	})
}

func TestRanksThatDisagreeGetAnError(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		_, err := runtime.NewArray[int32](team, line, 10+team.Rank()/2)
		assert.ErrorContains(t, err, "rank 0 is at runtime.NewArray of int32 10 (BLOCK) but rank 2 is at runtime.NewArray of int32 11 (BLOCK)")

		a, b := runtime.Must(runtime.NewArray[int32](team, line, 4)), runtime.Must(runtime.NewArray[int32](team, line, 4))
		if team.Rank() == 1 {
			_, err = global.Max(a)
		} else {
			_, err = global.Sum(a)
		}
		assert.ErrorContains(t, err, "but rank 1 is at global.Max on array 1")
		_, err = global.Sum([]*runtime.Array[int32]{a, b, a}[team.Rank()])
		assert.ErrorContains(t, err, "but rank 1 is at global.Sum on array 2")

		_, err = runtime.NewArray[complex128](team, layout.Serial, 1<<25, 1<<25)
		assert.ErrorContains(t, err, "rank 0: complex128 33554432x33554432 SERIAL needs 16.0 PiB on one rank, but ")

		if team.Rank() == 2 {
			a.Free()
		}
		_, err = global.Sum(a)
		assert.EqualError(t, err, "global.Sum: rank 2: the array has been freed")
	})
}

func TestTeamsSplitAndClose(t *testing.T) {
	runtest.Run(t, []int{6}, func(t *testing.T, team *runtime.Team) {
		color := []int{0, 1, 1, 0, -1, 1}[team.Rank()]
		part := runtime.Must(team.Split(color))
		whole := runtime.Must(runtime.NewArray[int64](team, line, 10))
		if color < 0 {
			assert.Nil(t, part)
			return
		}
		assert.Equal(t, []int{[]int{0, 0, 1, 1, 0, 2}[team.Rank()], 2 + color}, []int{part.Rank(), part.Size()})
		a := runtime.Must(global.Full(part, line, []int{10}, int64(color+1)))
		assert.EqualValues(t, 10*(color+1), runtime.Must(global.Sum(a)))
		assert.ErrorContains(t, global.Copy(a, whole), "another team")
		require.NoError(t, part.Close())
		require.NoError(t, part.Close())
		_, err := global.Sum(a)
		assert.ErrorContains(t, err, "closed")
	})
}

func TestClosedTeamsGiveTheirCommunicatorsBack(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		// Both MPIs reuse the lowest free handle.
		next := func() int32 {
			c := runtime.Must(team.Comm().Dup())
			defer func() { require.NoError(t, c.Free()) }()
			return c.Fortran()
		}
		var before int32
		for i := range 300 {
			require.NoError(t, runtime.Must(team.Split(0)).Close())
			if i == 0 {
				before = next()
			}
		}
		assert.InDelta(t, before, next(), 8)
	})
}

func residentBytes(t *testing.T) int {
	pages, err := strconv.Atoi(strings.Fields(string(runtime.Must(os.ReadFile("/proc/self/statm"))))[1])
	require.NoError(t, err)
	return pages * os.Getpagesize()
}

func TestDroppedArraysDoNotPileUp(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		const n, each = 1024, 4 << 20
		kept := runtime.Must(global.Full(team, rows, []int{n, n}, 7.0)).Local().Data()[1000:1001]
		start, peak := residentBytes(t), 0
		for range 150 {
			a := runtime.Must(runtime.NewArray[float64](team, rows, n, n))
			b := runtime.Must(runtime.NewArray[float64](team, layout.Dist(layout.Whole, layout.Block), n, n))
			require.NoError(t, global.Copy(b, a))
			peak = max(peak, residentBytes(t))
		}
		assert.Less(t, peak-start, 60*each, "300 arrays were made")
		goruntime.GC()
		assert.Equal(t, 7.0, kept[0], "a slice keeps its array alive")
	})
}

func ExampleMain() {
	runtime.Main(func(t *runtime.Team) error {
		squares, err := global.FromFunc(t, layout.Dist(layout.Block), []int{100},
			func(i []int) int64 { return int64(i[0] * i[0]) })
		if err != nil {
			return err
		}
		sum, err := global.Sum(squares)
		if err != nil {
			return fmt.Errorf("adding squares: %w", err)
		}
		t.Printf("%d\n", sum)
		return nil
	})
	// Output: 328350
}
