package runtime_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	inside "github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

type floats = runtime.Array[float64]

func labelled(team *runtime.Team, m layout.Mapping, shape ...int) *floats {
	return runtime.Must(global.FromFunc(team, m, shape, oracle.Label[float64]))
}

// holds checks this rank's part of a.
func holds(t *testing.T, a *floats, want func(index []int) float64) {
	if a.Part().Size() == 0 {
		return
	}
	index := make([]int, len(a.Shape()))
	for local := range oracle.Indices(a.Part().Shape()) {
		for k, i := range local {
			index[k] = a.Part().Indices(k).Global(i)
		}
		if got := a.Local().At(local...); got != want(index) {
			t.Errorf("%v of %v is %v, want %v", index, a, got, want(index))
			return
		}
	}
}

// A sample is a random section of an array with a random mapping.
type sample struct {
	mapping       layout.Mapping
	larger, shape []int
	oracle.Section
}

func newSample(r *rand.Rand, ranks int, shape []int) sample {
	larger, fixed := oracle.Around(r, shape)
	return sample{oracle.Random(r, ranks, larger).Mapping, larger, shape, oracle.RandomSection(r, larger, fixed, shape)}
}

func (s sample) on(team *runtime.Team) (whole, section *floats) {
	if team == nil {
		return nil, nil
	}
	whole = labelled(team, s.mapping, s.larger...)
	return whole, runtime.Must(whole.Section(s.Ranges...))
}

// after returns what the whole array should hold once its section is set to value.
func (s sample) after(value func(index []int) float64) func([]int) float64 {
	set := map[string]float64{}
	for index := range oracle.Indices(s.shape) {
		set[fmt.Sprint(s.Outer(index))] = value(index)
	}
	return func(index []int) float64 {
		if v, ok := set[fmt.Sprint(index)]; ok {
			return v
		}
		return oracle.Label[float64](index)
	}
}

func (s sample) label(index []int) float64 { return oracle.Label[float64](s.Outer(index)) }

func TestTransfersBetweenRandomTeamsAndMappings(t *testing.T) {
	runtest.Run(t, []int{1, 6}, func(t *testing.T, team *runtime.Team) {
		r := rand.New(rand.NewPCG(3, uint64(team.Size())))
		subteam := func() (*runtime.Team, int) {
			ranks := r.Perm(team.Size())[:1+r.IntN(team.Size())]
			if len(ranks) == team.Size() {
				return team, len(ranks)
			}
			return runtime.Must(team.Split(min(slices.Index(ranks, team.Rank()), 0))), len(ranks)
		}
		for range 6 {
			senders, m := subteam()
			receivers, n := subteam()
			for range 6 {
				shape := oracle.Shape(r, 30)
				from, to := newSample(r, m, shape), newSample(r, n, shape)
				_, src := from.on(senders)
				whole, dst := to.on(receivers)
				require.NoError(t, runtime.Transfer(team, dst, src))
				if whole != nil {
					holds(t, whole, to.after(from.label))
				}
			}
			for _, part := range []*runtime.Team{senders, receivers} {
				if part != team {
					require.NoError(t, part.Close())
				}
			}
		}

		// Tasks number their ranks in any order, and may leave some idle.
		for round := 0; round < 4 && team.Size() > 1; round++ {
			ranks := r.Perm(team.Size())[:2+r.IntN(team.Size()-1)]
			m, seed := 1+r.IntN(len(ranks)-1), r.Uint64()
			body := func(sends bool) func(*runtime.Team) error {
				return func(task *runtime.Team) error {
					r := rand.New(rand.NewPCG(seed, 0))
					for range 5 {
						shape := oracle.Shape(r, 30)
						from, to := newSample(r, m, shape), newSample(r, len(ranks)-m, shape)
						if sends {
							_, src := from.on(task)
							assert.NoError(t, runtime.Transfer(team, nil, src))
						} else {
							whole, dst := to.on(task)
							assert.NoError(t, runtime.Transfer(team, dst, nil))
							holds(t, whole, to.after(from.label))
						}
					}
					return nil
				}
			}
			require.NoError(t, team.RunTasks(task("from", body(true), ranks[:m]...), task("to", body(false), ranks[m:]...)))
		}
	})
}

