package runtime_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	teams "github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/internal/testing/oracle"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

type taskBody = func(*runtime.Team) error

func task(name string, body taskBody, ranks ...int) runtime.Task {
	return runtime.Task{Name: name, Ranks: ranks, Body: body}
}

func rest(*runtime.Team) error { return nil }

// agreed checks that err contains want, and reads the same on all ranks.
func agreed(t *testing.T, team *runtime.Team, err error, want string) {
	t.Helper()
	assert.ErrorContains(t, err, want)
	text := fmt.Sprint(err)
	all, _, err := mpi.Allgatherv(team.Comm(), []byte(text))
	require.NoError(t, err)
	assert.Equal(t, strings.Repeat(text, team.Size()), string(all))
}

// exchanges returns a body that sends or receives n times over a team, and then does last.
func exchanges(t *testing.T, over *runtime.Team, sends bool, n int, last taskBody) taskBody {
	return func(task *runtime.Team) error {
		for step := range n {
			dst, src := runtime.Must(runtime.NewArray[float64](task, line, 9)), labelled(task, line, 9)
			if sends {
				dst = nil
			} else {
				src = nil
			}
			if err := runtime.Transfer(over, dst, src); err != nil {
				return fmt.Errorf("step %d: %w", step, err)
			}
			if !sends {
				holds(t, dst, oracle.Label[float64])
			}
		}
		return last(task)
	}
}

func onRank(rank int, odd, usual taskBody) taskBody {
	return func(task *runtime.Team) error {
		if task.Rank() == rank {
			return odd(task)
		}
		return usual(task)
	}
}

func TestTasksRunOnTheirRanks(t *testing.T) {
	runtest.Run(t, []int{6}, func(t *testing.T, team *runtime.Team) {
		var where string
		var escaped *runtime.Team
		note := func(name string) taskBody {
			return func(task *runtime.Team) error {
				where, escaped = fmt.Sprint(name, task.Rank(), "/", task.Size()), task
				return nil
			}
		}
		require.NoError(t, team.RunTasks(task("a", note("a"), 4, 0), task("b", func(b *runtime.Team) error {
			return b.RunTasks(task("c", note("c"), 2), task("d", note("d"), 1, 0))
		}, 1, 2, 5)))
		assert.Equal(t, []string{"a1/2", "d1/2", "d0/2", "", "a0/2", "c0/1"}[team.Rank()], where)
		if escaped != nil {
			assert.ErrorContains(t, escaped.Agree(nil), "the team has been closed")
		}
		require.NoError(t, team.RunTasks())

		// An inner task transfers over either team, with idle ranks at both levels.
		require.NoError(t, team.RunTasks(task("a", exchanges(t, team, true, 2, rest), 3), task("b", func(b *runtime.Team) error {
			none := func(*runtime.Team) error {
				return errors.Join(runtime.Transfer[float64](team, nil, nil), runtime.Transfer[float64](team, nil, nil))
			}
			return b.RunTasks(
				task("c", exchanges(t, b, true, 1, exchanges(t, team, false, 2, rest)), 3, 1),
				task("d", exchanges(t, b, false, 1, none), 0))
		}, 0, 1, 4, 5)))

		agreed(t, team, team.RunTasks(task("a", rest, 0, 1), task("b", rest, 1, 2)), `tasks "a" and "b" both name rank 1`)
		agreed(t, team, team.RunTasks(task("a", rest, 2, 2)), `task "a" names rank 2 twice`)
		agreed(t, team, team.RunTasks(task("a", rest, 6)), "names rank 6, but the team's ranks run from 0 to 5")
		agreed(t, team, team.RunTasks(task("a", rest, -1)), "names rank -1")
		agreed(t, team, team.RunTasks(task("a", rest)), `task "a" has no ranks`)
		agreed(t, team, team.RunTasks(task("a", nil, 0)), `task "a" has no body`)
		agreed(t, team, team.RunTasks(task("a", rest, team.Rank()/5)), `rank 5 is at Team.RunTasks of task "a" on rank 1`)
	})
}

