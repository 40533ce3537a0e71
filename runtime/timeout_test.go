package runtime_test

import (
	"fmt"
	"os"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

// lineOf returns the place of the line in this file that ends with a comment.
func lineOf(t *testing.T, comment string) string {
	_, file, _, _ := goruntime.Caller(0)
	before, _, found := strings.Cut(string(runtime.Must(os.ReadFile(filepath.Base(file)))), "// "+comment+"\n")
	require.True(t, found)
	return fmt.Sprintf("%s:%d", filepath.Base(file), 1+strings.Count(before, "\n"))
}

func TestMismatchShowsBothLines(t *testing.T) {
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		a := runtime.Must(global.Full(team, layout.Dist(layout.Block), []int{5}, 1.0))
		var err error
		if team.Rank() == 2 {
			_, err = global.Sum(a) // the one
		} else {
			err = global.Fill(a, 2) // the others
		}
		assert.Regexp(t, `rank 0 is at global.Fill .* but rank 2 is at global.Sum .*\(the first at `+lineOf(t, "the others")+`, the second at `+lineOf(t, "the one")+`\)$`, err.Error())
	})
}

func TestTimeoutSaysWhereEveryRankIs(t *testing.T) {
	waitsInside := extrinsic.Local("exchange", func(f *local.Frame) (err error) {
		if f.Comm().Rank() == 1 {
			_, err = mpi.Recv(f.Comm(), []int{0}, 0, 0) // never sent
		}
		return err
	})
	cases := map[string]struct {
		body func(*runtime.Team) error
		want []string
	}{
		"busy": {func(team *runtime.Team) error {
			for team.Rank() == 0 {
				time.Sleep(time.Hour) // asleep
			}
			return team.Agree(nil) // waiting
		}, []string{"  ranks 1-2: in Team.Agree at " + lineOf(t, "waiting"), "> rank 0: in its own code at " + lineOf(t, "asleep"), "Look first at rank 0,"}},
		"procedure": {func(team *runtime.Team) error {
			return waitsInside.Call(team) // the call
		}, []string{"ranks 0, 2: in Procedure.Call at " + lineOf(t, "the call"), "> rank 1: in mpi.Recv, in procedure exchange at " + lineOf(t, "never sent")}},
		"messages": {func(team *runtime.Team) error {
			_, err := mpi.Recv(team.Comm(), []int{0}, mpi.AnySource, 0) // all receive
			return err
		}, []string{"ranks 0-2: in mpi.Recv at " + lineOf(t, "all receive"), "All are in one place"}},
		"stopped": {func(team *runtime.Team) error {
			if team.Rank() == 0 {
				_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
				time.Sleep(time.Hour)
			}
			return team.Comm().Barrier()
		}, []string{"ranks 1-2: in Comm.Barrier at", "> rank 0: no answer"}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			relaunch.Job(t, 3, func() { runtime.Main(c.body) }, func(o relaunch.Outcome) {
				assert.NotZero(t, o.Status)
				assert.Equal(t, 1, strings.Count(o.Stderr, "outlasted TRINE_TIMEOUT=2s"), o.Stderr)
				for _, text := range c.want {
					assert.Contains(t, o.Stderr, text)
				}
			}, "TRINE_TIMEOUT=2s")
		})
	}
}

func TestTimeoutSparesAJobThatMakesProgress(t *testing.T) {
	t.Setenv("TRINE_TIMEOUT", "2s")
	runtest.Run(t, []int{2}, func(t *testing.T, team *runtime.Team) {
		require.NoError(t, team.RunTasks(runtime.Task{Name: "long", Ranks: []int{0, 1}, Body: func(task *runtime.Team) (err error) {
			for i := 0; i < 30 && err == nil; i++ {
				time.Sleep(100 * time.Millisecond)
				err = task.Agree(nil)
			}
			return err
		}}))
	})
}

func TestAHangIsNotedAndTheJobGoesOn(t *testing.T) {
	relaunch.Job(t, 3, func() {
		runtime.Main(func(team *runtime.Team) error {
			// Rank 0 ends the hang once its own report has passed through.
			if team.Rank() == 0 {
				reader, writer, _ := os.Pipe()
				stderr := os.Stderr
				os.Stderr = writer
				go func() {
					text := make([]byte, 1<<12)
					n, _ := reader.Read(text)
					_, _ = stderr.Write(text[:n])
					_ = mpi.Send(team.Comm(), []int{0}, 1, 0)
				}()
			}
			if team.Rank() == 1 {
				runtime.Must(mpi.Recv(team.Comm(), []int{0}, 0, 0)) // sent late
			}
			return team.Agree(nil) // all others
		})
	}, func(o relaunch.Outcome) {
		assert.Zero(t, o.Status, o.Stderr)
		assert.Contains(t, o.Stderr, "trine: all ranks have only waited for 360ms")
		assert.Contains(t, o.Stderr, "ranks 0, 2: in Team.Agree at "+lineOf(t, "all others"))
		assert.Contains(t, o.Stderr, "> rank 1: in mpi.Recv at "+lineOf(t, "sent late"))
	}, "TRINE_GRACE=10ms")
}
