package runtime_test

import (
	"embed"
	"errors"
	"fmt"
	"os"
	goruntime "runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

//go:embed testdata
var sources embed.FS

var host = fortranbridge.Compile(sources)

func TestAFailureIsPrintedOnce(t *testing.T) {
	sum := func(team *runtime.Team) error {
		_, err := global.Sum(runtime.Must(runtime.NewArray[float64](team, line, 5)))
		return err
	}
	on := func(rank int, odd, usual func(*runtime.Team) error) func(*runtime.Team) error {
		return func(team *runtime.Team) error {
			if team.Rank() == rank {
				return odd(team)
			}
			return usual(team)
		}
	}
	fail := func(*runtime.Team) error { return errors.New("no convergence") }
	barrier := func(team *runtime.Team) error { return team.Comm().Barrier() }
	for name, c := range map[string]struct {
		body   func(*runtime.Team) error
		status int
		want   string
	}{
		"all ranks":        {fail, 1, "trine: no convergence\n"},
		"one rank":         {on(2, fail, sum), 1, "trine: rank 2: no convergence\n"},
		"must":             {func(team *runtime.Team) error { runtime.Must(runtime.NewArray[bool](team, rows, 3)); return nil }, 1, "the array has 1 axis"},
		"early return":     {on(1, func(*runtime.Team) error { return nil }, sum), 1, "but rank 1 is at the end of the program"},
		"peers in barrier": {on(3, fail, barrier), 1, "trine: rank 3: the program failed: no convergence\n"},
		"panic":            {on(2, func(*runtime.Team) error { panic("broken") }, barrier), 2, "trine: rank 2: panic in the program: broken\n"},
		"panic on all":     {func(*runtime.Team) error { panic("broken") }, 2, "panic in the program: broken\n"},
		"deferred close": {func(team *runtime.Team) error {
			part := runtime.Must(team.Split(0))
			defer func() { _ = part.Close() }() // the body's error is the one to see
			return on(1, fail, sum)(team)
		}, 1, "trine: rank 1: no convergence\n"},
		"closed, then fail": {func(team *runtime.Team) error { return errors.Join(team.Close(), fail(team)) }, 1, "trine: no convergence\n"},
	} {
		t.Run(name, func(t *testing.T) {
			relaunch.Job(t, 4, func() { runtime.Main(c.body) }, func(o relaunch.Outcome) {
				assert.Equal(t, c.status, o.Status)
				assert.Contains(t, o.Stderr, c.want)
				assert.Equal(t, 1, strings.Count(o.Stderr, "trine: "), o.Stderr)
			}, "TRINE_GRACE=1s")
		})
	}
}

// startAlone starts MPI, and then hides the test's own launcher.
func startAlone(t *testing.T) {
	require.NoError(t, mpi.Init())
	require.NoError(t, errors.Join(os.Unsetenv("OMPI_COMM_WORLD_SIZE"), os.Unsetenv("MPI_LOCALNRANKS")))
}

func TestALauncherOfTheOtherMPIIsDiagnosed(t *testing.T) {
	foreign := []string{"PMI_SIZE=4", "PMI_RANK=0"}
	if mpibuild.MPICH {
		foreign = []string{"OMPI_COMM_WORLD_SIZE=4", "OMPI_COMM_WORLD_RANK=0"}
	}
	relaunch.Job(t, 1, func() {
		startAlone(t)
		for _, setting := range foreign {
			name, value, _ := strings.Cut(setting, "=")
			t.Setenv(name, value)
		}
		runtime.Main(func(*runtime.Team) error { panic("the body must not run") })
	}, func(o relaunch.Outcome) {
		assert.Equal(t, 1, o.Status)
		assert.Contains(t, o.Stderr, "the launcher started 4 ranks, but each is alone")
	})
}

func TestJoiningAHostsMPILeavesItRunning(t *testing.T) {
	relaunch.Job(t, 5, func() {
		var handle, ranks int32
		goruntime.LockOSThread() // as the main goroutine is
		require.NoError(t, host.Fortran("host_start").Call(fortranbridge.Ref(&handle)))
		require.NoError(t, mpi.Init())
		team := runtime.Must(runtime.Join(runtime.Must(mpi.FromFortran(handle))))
		var nowhere *int32
		require.Panics(t, func() { ranks = *nowhere })
		runtime.Must(team.TimeIsUp())
		require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGUSR1))
		for !runtime.Must(team.TimeIsUp()) {
		}
		ones := runtime.Must(global.Full(team, line, []int{team.Size()}, 1.0))
		team.Printf("team of %v\n", runtime.Must(global.Sum(ones)))
		require.NoError(t, team.Close())

		runtime.Main(func(team *runtime.Team) error { team.Printf("job of %d\n", team.Size()); return nil })
		require.NoError(t, host.Fortran("host_end").Call(fortranbridge.Ref(&ranks)))
		require.EqualValues(t, 5, ranks)
		require.NoError(t, mpi.Finalize())
	}, func(o relaunch.Outcome) {
		require.Zero(t, o.Status, o.Stdout+o.Stderr)
		for _, want := range []string{"team of 2\n", "team of 3\n", "job of 5\n"} {
			assert.Equal(t, 1, strings.Count(o.Stdout, want), want)
		}
	}, "OMPI_MCA_pml=^cm") // which loads UCX, if it is installed
}