func TestTransfersOnFiveRanks(t *testing.T) {
	runtest.Run(t, []int{5}, func(t *testing.T, team *runtime.Team) {
		tiles := layout.Dist(layout.Cyclic(2), layout.Block).Ordered(layout.RowMajor)
		arrived := func() int {
			traffic := (*inside.Team)(team).Mover().Traffic()
			bytes := []int{traffic.Local + traffic.Shared + traffic.Messages}
			require.NoError(t, mpi.Allreduce(team.Comm(), bytes, mpi.Sum))
			return bytes[0]
		}

		// Two ranks feed three, and each byte moves once. The larger shape goes through shared memory.
		for _, shape := range [][]int{{7, 5}, {201, 163}} {
			const steps = 3
			var kept *floats
			before := arrived()
			require.NoError(t, team.RunTasks(
				task("two", func(task *runtime.Team) error {
					a := labelled(task, rows, shape...)
					for range steps {
						assert.NoError(t, global.Map(a, a, func(x float64) float64 { return x + 1 }))
						assert.NoError(t, runtime.Transfer(team, nil, a))
					}
					return nil
				}, 0, 1),
				task("three", func(task *runtime.Team) error {
					kept = runtime.Must(runtime.NewArray[float64](task, tiles, shape...))
					for step := range steps {
						assert.NoError(t, runtime.Transfer(team, kept, nil))
						holds(t, kept, func(i []int) float64 { return oracle.Label[float64](i) + float64(step+1) })
					}
					return nil
				}, 2, 3, 4)))
			assert.Equal(t, steps*8*shape[0]*shape[1], arrived()-before)

			// A result outlives its task.
			all := runtime.Must(runtime.NewArray[float64](team, rows, shape...))
			require.NoError(t, runtime.Transfer(team, all, kept))
			holds(t, all, func(i []int) float64 { return oracle.Label[float64](i) + steps })
		}

		// The sides may share elements.
		a := labelled(team, line, 11)
		require.NoError(t, runtime.Transfer(team, runtime.Must(a.Section(layout.Span(1, 11, 1))), runtime.Must(a.Section(layout.Span(0, 10, 1)))))
		holds(t, a, func(i []int) float64 { return oracle.Label[float64]([]int{max(i[0]-1, 0)}) })

		part := runtime.Must(team.Split(min(team.Rank()/2, 1)))
		mine, other, longer := labelled(part, line, 6), labelled(part, line, 6), labelled(part, line, 7)
		on := func(a *floats, ranks ...int) *floats {
			if slices.Contains(ranks, team.Rank()) {
				return a
			}
			return nil
		}
		src, dst := on(mine, 0, 1), on(mine, 2, 3, 4)
		require.NoError(t, runtime.Transfer(team, dst, src))
		refused := func(want string, err error) { t.Helper(); agreed(t, team, err, want) }
		refused("the target has shape 7 but the source has 6", runtime.Transfer(team, on(longer, 2, 3, 4), src))
		refused("no rank passed a source", runtime.Transfer(team, dst, nil))
		refused("the target belongs to a team of 3, but only ranks 2,4 passed it", runtime.Transfer(team, on(mine, 2, 4), src))
		refused("ranks 0 and 2 passed different arrays as the source", runtime.Transfer(team, dst, mine))
		refused("ranks 0 and 1 passed different arrays as the source", runtime.Transfer(team, dst, []*floats{mine, other, nil, nil, nil}[team.Rank()]))
		whole := runtime.Must(runtime.NewArray[int32](part, line, 6))
		if src != nil {
			refused("rank 0 transfers int32 but rank 2 transfers float64", runtime.Transfer(team, nil, whole))
		} else {
			refused("rank 0 transfers int32 but rank 2 transfers float64", runtime.Transfer(team, dst, nil))
		}
		on(mine, 3).Free()
		refused("rank 3: the target: the array has been freed", runtime.Transfer(team, dst, src))
		assert.ErrorContains(t, runtime.Transfer(nil, a, a), "there is no team")
		require.NoError(t, part.Close())
	})
}

func TestResidentArraysAreTheParentsOwn(t *testing.T) {
	runtest.Run(t, []int{6}, func(t *testing.T, team *runtime.Team) {
		r := rand.New(rand.NewPCG(5, 5))
		for range 25 {
			s := newSample(r, team.Size(), oracle.Shape(r, 12))
			whole, section := s.on(team)
			ranks := section.Layout().Home()
			if extra := r.IntN(team.Size()); !slices.Contains(ranks, extra) {
				ranks = append(ranks, extra)
			}
			r.Shuffle(len(ranks), func(i, j int) { ranks[i], ranks[j] = ranks[j], ranks[i] })
			require.NoError(t, team.RunTasks(task("home", func(task *runtime.Team) error {
				a := runtime.Must(section.Resident(task))
				copied := runtime.Must(runtime.NewArray[float64](task, layout.Replicated, s.shape...))
				assert.NoError(t, global.Copy(copied, a))
				holds(t, copied, s.label)
				return global.Map(a, copied, func(x float64) float64 { return -x })
			}, ranks...)))
			holds(t, whole, s.after(func(i []int) float64 { return -s.label(i) }))
		}

		// The last ranks of the grid hold nothing, and the task is two levels down.
		a := labelled(team, layout.Dist(layout.BlockOf(4)).Shadow(1), 7)
		everywhere := labelled(team, layout.Replicated, 3)
		require.NoError(t, team.RunTasks(task("outer", func(outer *runtime.Team) error {
			return outer.RunTasks(task("inner", func(inner *runtime.Team) error {
				_, err := everywhere.Resident(inner)
				assert.ErrorContains(t, err, "has elements on ranks 2-3,5 of its team, outside the task")
				first, second := runtime.Must(a.Resident(inner)), runtime.Must(a.Resident(inner))
				return global.Copy(runtime.Must(first.Section(layout.Span(6, -1, -1))), second)
			}, 0, 2, 3))
		}, 4, 5, 1, 0)))
		holds(t, a, func(i []int) float64 { return oracle.Label[float64]([]int{6 - i[0]}) })

		part := runtime.Must(team.Split(0))
		_, err := a.Resident(part)
		assert.ErrorContains(t, err, "not that of a task running within the array's team")
		require.NoError(t, part.Close())
	})
}
