package gather_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/elastic"
	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/internal/profile/report"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/models/serial"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	_ "github.com/trine-hpc/trine/runtime/runtest" // keeps MPICH from spinning
	"github.com/trine-hpc/trine/sparse"
)

const (
	height, width = 13, 5 // uneven, and too narrow for six ranks
	sweeps        = 7
	nap           = 300 * time.Millisecond
)

var (
	rows, columns = layout.Dist(layout.Block, layout.Whole), layout.Dist(layout.Whole, layout.Block)
	nothing       = func(*local.Frame) error { return nil }

	u     = extrinsic.Array[float64]("u", extrinsic.In, columns)
	w     = extrinsic.Array[float64]("w", extrinsic.InOut, rows)
	relax = extrinsic.Local("relax", nothing, u, w)
	whole = extrinsic.Array[float64]("whole", extrinsic.InOut, layout.Serial)
	alone = extrinsic.Serial("alone", func(*serial.Frame) error { time.Sleep(nap); return nil }, whole)
	ring  = layout.Dist(layout.Block).Shadow(1).Periodic(0)
)

func matrix(t *runtime.Team) *runtime.Array[float64] {
	return runtime.Must(runtime.NewArray[float64](t, rows, height, width))
}

// block returns how many of n indices a rank holds.
func block(n, ranks, rank int) int {
	each := (n + ranks - 1) / ranks
	return max(min(each, n-rank*each), 0)
}

// profiled runs main as a job, and passes its stored summary to judge.
func profiled(t *testing.T, ranks int, stored string, main func(), judge func(relaunch.Outcome, report.Summary)) {
	t.Helper()
	relaunch.Job(t, ranks, func() {
		if os.Chdir(relaunch.Dir()) == nil {
			main()
		}
	}, func(o relaunch.Outcome) {
		data, err := os.ReadFile(filepath.Join(o.Dir, stored))
		require.NoError(t, err, o.Stderr)
		var file struct{ Trine report.Summary }
		require.NoError(t, json.Unmarshal(data, &file))
		judge(o, file.Trine)
	}, "TRINE_PROFILE=p.JSON")
}

func find(t *testing.T, s report.Summary, name string) report.Row {
	t.Helper()
	i := slices.IndexFunc(s.Rows, func(r report.Row) bool { return r.Name == name })
	require.GreaterOrEqual(t, i, 0, "no row %s in %v", name, s.Rows)
	return s.Rows[i]
}

func sum(c report.Cost) float64 { return c.Computing + c.Moving + c.Waiting }

func square(n int, cell func(from, to int) int) (m [][]int, total int) {
	for from := range n {
		m = append(m, make([]int, n))
		for to := range n {
			if to != from {
				m[from][to] = cell(from, to)
				total += m[from][to]
			}
		}
	}
	return m, total
}

func planted(t *runtime.Team) error {
	a, b := matrix(t), matrix(t)
	runtime.Check(extrinsic.Global("solve", func(*global.Frame) error {
		for range sweeps {
			runtime.Check(relax.Call(t, u.Is(a), w.Is(b)))
		}
		return alone.Call(t, whole.Is(b))
	}).Call(t))
	runtime.Check(os.Chdir("/"))
	return errors.New("planted failure")
}

func TestCountsBytesAndTimesOfAProgramThatFails(t *testing.T) {
	for _, n := range []int{1, 3, 6} {
		t.Run(fmt.Sprint("ranks=", n), func(t *testing.T) {
			profiled(t, n, "p.JSON", func() { runtime.Main(planted) }, func(o relaunch.Outcome, s report.Summary) {
				assert.Equal(t, 1, o.Status)
				assert.Equal(t, 1, strings.Count(o.Stderr, "Profile of"), o.Stderr)
				assert.Equal(t, 1, strings.Count(o.Stderr, "planted failure"))
				assert.Equal(t, []int{1, n}, []int{s.Version, s.Ranks})
				judgeBytes(t, s, n)
				judgeTimes(t, s, n)
			})
		})
	}
}

func judgeBytes(t *testing.T, s report.Summary, n int) {
	turned := func(from, to int) int { return sweeps * 8 * block(height, n, from) * block(width, n, to) }
	want, total := square(n, func(from, to int) int {
		if from*to == 0 { // to rank 0 and back
			return turned(from, to) + 8*width*block(height, n, from+to)
		}
		return turned(from, to)
	})
	assert.Equal(t, want, s.Traffic.Bytes)
	assert.Equal(t, total, s.Between)
	assert.Equal(t, 2, find(t, s, "runtime.NewArray").Calls)
	assert.Zero(t, find(t, s, "solve").Between)
	r := find(t, s, "relax")
	assert.Equal(t, sweeps, r.Calls)
	assert.Regexp(t, `^job_test.go:\d+$`, r.Source)
	require.Len(t, r.Arguments, 2)
	assert.Equal(t, report.Argument{Name: "w", Calls: sweeps}, r.Arguments[1])
	if moved := r.Arguments[0]; n > 1 {
		_, between := square(n, turned)
		assert.Equal(t, []int{sweeps, between, sweeps*8*height*width - between}, []int{moved.Moves, moved.Between, moved.Within})
		assert.Positive(t, moved.Moving)
	}
}

