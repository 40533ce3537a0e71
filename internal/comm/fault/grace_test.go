package fault_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

const (
	shortGrace = "TRINE_GRACE=100ms"
	longWork   = time.Second
)

// A conduct is what ranks 1 and 2 do while rank 0 has failed.
type conduct func(*mpi.Comm) error

func nativeConduct(name string) conduct {
	return func(c *mpi.Comm) error { return routine(name).Call(fortranbridge.Int(int(c.Fortran()))) }
}

func (others conduct) besideAFailure(c *mpi.Comm) error {
	if c.Rank() == 0 {
		return errors.New("broken")
	}
	return others(c)
}

func (others conduct) inLocal(team *runtime.Team) error {
	return extrinsic.Local("step", func(f *local.Frame) error { return others.besideAFailure(f.Comm()) }).Call(team)
}

func (others conduct) inGlobal(team *runtime.Team) error {
	return extrinsic.Global("step", func(f *global.Frame) error { return others.besideAFailure(f.Team().Comm()) }).Call(team)
}

func (others conduct) inTask(team *runtime.Team) error {
	return team.RunTasks(runtime.Task{Name: "step", Ranks: []int{0, 1, 2}, Body: func(task *runtime.Team) error { return others.besideAFailure(task.Comm()) }})
}

var (
	rest conduct = func(*mpi.Comm) error { time.Sleep(longWork); return nil }
	talk conduct = func(c *mpi.Comm) (err error) {
		for start, more, theirs := time.Now(), []bool{true}, []bool{true}; more[0] && theirs[0] && err == nil; {
			more[0] = time.Since(start) < longWork
			_, err = mpi.Sendrecv(c, more, 3-c.Rank(), theirs, 3-c.Rank(), 0)
		}
		return err
	}
	awaitAPeer conduct = func(c *mpi.Comm) error {
		if c.Rank() == 1 {
			return errors.Join(rest(c), mpi.Send(c, []int{1}, 2, 0))
		}
		_, err := mpi.Recv(c, []int{0}, 1, 0)
		return err
	}
	poll conduct = func(c *mpi.Comm) error {
		for r := runtime.Must(mpi.Irecv(c, []int{0}, 0, 0)); !runtime.Must(r.Test()); {
			time.Sleep(30 * time.Millisecond)
		}
		return nil
	}
)

func TestAnErrorIsReturnedWhileTheOthersWork(t *testing.T) {
	t.Parallel()
	require.NoError(t, kernels.Load())
	calls := []func(*runtime.Team) error{
		rest.inLocal, rest.inGlobal, rest.inTask, talk.inLocal, awaitAPeer.inLocal, nativeConduct("f_talks").inLocal,
		func(team *runtime.Team) error { // the rank that keeps them waiting is in another team
			part := runtime.Must(team.Split(team.Rank() / 2))
			defer func() { _ = part.Close() }() // the call's error is the one to see
			if team.Rank() == 2 {
				return team.Agree(awaitAPeerOf(team))
			}
			return team.Agree(conduct(func(*mpi.Comm) error { return awaitAPeerOf(team) }).inLocal(part))
		},
	}
	relaunch.Job(t, ranks, func() {
		runtime.Main(func(team *runtime.Team) error {
			for i, call := range calls {
				team.Printf("%d: %v\n", i, call(team))
			}
			return nil
		})
	}, func(o relaunch.Outcome) {
		assert.Zero(t, o.Status)
		assert.NotContains(t, o.Stderr, "trine:")
		for i := range calls {
			assert.Regexp(t, fmt.Sprint(i, ": .*broken"), o.Stdout)
		}
	}, shortGrace)
}

// awaitAPeerOf has rank 1 wait for rank 2.
func awaitAPeerOf(team *runtime.Team) error {
	if team.Rank() == 2 {
		return errors.Join(rest(nil), mpi.Send(team.Comm(), []int{1}, 1, 0))
	}
	_, err := mpi.Recv(team.Comm(), []int{0}, 2, 0)
	return err
}

func TestTheJobEndsWhenTheOthersWait(t *testing.T) {
	for name, body := range map[string]func(*runtime.Team) error{
		"Go polls":      poll.inLocal,
		"Fortran polls": nativeConduct("f_polls").inTask,
		"C blocks":      nativeConduct("c_splits").inGlobal,
		"after work":    conduct(func(c *mpi.Comm) error { return errors.Join(talk(c), c.Barrier()) }).inLocal,
		"errors ignored": func(team *runtime.Team) error {
			return extrinsic.Global("step", func(f *global.Frame) error {
				for f.Team().Rank() != 0 {
					_ = f.Team().Agree(nil)
				}
				return errors.New("broken")
			}).Call(team)
		},
	} {
		t.Run(name, func(t *testing.T) {
			fails(t, ranks, ending{1, `rank 0: (task )?"?step"? failed: broken` + waited}, body, shortGrace)
		})
	}
}
