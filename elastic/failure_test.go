package elastic_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/elastic"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

func fails(t *testing.T, launched int, main func(), status int, want string, env ...string) {
	t.Helper()
	relaunch.Job(t, launched, main, func(o relaunch.Outcome) {
		assert.Equal(t, status, o.Status)
		assert.Contains(t, o.Stderr, want)
		assert.Equal(t, 1, strings.Count(o.Stderr, "trine: "), o.Stderr)
	}, env...)
}

// Each job goes from 2 ranks to 4 and then 3, so one is parked when it fails.
func TestAFailureEndsOldNewAndParkedRanks(t *testing.T) {
	launched := 2
	if !mpibuild.CanSpawn() {
		launched = 4
	}
	broken := errors.New("no convergence")
	onNewcomer := func(odd func() error) func(*runtime.Team) error {
		return func(team *runtime.Team) error {
			if mpi.World().Rank() == 2 {
				return odd()
			}
			return team.Agree(nil)
		}
	}
	for name, c := range map[string]struct {
		last   func(*runtime.Team) error
		status int
		want   string
	}{
		"on all":        {func(*runtime.Team) error { return fmt.Errorf("saved: %w", runtime.ErrTimeUp) }, 75, "trine: saved: the job's time is up\n"},
		"on a newcomer": {onNewcomer(func() error { return broken }), 1, "trine: rank 2: no convergence\n"},
		"panic":         {onNewcomer(func() error { panic("broken") }), 2, "trine: rank 2: panic in the program: broken\n"},
		"panic on all":  {func(*runtime.Team) error { panic("broken") }, 2, "panic in the program: broken\n"},
		"closed team":   {func(team *runtime.Team) error { return errors.Join(team.Close(), broken) }, 1, "trine: no convergence\n"},
		"no return": {func(team *runtime.Team) error {
			return errors.Join(elastic.Resize(team, 4), team.Agree(nil))
		}, 1, "return once elastic.Resize succeeds"},
		"open team": {func(team *runtime.Team) error {
			runtime.Must(team.Split(0))
			return elastic.Resize(team, 2)
		}, 1, "left open across elastic.Resize"},
	} {
		t.Run(name, func(t *testing.T) {
			fails(t, launched, func() {
				elastic.Main(2, func(team *runtime.Team, _ *struct{}) error {
					if next, more := map[int]int{2: 4, 4: 3}[team.Size()]; more {
						return elastic.Resize(team, next)
					}
					return c.last(team)
				})
			}, c.status, c.want, "TRINE_GRACE=1m")
		})
	}
}

func TestAJobThatCannotStartSaysWhy(t *testing.T) {
	t.Run("size", func(t *testing.T) {
		fails(t, 2, func() {
			elastic.Main(-1, func(*runtime.Team, *struct{}) error { panic("the body must not run") })
		}, 1, "trine: elastic.Main: the number of ranks must be from 1 to 1024, not -1\n")
	})
	t.Run("state", func(t *testing.T) {
		fails(t, 2, func() {
			elastic.Main(1, func(*runtime.Team, *struct{ team *runtime.Team }) error { panic("the body must not run") })
		}, 1, "trine: elastic.Main: state.team has type *runtime.Team, which cannot go to another process")
	})
}

func TestScaLAPACKIsRefusedAGridOfSpawnedRanks(t *testing.T) {
	needSpawn(t)
	fails(t, 1, func() {
		elastic.Main(1, func(team *runtime.Team, _ *struct{}) error {
			if team.Size() == 1 {
				return elastic.Resize(team, 2)
			}
			a := runtime.Must(global.Full(team, layout.Dist(layout.Block, layout.Whole), []int{8, 8}, 1.0))
			_, err := lapack.FactorLU(a, lapack.Onto(1, 2), lapack.BlockSize(2))
			return err
		})
	}, 1, "launch spare ranks instead of spawning")
}

// The job grows by spawning where it can, and then leaves a rank parked for longer than the limit.
func TestTheTimeoutWatchesOnlyRanksAtWork(t *testing.T) {
	launched := 2
	if !mpibuild.CanSpawn() {
		launched = 3
	}
	relaunch.Job(t, launched, func() {
		elastic.Main(2, func(team *runtime.Team, calls *struct{ n int }) error {
			if calls.n++; calls.n < 3 {
				return elastic.Resize(team, 4-calls.n)
			}
			for range 35 {
				time.Sleep(100 * time.Millisecond)
				if err := team.Agree(nil); err != nil {
					return err
				}
			}
			if team.Rank() == 1 {
				time.Sleep(time.Hour)
			}
			return team.Comm().Barrier()
		})
	}, func(o relaunch.Outcome) {
		assert.Equal(t, 1, strings.Count(o.Stderr, "trine: "), o.Stderr)
		assert.Regexp(t, `are:\n  rank 0: in Comm.Barrier at .*\n> rank 1: in its own code at .*\nLook first at rank 1,`, o.Stderr)
	}, "TRINE_TIMEOUT=3s")
}
