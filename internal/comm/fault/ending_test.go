package fault_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/launch/relaunch"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

func TestACFileLeftOpenIsWritten(t *testing.T) {
	t.Parallel()
	require.NoError(t, kernels.Load())
	relaunch.Job(t, 1, func() {
		runtime.Main(func(*runtime.Team) error {
			return routine("c_logs").Call(fortranbridge.String(relaunch.Dir() + "/log"))
		})
	}, func(o relaunch.Outcome) {
		assert.Equal(t, "kept", string(runtime.Must(os.ReadFile(o.Dir+"/log"))))
	})
}

func TestAnExitWithStatusZeroIsNoSuccess(t *testing.T) {
	t.Run("Go", func(t *testing.T) {
		fails(t, ranks, ending{71, `rank 1: quit called os.Exit\(0\) at ending_test.go:\d+ instead of returning`}, func(team *runtime.Team) error {
			return inGo(func(*mpi.Comm) error { os.Exit(0); return nil })(team, "quit", 1)
		})
	})
	t.Run("C", func(t *testing.T) {
		fails(t, ranks, ending{71, `rank 1: c_vanish ended the process with status 0 .* at ` + lineOf("c_vanish")}, func(team *runtime.Team) error {
			return native(team, "c_vanish", 1)
		})
	})
}

func TestMPICanEndWithATeamLeftOpen(t *testing.T) {
	t.Parallel()
	relaunch.Job(t, 2, func() {
		require.NoError(t, mpi.Init())
		runtime.Must(runtime.Join(mpi.World()))
		time.Sleep(50 * time.Millisecond)
		require.NoError(t, mpi.Finalize())
		time.Sleep(50 * time.Millisecond)
		os.Exit(0)
	}, func(o relaunch.Outcome) {
		assert.Zero(t, o.Status)
		assert.Empty(t, o.Stderr)
	}, shortGrace)
}

func TestANilDereferenceCanBeRecoveredOverUCX(t *testing.T) {
	t.Parallel()
	relaunch.Job(t, 2, func() {
		runtime.Main(func(team *runtime.Team) error {
			defer func() { team.Printf("recovered: %v\n", recover()) }()
			return *nowhere
		})
	}, func(o relaunch.Outcome) {
		assert.Contains(t, o.Stdout, "recovered: runtime error: invalid memory address", o.Stderr)
	}, "OMPI_MCA_pml=^cm") // which loads UCX, if it is installed
}
