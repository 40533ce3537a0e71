package extrinsic_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/models/serial"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestEach(t *testing.T) {
	runtest.Run(t, []int{1, 4}, func(t *testing.T, team *runtime.Team) {
		eachGetsItsPiecesInAnyMapping(t, team)
		eachMovesOnlyWhatItMust(t, team)
		eachNamesTheLowestFailure(t, team)
		elementalTakesAnyShape(t, team)
		eachRefusesMistakes(t, team)
	})
}

// labelled returns an array in a random mapping, or a section of one.
func labelled(t *testing.T, team *runtime.Team, r *rand.Rand, shape []int) *runtime.Array[int64] {
	larger, ranges := slices.Clone(shape), make([]layout.Range, len(shape))
	isSection := r.IntN(4) == 0 && len(shape) > 0
	if isSection {
		k := r.IntN(len(shape))
		larger[k], ranges[k] = 2*shape[k]+1, layout.Span(2*shape[k], 0, -2)
	}
	a, err := runtime.NewArray[int64](team, oracle.Random(r, team.Size(), larger).Mapping, larger...)
	if err == nil && isSection {
		a, err = a.Section(ranges...)
	}
	require.NoError(t, err)
	require.NoError(t, global.Copy(a, runtime.Must(global.FromFunc(team, layout.Replicated, shape, oracle.Label[int64]))))
	return a
}

func eachGetsItsPiecesInAnyMapping(t *testing.T, team *runtime.Team) {
	r := rand.New(rand.NewPCG(7, uint64(team.Size())))
	for range 120 {
		shape, subscripts := make([]int, 1+r.IntN(4)), []string(nil)
		var indexAxes, ownAxes []int
		for k := range shape {
			if shape[k] = r.IntN(6); r.IntN(2) == 0 || k == len(shape)-1 && indexAxes == nil {
				subscripts, indexAxes = append(subscripts, fmt.Sprint("i", k)), append(indexAxes, k)
			} else {
				subscripts, ownAxes = append(subscripts, ":"), append(ownAxes, k)
			}
		}
		// The counts have the indices in reverse, and the weights only one of them.
		var countShape []int
		var countSubscripts []string
		for _, k := range slices.Backward(indexAxes) {
			countShape, countSubscripts = append(countShape, shape[k]), append(countSubscripts, subscripts[k])
		}
		weighted := indexAxes[r.IntN(len(indexAxes))]
		u := extrinsic.Piece[int64]("u", extrinsic.InOut, subscripts...)
		w := extrinsic.Piece[int64]("w", extrinsic.InCopy, subscripts[weighted])
		n := extrinsic.Piece[int64]("n", extrinsic.InOut, countSubscripts...)
		mark := extrinsic.Each("mark", func(f *serial.Frame) error {
			for position := range u.Slice(f) {
				u.Slice(f)[position] += int64(position)*1000 + w.Get(f) + int64(u.Index(f, weighted))
			}
			w.Set(f, -1)
			n.Set(f, n.Get(f)+1)
			return nil
		}, u, w, n)
		a, weights, counts := labelled(t, team, r, shape), labelled(t, team, r, shape[weighted:][:1]), labelled(t, team, r, countShape)
		require.NoError(t, mark.Call(team, u.Is(a), w.Is(weights), n.Is(counts)), "%v %v", a, subscripts)
		holds(t, a, func(index []int) int64 {
			position := 0
			for _, k := range slices.Backward(ownAxes) {
				position = position*shape[k] + index[k]
			}
			return oracle.Label[int64](index) + int64(position)*1000 + oracle.Label[int64](index[weighted:][:1]) + int64(index[weighted])
		})
		holds(t, weights, oracle.Label[int64])
		holds(t, counts, func(index []int) int64 { return oracle.Label[int64](index) + 1 })
	}
}

func eachMovesOnlyWhatItMust(t *testing.T, team *runtime.Team) {
	u, d := extrinsic.Piece[float64]("u", extrinsic.InOut, "i", ":", "j"), extrinsic.Piece[float64]("d", extrinsic.In, "i", "j")
	runs := 0
	count := extrinsic.Each("count", func(*serial.Frame) error { runs++; return nil }, u, d)
	var moved []string
	runtime.Check(extrinsic.Explain(team, func(m extrinsic.Movement) {
		if m.Moves {
			moved = append(moved, m.Argument)
		}
	}))
	defer func() { runtime.Check(extrinsic.Explain(team, nil)) }()
	block, whole := layout.Block, layout.Whole
	for _, c := range []struct {
		u, d  layout.Mapping
		moved []string
	}{
		{layout.Dist(block, whole, block).Shadow(1, 0, 1), layout.Dist(block, block), nil},
		{layout.Dist(whole, whole, layout.Cyclic(1)).Ordered(layout.RowMajor), layout.Dist(whole, layout.Cyclic(1)), nil},
		{layout.Dist(block, whole, whole), columns, []string{"d"}},
		{layout.Dist(whole, block, whole), rows, []string{"u"}},
		{layout.Serial, layout.Replicated, []string{"u", "d"}},
	} {
		moved, runs = nil, 0
		a, b := runtime.Must(runtime.NewArray[float64](team, c.u, 8, 5, 12)), runtime.Must(runtime.NewArray[float64](team, c.d, 8, 12))
		require.NoError(t, count.Call(team, u.Is(a), d.Is(b)))
		if assert.Equal(t, 8*12/team.Size(), runs, a); team.Size() > 1 {
			assert.Equal(t, c.moved, moved, a)
		}
	}
}

