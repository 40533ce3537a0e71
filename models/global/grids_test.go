package global_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// randomWithin returns ranges with any steps, and whether they select an index.
func randomWithin(r *rand.Rand, shape []int) (global.Option, func([]int) bool) {
	var ranges []layout.Range
	chosen := make([][]int, len(shape))
	for k, n := range shape {
		lo, step := r.IntN(n/3+1), 1+r.IntN(4)
		for i := lo; i < n; i += step {
			chosen[k] = append(chosen[k], i)
		}
		if ranges = append(ranges, layout.Span(lo, n, step)); chosen[k] != nil && r.IntN(4) == 0 {
			ranges[k] = layout.Span(slices.Max(chosen[k]), lo-1, -step)
		}
	}
	return global.Within(ranges...), func(index []int) bool {
		for k, i := range index {
			if !slices.Contains(chosen[k], i) {
				return false
			}
		}
		return true
	}
}

func TestStepsTargetsReductionsAndOtherGridsMatchASerialLoop(t *testing.T) {
	runtest.Run(t, oracle.Ranks, func(t *testing.T, team *runtime.Team) {
		r := rand.New(rand.NewPCG(5, uint64(team.Size())))
		for round := range 150 {
			shape, ratio := stencilShape(r), 2+r.IntN(2)
			fineShape, coarseShape := slices.Clone(shape), slices.Clone(shape)
			for k, n := range shape {
				if r.IntN(4) > 0 {
					fineShape[k], coarseShape[k] = max(ratio*n+r.IntN(2*ratio-1)-ratio+1, 0), (n+r.IntN(ratio))/ratio
				}
			}
			// Every other round has the same blocks for all, which are often read where they lie.
			mapping := func(shape []int) layout.Mapping {
				if ones := slices.Repeat([]int{1}, len(shape)); round%2 == 0 {
					return layout.Dist(slices.Repeat([]layout.Format{layout.Block}, len(shape))...).Shadow(ones...)
				}
				return oracle.Random(r, team.Size(), shape).Mapping
			}
			labelled := func(shape []int) *runtime.Array[int64] {
				return runtime.Must(global.FromFunc(team, mapping(shape), shape, oracle.Label[int64]))
			}
			fine, coarse, dst := labelled(fineShape), labelled(coarseShape), labelled(shape)
			u := dst
			if round%4 > 0 {
				u, _ = shadowed(r, team, shape)
			}
			second := runtime.Must(global.FromFunc(team, mapping(shape), shape, oracle.Label[int32]))
			within, selected := randomWithin(r, shape)
			masked, mask := round%5 == 0, global.Option{}
			chosen := func(index []int) bool { return !masked || oracle.Label[uint8](index) > 60 }
			if masked {
				mask = global.Where(runtime.Must(global.FromFunc(team, mapping(shape), shape, chosen)))
			}
			near, inFine, inCoarse := offsetsWithin(r, u.Layout()), offsetsWithin(r, fine.Layout()), offsetsWithin(r, coarse.Layout())
			for k := range shape {
				if fineShape[k] != shape[k] {
					inFine[k] += r.IntN(ratio)
				}
			}
			sum, least, axis := int64(7), int32(7), r.IntN(len(shape))
			require.NoError(t, global.ForAll(dst, func(out []int64, run *global.Run) {
				clear(out)
				x, f, c := global.Read(run, u, near...), global.Read(run, fine, inFine...), global.Read(run, coarse, inCoarse...)
				other := global.Write(run, second)
				for i, index := range run.Indices(axis) {
					out[i], other[i] = x[i]+3*f[i]-5*c[i], other[i]+int32(index)
					global.Contribute(run, &sum, out[i])
				}
				global.Contribute(run, &least, slices.Min(other))
			}, global.Stencil(u), global.Finer(ratio, fine), global.Coarser(ratio, coarse), global.Writing(second), within, mask,
				global.Reducing(&sum, global.Add), global.Reducing(&least, global.Minimum)))

			var wantFirst []int64
			var wantSecond []int32
			wantSum, wantLeast := int64(0), int32(math.MaxInt32)
			index, zero := make([]int, len(shape)), make([]int, len(shape))
			for position := range dst.Layout().Size() {
				for k, n := range shape {
					index[k], position = position%n, position/n
				}
				x, y := oracle.Label[int64](index), oracle.Label[int32](index)
				if selected(index) && chosen(index) {
					f, c := slices.Clone(index), slices.Clone(index)
					for k, i := range index {
						if c[k] += inCoarse[k]; coarseShape[k] != shape[k] {
							c[k] = int(math.Floor(float64(c[k]) / float64(ratio)))
						}
						if fineShape[k] != shape[k] {
							f[k] = ratio * i
						}
					}
					x, y = labelAt(u.Layout(), index, near)+3*labelAt(fine.Layout(), f, inFine), y+int32(index[axis])
					if coarse.Layout().Size() > 0 {
						x -= 5 * labelAt(coarse.Layout(), c, zero)
					}
					wantSum, wantLeast = wantSum+x, min(wantLeast, y)
				}
				wantFirst, wantSecond = append(wantFirst, x), append(wantSecond, y)
			}
			require.True(t, slices.Equal(wantFirst, runtime.Must(global.ToSlice(dst, global.AllRanks))), "round %d: %v from %v, %v and %v", round, dst, u, fine, coarse)
			require.True(t, slices.Equal(wantSecond, runtime.Must(global.ToSlice(second, global.AllRanks))), "round %d", round)
			require.Equal(t, []int64{wantSum, int64(wantLeast)}, []int64{sum, int64(least)}, "round %d", round)
		}
	})
}