func TestClosingAJoinedTeamEarlyTellsTheOthers(t *testing.T) {
	relaunch.Job(t, 3, func() {
		require.NoError(t, mpi.Init())
		team := runtime.Must(runtime.Join(mpi.World()))
		if team.Rank() != 1 {
			require.ErrorIs(t, team.Agree(nil), runtime.ErrMismatch)
		}
		require.ErrorContains(t, team.Close(), "rank 1 is at the end of the team")
		require.NoError(t, mpi.Finalize())
	}, func(o relaunch.Outcome) { assert.Zero(t, o.Status, o.Stdout+o.Stderr) })
}

func TestOneBLASThreadUnlessTheUserAsks(t *testing.T) {
	for setting, want := range map[string]int{"": 1, "2": 2} {
		t.Run("set to "+setting, func(t *testing.T) {
			relaunch.Job(t, 1, func() {
				for _, name := range []string{"OMP_NUM_THREADS", "GOTO_NUM_THREADS"} {
					require.NoError(t, os.Unsetenv(name))
				}
				runtime.Main(func(*runtime.Team) error {
					var threads int32
					err := fortranbridge.Open("openblas").C("openblas_get_num_threads").Call(fortranbridge.Result(&threads))
					fmt.Println("threads:", threads)
					return err
				})
			}, func(o relaunch.Outcome) {
				assert.Contains(t, o.Stdout, fmt.Sprintln("threads:", min(want, goruntime.NumCPU())), o.Stderr)
			}, "OPENBLAS_NUM_THREADS="+setting)
		})
	}
}

func TestSeparateTasksOfSrunAreRefused(t *testing.T) {
	relaunch.Job(t, 1, func() {
		startAlone(t)
		runtime.Main(func(*runtime.Team) error { panic("the body must not run") })
	}, func(o relaunch.Outcome) {
		assert.Equal(t, 1, o.Status)
		assert.Contains(t, o.Stderr, "srun started 4 tasks, but each is alone")
	}, "SLURM_STEP_NUM_TASKS=4", "SLURM_PROCID=0")
}

func TestTimeUpHasItsOwnStatus(t *testing.T) {
	relaunch.Job(t, 2, func() {
		runtime.Main(func(team *runtime.Team) error {
			if team.Rank() == 1 {
				runtime.Check(syscall.Kill(os.Getpid(), syscall.SIGUSR1))
			}
			for !runtime.Must(team.TimeIsUp()) {
			}
			return fmt.Errorf("saved: %w", runtime.ErrTimeUp)
		})
	}, func(o relaunch.Outcome) { assert.Equal(t, 75, o.Status, o.Stderr) })
}

func TestFunneledAdmitsOnlyTheStartingThread(t *testing.T) {
	relaunch.Job(t, 2, func() {
		runtime.Main(func(team *runtime.Team) error {
			refusals := make(chan error)
			for _, call := range []func() error{team.Comm().Barrier, func() error { return team.Agree(nil) }, mpi.Finalize} {
				go func() { refusals <- call() }()
				require.ErrorContains(t, <-refusals, "only the thread that started it")
			}
			team.Printf("%v\n", runtime.Must(global.Sum(runtime.Must(global.Full(team, line, []int{7}, 1.0)))))
			return team.Comm().Barrier()
		})
	}, func(o relaunch.Outcome) {
		assert.Zero(t, o.Status, o.Stdout+o.Stderr)
		assert.Contains(t, o.Stdout, "7\n")
	}, "TRINE_MPI_THREADS=funneled")
}

func TestARankMayOutliveTheOthers(t *testing.T) {
	relaunch.Job(t, 2, func() {
		var last bool
		runtime.Main(func(team *runtime.Team) error { last = team.Rank() == 0; return nil })
		if last {
			time.Sleep(200 * time.Millisecond)
			fmt.Println("last words")
		}
	}, func(o relaunch.Outcome) {
		assert.Zero(t, o.Status, o.Stdout+o.Stderr)
		assert.Contains(t, o.Stdout, "last words")
	})
}