func TestAFailedTaskStrandsNoRank(t *testing.T) {
	runtest.Run(t, []int{6}, func(t *testing.T, team *runtime.Team) {
		const sea = `task "sea" on ranks 5,2-3: `
		fail := func(*runtime.Team) error { return fmt.Errorf("no data: %w", io.EOF) }
		sum := func(task *runtime.Team) error { _, err := global.Sum(labelled(task, line, 4)); return err }
		receive := func(n int, last taskBody) taskBody { return exchanges(t, team, false, n, last) }
		bare := func(*runtime.Team) error { return runtime.Transfer[float64](team, nil, nil) }
		for _, c := range []struct {
			sea  taskBody
			want string
			is   error
		}{
			{fail, sea + "no data: EOF", io.EOF},
			{receive(1, fail), sea + "no data: EOF", io.EOF},
			{receive(2, fail), sea + "no data: EOF", io.EOF},
			{func(*runtime.Team) error { return runtime.Must(error(nil), io.EOF) }, sea + "EOF", io.EOF},
			{receive(1, rest), sea + `it returned while task "air" was waiting for it`, runtime.ErrMismatch},
			{receive(3, rest), `task "air" on ranks 0-1: it returned while task "sea" was waiting for it`, runtime.ErrMismatch},
			{receive(1, onRank(1, fail, bare)), sea + "rank 2: no data: EOF", io.EOF},
			{onRank(0, fail, sum), sea + "rank 5: no data: EOF", io.EOF},
			{onRank(2, rest, bare), sea + "rank 5: runtime.Transfer: the ranks disagree: " +
				`rank 5 is at runtime.Transfer over the parent of its team but rank 3 is at the end of task "sea"`, runtime.ErrMismatch},
			{onRank(2, sum, bare), sea, runtime.ErrMismatch},
			{func(*runtime.Team) error { return sum(team) }, sea + "runtime.NewArray: the team is running tasks", teams.ErrRunningTasks},
			{func(task *runtime.Team) error {
				return fmt.Errorf("reading: %w", task.Agree(onRank(2, fail, rest)(task)))
			}, sea + "rank 3: reading: no data: EOF", io.EOF},
			{func(task *runtime.Team) error {
				defer func() { _ = task.Close() }() // the body's error is the one to see
				return onRank(0, fail, bare)(task)
			}, sea + "no data: EOF", io.EOF},
			{func(outer *runtime.Team) error {
				return outer.RunTasks(task("deep", onRank(1, fail, bare), 1, 0), task("ice", bare, 2))
			}, `task "sea/deep" on ranks 2,5: rank 5: no data: EOF`, io.EOF},
			{func(outer *runtime.Team) error {
				return outer.RunTasks(task("deep", bare, 0), task("ice", exchanges(t, outer, true, 1, rest), 2))
			}, `task "sea/deep" on rank 5: it is in a transfer over one team, and another task in one over another`, runtime.ErrMismatch},
		} {
			err := team.RunTasks(task("air", exchanges(t, team, true, 2, rest), 0, 1), task("sea", c.sea, 5, 2, 3))
			agreed(t, team, err, c.want)
			assert.True(t, strings.HasPrefix(fmt.Sprint(err), c.want), "%v", err)
			assert.ErrorIs(t, err, c.is)
		}

		// A task that ignores the error neither hides it nor waits.
		err := team.RunTasks(task("air", func(task *runtime.Team) error {
			for range 3 {
				assert.EqualError(t, bare(task), "runtime.Transfer: "+sea+"rank 3: no data: EOF")
			}
			return nil
		}, 0, 1), task("sea", onRank(2, fail, rest), 5, 2, 3))
		var lone *runtime.RankError
		require.ErrorAs(t, err, &lone)
		assert.Equal(t, 3, lone.Rank)

		// The ranks in a transfer's own error are not the task's to renumber.
		err = team.RunTasks(task("air", func(task *runtime.Team) error {
			return runtime.Transfer(team, nil, new(floats))
		}, 4), task("sea", bare, 5, 2, 3))
		agreed(t, team, err, `task "air" on rank 4: runtime.Transfer: rank 4: the source: the array is nil`)
	})
}

func TestGraceBindsTheRanksOfOneTaskOnly(t *testing.T) {
	const grace = 400 * time.Millisecond
	fail := func(*runtime.Team) error { return errors.New("no convergence") }
	job := func(air, sea taskBody) func() {
		return func() {
			runtime.Main(func(team *runtime.Team) error { return team.RunTasks(task("air", air, 0), task("sea", sea, 1, 2)) })
		}
	}
	t.Run("another task works on", func(t *testing.T) {
		said := func(dir string) string { return string(runtime.Must(os.ReadFile(dir + "/stderr"))) }
		relaunch.Job(t, 3, func() {
			os.Stderr = runtime.Must(os.OpenFile(relaunch.Dir()+"/stderr", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
			job(fail, func(task *runtime.Team) error {
				// The grace is over when the failure has been shown, however busy the machine is.
				for start := time.Now(); said(relaunch.Dir()) == "" && time.Since(start) < time.Minute; {
					time.Sleep(grace / 10)
				}
				time.Sleep(grace)
				task.Printf("the sea has finished\n")
				return nil
			})()
		}, func(o relaunch.Outcome) {
			const failure = "task \"air\" on rank 0: no convergence\n"
			assert.Equal(t, 1, o.Status)
			assert.Contains(t, o.Stdout, "the sea has finished")
			assert.Equal(t, "trine: waiting for the other tasks, after a failure of "+failure+"trine: "+failure, said(o.Dir))
		}, "TRINE_GRACE="+grace.String())
	})
	t.Run("another task waits for it", func(t *testing.T) {
		relaunch.Job(t, 3, job(fail, onRank(0, func(*runtime.Team) error { return mpi.World().Barrier() }, func(task *runtime.Team) error {
			return task.Agree(nil)
		})), func(o relaunch.Outcome) {
			assert.Equal(t, 1, o.Status)
			assert.Contains(t, o.Stderr, "trine: task \"air\" on rank 0: no convergence\nThe other tasks have done nothing for 400ms but wait")
		}, "TRINE_GRACE="+grace.String())
	})
	t.Run("another task keeps talking", func(t *testing.T) {
		relaunch.Job(t, 3, job(fail, func(task *runtime.Team) (err error) {
			for start, more := time.Now(), []bool{true}; more[0] && err == nil; {
				more[0] = time.Since(start) < 3*grace
				err = mpi.Allreduce(task.Comm(), more, mpi.And)
			}
			task.Printf("the sea has finished\n")
			return err
		}), func(o relaunch.Outcome) { assert.Contains(t, o.Stdout, "the sea has finished", o.Stderr) }, "TRINE_GRACE="+grace.String())
	})
	t.Run("its own ranks wait in MPI", func(t *testing.T) {
		barrier := func(task *runtime.Team) error { return task.Comm().Barrier() }
		relaunch.Job(t, 3, job(rest, onRank(1, fail, barrier)), func(o relaunch.Outcome) {
			assert.Equal(t, 1, o.Status)
			assert.Contains(t, o.Stderr, `trine: rank 2: task "sea" failed: no convergence`)
		}, "TRINE_GRACE="+grace.String())
	})
}
