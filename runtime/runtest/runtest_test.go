package runtest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestRanksAreProcessesThatShareADirectory(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		pids, _, err := mpi.Allgatherv(team.Comm(), []int{os.Getpid()})
		require.NoError(t, err)
		for rank, pid := range pids {
			assert.Equal(t, rank == team.Rank(), pid == os.Getpid())
		}
		_, err = os.MkdirTemp(runtest.Dir(), "rank")
		require.NoError(t, team.Agree(err))
		assert.Len(t, runtime.Must(filepath.Glob(runtest.Dir()+"/rank*")), team.Size())
	})
}

// TestSubject is the test that TestTheVerdictReachesGoTest watches.
func TestSubject(t *testing.T) {
	behaviour := os.Getenv("RUNTEST_BEHAVIOUR")
	if behaviour == "" {
		t.Skip("run by TestTheVerdictReachesGoTest")
	}
	runtest.Run(t, []int{3}, func(t *testing.T, team *runtime.Team) {
		switch {
		case behaviour == "skip":
			t.Skip("not today")
		case team.Rank() != 1 && behaviour == "stuck":
			_ = team.Comm().Barrier() // never returns
		case team.Rank() != 1:
			require.NoError(t, team.Agree(nil))
		case behaviour == "panic":
			panic("the odd one out")
		case behaviour == "must":
			runtime.Must(os.Open("the odd one out"))
		default:
			t.Fatal("the odd one out")
		}
	})
}

func TestTheVerdictReachesGoTest(t *testing.T) {
	for _, behaviour := range []string{"fatal", "must", "panic", "stuck", "skip"} {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestSubject$", "-test.v", "-test.timeout=2m")
		cmd.Env = append(os.Environ(), "RUNTEST_BEHAVIOUR="+behaviour, "TRINE_GRACE=1s")
		output, err := cmd.CombinedOutput()
		if behaviour == "skip" {
			assert.NoError(t, err)
			assert.Contains(t, string(output), "--- SKIP: TestSubject/ranks=3")
			continue
		}
		assert.Error(t, err, behaviour)
		assert.Contains(t, string(output), "--- FAIL: TestSubject/ranks=3", behaviour)
		assert.Contains(t, string(output), "the odd one out", behaviour)
	}
}