func judgeTimes(t *testing.T, s report.Summary, n int) {
	var byRow, byRank float64
	for _, r := range s.Rows {
		byRow += sum(r.Cost)
	}
	require.Len(t, s.ByRank, n)
	for _, r := range s.ByRank {
		byRank += sum(r.Cost) / float64(n)
		assert.LessOrEqual(t, sum(r.Cost), s.Seconds+1e-9)
		assert.Greater(t, r.PeakBytes, 1<<20)
	}
	assert.InDelta(t, sum(s.Cost), byRow, 1e-9)
	assert.InDelta(t, sum(s.Cost), byRank, 1e-9)
	outer, sleeper := find(t, s, "solve"), find(t, s, "alone")
	assert.InDelta(t, sum(outer.Cost)+sum(sleeper.Cost)+sum(find(t, s, "relax").Cost), outer.Inclusive, 1e-9)
	assert.GreaterOrEqual(t, s.ByRank[0].Computing, nap.Seconds())
	// Every rank is in the call from before the nap until after it.
	assert.GreaterOrEqual(t, sum(sleeper.Cost), nap.Seconds())
	assert.Positive(t, sleeper.Waiting)
}

func TestTasksAndLibrariesCountOnTheJobsRanks(t *testing.T) {
	profiled(t, 4, "p.JSON", func() {
		runtime.Main(func(t *runtime.Team) error {
			return t.RunTasks(runtime.Task{Name: "pair", Ranks: []int{3, 1}, Body: func(t *runtime.Team) error {
				runtime.Check(relax.Call(t, u.Is(matrix(t)), w.Is(matrix(t))))
				a := runtime.Must(runtime.NewArray[float64](t, ring, 10))
				runtime.Check(global.AddShadows(a))
				return runtime.Must(global.StartShadows(a)).Wait()
			}}, runtime.Task{Name: "single", Ranks: []int{2}, Body: func(t *runtime.Team) error {
				a := runtime.Must(global.FromFunc(t, rows, []int{4, 4}, func(i []int) float64 { return 1 / float64(1+i[0]+i[1]) }))
				_, err := lapack.Solve(a, a)
				return err
			}})
		})
	}, func(o relaunch.Outcome, s report.Summary) {
		require.Zero(t, o.Status, o.Stderr)
		const shadows = 2 * 2 * 8
		assert.Equal(t, [][]int{{0, 0, 0, 0}, {0, 0, 0, 8*6*3 + shadows}, {0, 0, 0, 0}, {0, 8*7*2 + shadows, 0, 0}}, s.Traffic.Bytes)
		assert.Equal(t, "task", find(t, s, "pair").Kind)
		assert.Equal(t, 1, find(t, s, "Exchange.Wait").Calls)
		solve := find(t, s, "lapack.Solve")
		assert.Equal(t, []int{1, 2}, []int{solve.Calls, solve.BusiestRank})
		assert.InDelta(t, sum(solve.Cost), solve.Inclusive, 1e-9)
		assert.False(t, slices.ContainsFunc(s.Rows, func(r report.Row) bool { return strings.HasPrefix(r.Name, "pd") }), "inner calls have rows")
	})
}

func TestRowsAreCallSitesInsideASolverToo(t *testing.T) {
	profiled(t, 2, "p.JSON", func() {
		runtime.Main(func(t *runtime.Team) error {
			x := runtime.Must(global.Full(t, layout.Dist(layout.Block), []int{8}, 0.0))
			b := runtime.Must(global.Full(t, layout.Dist(layout.Block), []int{8}, 1.0))
			slow := extrinsic.Global("slow", func(*global.Frame) error { time.Sleep(nap / 10); return nil })
			_, err := sparse.CG(context.Background(), x, sparse.OperatorFunc(func(y, x *runtime.Array[float64]) error {
				runtime.Check(slow.Call(t))
				return global.Map(y, x, func(x float64) float64 { return x })
			}), b)
			return err
		})
	}, func(o relaunch.Outcome, s report.Summary) {
		require.Zero(t, o.Status, o.Stderr)
		full := slices.DeleteFunc(slices.Clone(s.Rows), func(r report.Row) bool { return r.Name != "global.Full" })
		require.Len(t, full, 2)
		assert.NotEqual(t, full[0].Source, full[1].Source)
		assert.Contains(t, o.Stderr, "global.Full ("+full[0].Source+")")
		solver, slow, loop := find(t, s, "sparse.CG"), find(t, s, "slow"), find(t, s, "global.Map")
		assert.Equal(t, loop.Calls, slow.Calls)
		assert.GreaterOrEqual(t, slow.Computing, float64(slow.Calls)*(nap/10).Seconds())
		assert.InDelta(t, sum(solver.Cost)+sum(slow.Cost)+sum(loop.Cost), solver.Inclusive, 1e-9)
		assert.Positive(t, solver.Other, "its reductions")
	})
}

