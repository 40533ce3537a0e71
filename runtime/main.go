// Package runtime runs a parallel job: its teams of ranks, the distributed
// arrays that they hold, and errors that all ranks share.
//
//	func main() { runtime.Main(run) }
//
//	func run(t *runtime.Team) error {
//		rows := layout.Dist(layout.Block, layout.Whole)
//		a, err := runtime.NewArray[float64](t, rows, 1000, 1000)
//		...
//	}
//
// The function runs on every rank, in step. An operation marked collective must
// be called by all ranks of its team, in the same order and with the same
// arguments. It returns the same error on all of them, so returning that error
// never leaves a rank waiting; ranks that make different calls get an error too.
package runtime

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/comm/gather"
	"github.com/trine-hpc/trine/internal/launch"
	"github.com/trine-hpc/trine/mpi"
)

// Main starts MPI, runs body on a team of all ranks, and ends MPI. If the host
// program has already started MPI, Main joins it and leaves it running.
//
// If body fails on any rank, Main prints the error once and exits with status 1
// on all, or 75 for [ErrTimeUp]. A panic or a crash ends the job at once, naming the rank.
//
// Collective over the job.
func Main(body func(*Team) error) {
	warnings()
	if err := mpi.Init(); err != nil {
		fmt.Fprintln(os.Stderr, "trine:", err)
		os.Exit(1)
	}
	world := mpi.World()
	reports, err := checkLauncher(world)
	if err == nil {
		err = runOn(world, body)
	}
	if err != nil && reports {
		fmt.Fprintln(os.Stderr, "trine:", err)
	}
	// Finalize waits for all ranks, so none exits before the message is out.
	if failed := mpi.Finalize(); failed != nil {
		fmt.Fprintln(os.Stderr, "trine:", failed)
		os.Exit(1)
	}
	if errors.Is(err, ErrTimeUp) {
		os.Exit(timeUpStatus)
	} else if err != nil {
		os.Exit(1)
	}
}

const program = "the program"

func runOn(world *mpi.Comm, body func(*Team) error) error {
	defer gather.Hold()() // the body may close teams, and elastic does
	t, err := Join(world)
	if err != nil {
		return err
	}
	fault.ReportErrors(world)
	fault.SetInMain(true)
	defer fault.SetInMain(false)
	err = fault.Protect(program, func() error { return body(t) })
	if t.inner().Closed() {
		// There is no vote without a team, so make another.
		var failed error
		if t, failed = Join(world); failed != nil {
			return failed
		}
	}
	t.inner().EnterAfter(program)
	err = t.inner().Finish(program, err)
	err = errors.Join(err, t.inner().Profile().Write())
	t.inner().Leave()
	if failed := t.Close(); err == nil {
		err = failed
	}
	return err
}

// checkLauncher catches a launcher that does not suit this MPI, and so starts N separate
// one-rank jobs without a word. It also says whether this process reports.
func checkLauncher(world *mpi.Comm) (reports bool, err error) {
	started := launch.Started()
	if started.Ranks <= 1 || world.Size() > 1 {
		return world.Rank() == 0, nil
	}
	if started.Rank != 0 && started.By == launch.OpenMPI {
		time.Sleep(10 * time.Second) // that launcher ends all when one fails, so rank 0 must be first
	}
	if started.By == launch.Slurm {
		return started.Rank == 0, fmt.Errorf("srun started %d tasks, but each is alone, since it does not speak the protocol of this program's %s. "+
			"Give it --mpi=%s, if srun --mpi=list has that, or use trine run -n %[1]d. For separate jobs, run each through env -u SLURM_STEP_NUM_TASKS",
			started.Ranks, mpi.Version(), mpibuild.SlurmProtocol)
	}
	return started.Rank == 0, fmt.Errorf("the launcher started %d ranks, but each is alone: it does not belong to %s, "+
		"which this program links. Use trine run -n %[1]d, or that MPI's own mpirun", started.Ranks, mpibuild.Name)
}

// Must returns value if err is nil. Otherwise it makes the body of [Main], or of
// the procedure that it is in, return err. It does so by a panic, so use it only
// on that body's own goroutine.
//
// Not collective.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Check is [Must] for a call that returns only an error.
//
// Not collective.
func Check(err error) {
	if err != nil {
		panic(fault.Thrown{Err: err})
	}
}