func TestPointwiseBodiesChangeNothingBetweenTheirLines(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		r, longest := rand.New(rand.NewPCG(6, 0)), 0
		for round := range 60 {
			shape := []int{1 + r.IntN(70), 1 + r.IntN(90), 1 + r.IntN(3)}
			m := layout.Dist(layout.Whole, layout.Block, layout.Whole).Shadow(1+r.IntN(2), 1, 0).Ordered([]layout.Order{layout.ColumnMajor, layout.RowMajor}[round%4/3])
			u, offsets := runtime.Must(global.FromFunc(team, m, shape, oracle.Label[int64])), []int{r.IntN(3) - 1, r.IntN(3) - 1, 0}
			within := global.Within(layout.Span(r.IntN(min(3, shape[0])), shape[0], 1), layout.Span(0, shape[1]-r.IntN(2), 1), layout.All)
			var memory [2][]int64
			for k, promise := range []global.Option{{}, global.Pointwise} {
				v, w := runtime.Must(runtime.NewArray[int64](team, m, shape...)), runtime.Must(runtime.NewArray[int32](team, m, shape...))
				for i := range v.Local().Data() {
					v.Local().Data()[i], w.Local().Data()[i] = int64(i), int32(-i)
				}
				require.NoError(t, global.ForAll(v, func(out []int64, run *global.Run) {
					other := global.Write(run, w)
					for i, x := range global.Read(run, u, offsets...) {
						out[i], other[i] = 3*out[i]+x+1, other[i]+int32(x)+1
					}
					longest = max(longest, len(out))
				}, global.Stencil(u), global.Writing(w), within, promise))
				for i, x := range v.Local().Data() {
					memory[k] = append(memory[k], x, int64(w.Local().Data()[i]))
				}
			}
			require.True(t, slices.Equal(memory[0], memory[1]), "round %d", round)
		}
		require.Greater(t, longest, 1000)

		// Each target's elements lie between the other's lines.
		both := runtime.Must(runtime.NewArray[int64](team, layout.Dist(layout.Whole, layout.Block), 4, 9))
		top, bottom := runtime.Must(both.Section(layout.Span(0, 2, 1), layout.All)), runtime.Must(both.Section(layout.Span(2, 4, 1), layout.All))
		require.NoError(t, global.ForAll(top, func(out []int64, run *global.Run) {
			other := global.Write(run, bottom)
			for i := range out {
				out[i], other[i] = out[i]+1, other[i]+2
			}
		}, global.Writing(bottom), global.Pointwise))
		require.Equal(t, slices.Repeat([]int64{1, 1, 2, 2}, 9), runtime.Must(global.ToSlice(both, global.AllRanks)))
	})
}