func TestMessagesAndCollectivesAreCounted(t *testing.T) {
	const n, bytes = 1000, 8000
	profiled(t, 3, "p.JSON", func() {
		runtime.Main(func(t *runtime.Team) error {
			c, values := t.Comm(), make([]float64, n)
			return extrinsic.Local("mixed", func(*local.Frame) error {
				_, err := mpi.Sendrecv(c, values, (c.Rank()+1)%3, make([]float64, n), mpi.AnySource, 0)
				return errors.Join(err, mpi.Allreduce(c, values, mpi.Sum), mpi.Bcast(c, values, 1), mpi.Allgather(c, values, make([]float64, 3*n)))
			}).Call(t)
		})
	}, func(o relaunch.Outcome, s report.Summary) {
		require.Zero(t, o.Status, o.Stderr)
		const votes = 1000 // at most
		assert.InDelta(t, (3+3+2+6)*bytes+votes/2, find(t, s, "mixed").Other, votes/2)
		assert.Zero(t, s.Between)
	})
}

func TestAVoteCountsItsBallots(t *testing.T) {
	profiled(t, 3, "p.JSON", func() {
		runtime.Main(func(t *runtime.Team) error {
			_, err := runtime.NewTemplate(t, layout.Serial)
			return err
		})
	}, func(o relaunch.Outcome, s report.Summary) {
		require.Zero(t, o.Status, o.Stderr)
		assert.Equal(t, 3*40, find(t, s, "runtime.NewTemplate").Other)
	})
}

func TestAResizedJobHasOneProfile(t *testing.T) {
	type state struct{ a *runtime.Array[float64] }
	for name, launched := range map[string]int{"spare": 3, "spawned": 1} {
		t.Run(name, func(t *testing.T) {
			if name == "spawned" && !mpibuild.CanSpawn() {
				t.Skip("this MPI cannot spawn")
			}
			if name == "spawned" && !os.SameFile(runtime.Must(os.Stat("/proc/self/exe")), runtime.Must(os.Stat(runtime.Must(os.Executable())))) {
				t.Skip("spawning checks which file is running, and under qemu-user that is the emulator")
			}
			profiled(t, launched, "p.JSON", func() {
				elastic.Main(1, func(t *runtime.Team, s *state) error {
					if s.a != nil {
						return nil
					}
					s.a = runtime.Must(runtime.NewArray[float64](t, layout.Dist(layout.Block), 30))
					return elastic.Resize(t, 3)
				})
			}, func(o relaunch.Outcome, s report.Summary) {
				require.Zero(t, o.Status, o.Stderr)
				assert.Equal(t, 1, strings.Count(o.Stderr, "Profile of"))
				assert.Equal(t, [][]int{{0, 80, 80}, {0, 0, 0}, {0, 0, 0}}, s.Traffic.Bytes)
			})
		})
	}
}

func TestEachPartOfAHostsJobHasItsOwnFile(t *testing.T) {
	profiled(t, 4, "p.rank1.JSON", func() {
		runtime.Check(mpi.Init())
		rank := mpi.World().Rank()
		half := runtime.Must(mpi.World().Split(rank%2, -rank))
		for range 2 {
			team := runtime.Must(runtime.Join(half))
			runtime.Check(relax.Call(team, u.Is(matrix(team)), w.Is(matrix(team))))
			runtime.Check(team.Close())
		}
		runtime.Check(mpi.Finalize())
	}, func(o relaunch.Outcome, s report.Summary) {
		assert.FileExists(t, filepath.Join(o.Dir, "p.JSON"))
		assert.Equal(t, report.Traffic{Groups: [][2]int{{1, 1}, {3, 3}}, Bytes: [][]int{{0, 2 * 8 * 6 * 3}, {2 * 8 * 7 * 2, 0}}}, s.Traffic)
		assert.Equal(t, 2, find(t, s, "relax").Calls)
	})
}

func TestSettings(t *testing.T) {
	for name, c := range map[string]struct {
		setting, message string
		works            bool
	}{
		"summary":    {"1", "Profile of", true},
		"extension":  {"p.txt", `TRINE_PROFILE is "p.txt"; it must name a .html or .json file`, false},
		"unwritable": {"missing/p.html", "TRINE_PROFILE: cannot write", false},
		"unlike":     {"1", `rank 0 is at TRINE_PROFILE="1"`, false},
	} {
		t.Run(name, func(t *testing.T) {
			relaunch.Job(t, 2, func() {
				runtime.Check(errors.Join(mpi.Init(), os.Chdir(relaunch.Dir())))
				if name == "unlike" && mpi.World().Rank() == 1 {
					profile.On = false
				}
				runtime.Main(func(t *runtime.Team) error { t.Printf("at work\n"); return nil })
			}, func(o relaunch.Outcome) {
				assert.Equal(t, c.works, o.Status == 0)
				assert.Equal(t, c.works, strings.Contains(o.Stdout, "at work"))
				assert.Equal(t, 1, strings.Count(o.Stderr, c.message), o.Stderr)
				assert.Empty(t, runtime.Must(os.ReadDir(o.Dir)))
			}, "TRINE_PROFILE="+c.setting)
		})
	}
}