func eachNamesTheLowestFailure(t *testing.T, team *runtime.Team) {
	u := extrinsic.Piece[int64]("u", extrinsic.Out, "i", "j")
	total := extrinsic.Array[int64]("total", extrinsic.Accumulate, layout.Replicated)
	failing := extrinsic.Scalar[bool]("failing", extrinsic.In)
	p := extrinsic.Each("p", func(f *serial.Frame) error {
		i, j := u.Index(f, 0), u.Index(f, 1)
		u.Set(f, 1)
		total.Serial(f).Data()[0]++
		if failing.Get(f) && (i == 7 && j == 1 || i == 0 && j == 2) {
			return fmt.Errorf("cell %d: %w", i, io.EOF)
		}
		return nil
	}, u, total, failing)
	a, sum := runtime.Must(runtime.NewArray[int64](team, rows, 8, 3)), runtime.Must(runtime.NewArray[int64](team, line, 1))
	err := p.Call(team, u.Is(a), total.Is(sum), failing.Is(true))
	var failure *extrinsic.EachError
	require.ErrorAs(t, err, &failure)
	assert.Equal(t, []int{7, 1}, failure.Index)
	assert.ErrorIs(t, err, io.EOF)
	assert.Regexp(t, `^calling p: at i = 7, j = 1, counting from 0: (rank 3: )?cell 7: EOF$`, err.Error())
	holds(t, a, func([]int) int64 { return 1 })
	require.NoError(t, p.Call(team, u.Is(a), total.Is(sum), failing.Is(false)))
	holds(t, sum, func([]int) int64 { return 24 })
}

func elementalTakesAnyShape(t *testing.T, team *runtime.Team) {
	x, y, z := extrinsic.Piece[int64]("x", extrinsic.In), extrinsic.Piece[int64]("y", extrinsic.In), extrinsic.Piece[int64]("z", extrinsic.Out)
	times := extrinsic.Each("times", func(f *serial.Frame) error { z.Set(f, x.Get(f)*y.Get(f)); return nil }, x, y, z)
	r := rand.New(rand.NewPCG(8, uint64(team.Size())))
	for range 30 {
		shape := oracle.Shape(r, 100)
		a, b := labelled(t, team, r, shape), labelled(t, team, r, shape)
		require.NoError(t, times.Call(team, x.Is(a), y.Is(extrinsic.Uniform[int64](team, 3)), z.Is(b)))
		holds(t, b, func(index []int) int64 { return 3 * oracle.Label[int64](index) })
	}
	a, b := labelled(t, team, r, []int{4}), labelled(t, team, r, []int{5})
	assert.EqualError(t, times.Call(team, x.Is(a), y.Is(a), z.Is(b)), `calling times: argument "z": it has shape 5, but "x" has shape 4; pass arrays of one shape`)
	if team.Size() > 1 {
		err := times.Call(team, x.Is(extrinsic.Uniform(team, int64(team.Rank()))), y.Is(extrinsic.Uniform[int64](team, 1)), z.Is(b))
		assert.ErrorContains(t, err, "the ranks disagree")
	}
}

func eachRefusesMistakes(t *testing.T, team *runtime.Team) {
	nothing := func(*serial.Frame) error { return errors.New("it ran") }
	u := extrinsic.Piece[int64]("u", extrinsic.InOut, ":", "j")
	for _, c := range []struct {
		want  string
		other extrinsic.Param
	}{
		{`argument "s": every run would write it`, extrinsic.Scalar[int]("s", extrinsic.Out).Reduce(mpi.Sum)},
		{`argument "v": every run gets all of it`, extrinsic.Array[int64]("v", extrinsic.In, line)},
		{`argument "u": the runs for all values of "k"`, extrinsic.Piece[int64]("v", extrinsic.In, "k")},
		{`argument "v": it has the index "j" twice`, extrinsic.Piece[int64]("v", extrinsic.In, "j", "j")},
		{`argument "v": ":, j" is not a subscript`, extrinsic.Piece[int64]("v", extrinsic.In, ":, j")},
		{`argument "v": each run has its own piece, so there is`, extrinsic.Piece[int64]("v", extrinsic.Accumulate, "j")},
	} {
		assert.ErrorContains(t, extrinsic.Each("p", nothing, u, c.other).Call(team), c.want)
	}
	assert.ErrorContains(t, extrinsic.Local("p", func(*local.Frame) error { return nil }, u).Call(team), "only a procedure from Each")
	d := extrinsic.Piece[int64]("d", extrinsic.In, "j")
	p := extrinsic.Each("p", nothing, u, d)
	a, b := runtime.Must(runtime.NewArray[int64](team, rows, 2, 3)), runtime.Must(runtime.NewArray[int64](team, line, 4))
	assert.ErrorContains(t, p.Call(team, u.Is(a), d.Is(b)), `argument "d": its shape, 4, gives the index j an extent of 4, but that of "u", 2x3, gives it 3`)
	assert.ErrorContains(t, p.Call(team, u.Is(b), d.Is(b)), `argument "u": it has shape 4, but EACH gives it 2 subscripts`)
	assert.ErrorContains(t, p.Call(team, u.Is(a), d.Is(nil)), `argument "d": the array is nil`)
}
