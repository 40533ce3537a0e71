package extrinsic_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// Each round assigns one random section of an array to another, by a call or by a
// GLOBAL operation, and compares the whole array with a serial loop.
func TestSectionsServeWhereverArraysDo(t *testing.T) {
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		shm.MinBytes = 64
		r := rand.New(rand.NewPCG(4, uint64(team.Size())))
		before := oracle.Label[int32]
		for round := range 300 {
			shape := oracle.Shape(r, 60)
			larger, fixed := oracle.Around(r, shape)
			a := runtime.Must(global.FromFunc(team, oracle.Random(r, team.Size(), larger).Mapping, larger, before))
			from, to := oracle.RandomSection(r, larger, fixed, shape), oracle.RandomSection(r, larger, fixed, shape)
			src, dst := runtime.Must(a.Section(from.Ranges...)), runtime.Must(a.Section(to.Ranges...))
			require.Equal(t, shape, dst.Shape())
			holds(t, src, func(index []int) int32 { return before(from.Outer(index)) })

			want, read, sum, overlap := map[string]int32{}, map[string]bool{}, int32(0), false
			for index := range oracle.Indices(shape) {
				want[fmt.Sprint(to.Outer(index))], read[fmt.Sprint(from.Outer(index))] = before(from.Outer(index)), true
				sum += before(from.Outer(index))
			}
			for place := range want {
				overlap = overlap || read[place]
			}
			require.Equal(t, sum, runtime.Must(global.Sum(src)))

			m := oracle.Random(r, team.Size(), shape).Mapping
			if r.IntN(3) == 0 {
				m = dst.Layout().Mapping()
			}
			in, out := extrinsic.Array[int32]("in", extrinsic.In, m), extrinsic.Array[int32]("out", extrinsic.Out, m)
			switch round % 3 {
			case 0:
				require.NoError(t, global.Copy(dst, src))
			case 1:
				require.NoError(t, global.Map(dst, src, func(x int32) int32 { return x }))
			default:
				err := extrinsic.Local("assign", func(f *local.Frame) error {
					copy(out.Local(f).Data(), in.Local(f).Data())
					return nil
				}, in, out).Call(team, in.Is(src), out.Is(dst))
				if overlap {
					require.ErrorContains(t, err, `it shares elements with "in"`)
					continue
				}
				require.NoError(t, err)
			}
			holds(t, a, func(index []int) int32 {
				if value, assigned := want[fmt.Sprint(index)]; assigned {
					return value
				}
				return before(index)
			})
		}
	})
}

func TestAnInheritedSectionStaysOnItsRanks(t *testing.T) {
	runtest.Run(t, []int{10}, func(t *testing.T, team *runtime.Team) {
		a := runtime.Must(global.FromFunc(team, layout.Dist(layout.BlockOf(10)), []int{100}, func(i []int) int32 { return int32(i[0] + 1) }))
		// A(7:23:2), as a section of a section.
		section := runtime.Must(runtime.Must(a.Section(layout.Span(99, -1, -1))).Section(layout.Span(93, 76, -2)))
		x := extrinsic.Array[int32]("x", extrinsic.In, layout.Inherit)
		require.NoError(t, extrinsic.Explain(team, func(m extrinsic.Movement) { assert.Zero(t, m.Between) }))
		require.NoError(t, extrinsic.Local("look", func(f *local.Frame) error {
			assert.Equal(t, map[int][]int32{0: {7, 9}, 1: {11, 13, 15, 17, 19}, 2: {21, 23}}[f.Rank()], x.Local(f).Data())
			assert.Equal(t, []int{100}, x.Local(f).Part.Layout().Template().Shape())
			return nil
		}, x).Call(team, x.Is(section)))

		_, err := a.Section(layout.Span(90, 102, 2))
		assert.ErrorContains(t, err, "90:102:2 reaches outside an extent of 100")
		_, err = global.Sum(runtime.Must(a.Section(layout.At(team.Rank() / 9))))
		assert.ErrorContains(t, err, "rank 9 is at global.Sum on section (1) of array 1")
		a.Free()
		_, err = global.Sum(section)
		assert.ErrorContains(t, err, "freed")
	})
}

func TestCostsAreExplainedOrForbidden(t *testing.T) {
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		a := runtime.Must(runtime.NewArray[float64](team, rows, 6, 4))
		call := func(intent extrinsic.Intent, m layout.Mapping) error {
			p := extrinsic.Array[float64]("p", intent, m)
			return extrinsic.Local("probe", nothing, p).Call(team, p.Is(a))
		}
		var got extrinsic.Movement
		require.NoError(t, extrinsic.Explain(team, func(m extrinsic.Movement) { got = m }))
		require.NoError(t, call(extrinsic.InOut, columns.Shadow(0, 1)))
		assert.Equal(t, extrinsic.Movement{
			Procedure: "probe", Argument: "p", Moves: true, Reason: "it is 6x4 (BLOCK,*), but the procedure needs 6x4 (*,BLOCK) SHADOW (0,1)",
			Bytes: 2 * 24 * 8, Between: 24 * 8, Temporary: 6 * 4 * 8,
		}, got)
		require.NoError(t, call(extrinsic.In, rows.Ordered(layout.RowMajor)))
		assert.Equal(t, "probe: p moves 192 B, 0 B of it between ranks, through a temporary of up to 96 B a rank: "+
			"it is column-major, but the procedure needs row-major", got.String())

		require.NoError(t, extrinsic.RequireInPlace(team, true))
		require.NoError(t, call(extrinsic.InOut, rows))
		assert.Equal(t, "probe: p stays in place: it is stored as the procedure needs", got.String())
		assert.ErrorContains(t, call(extrinsic.In, rows.Shadow(1, 0)), `argument "p": it would have to move, which is forbidden: the shadows differ`)
		require.NoError(t, extrinsic.RequireInPlace(team, false))
		assert.NoError(t, call(extrinsic.In, columns))
	})
}
