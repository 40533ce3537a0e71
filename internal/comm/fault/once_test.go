package fault_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A launcher would end the second rank at a moment of its own choosing, so the test stands in for it.
func TestARankThatFailsAfterTheReporterHasGoneIsSilent(t *testing.T) {
	const role = "TRINE_TEST_ROLE"
	if os.Getenv(role) != "" {
		require.NoError(t, mpi.Init())
		fault.Watch(uint64(os.Getppid()))
		fmt.Println("watching")
		runtime.Must(io.ReadAll(os.Stdin))
		fault.End(3, "broken")
	}
	t.Parallel()
	start := func() (fail func() string) {
		var stderr bytes.Buffer
		rank := exec.CommandContext(t.Context(), runtime.Must(os.Executable()), "-test.run=^"+t.Name()+"$")
		rank.Env, rank.Stderr = append(os.Environ(), role+"=rank", "OMPI_MCA_orte_tmpdir_base="+t.TempDir()), &stderr
		stdin, stdout := runtime.Must(rank.StdinPipe()), runtime.Must(rank.StdoutPipe())
		require.NoError(t, rank.Start())
		for lines := bufio.NewReader(stdout); runtime.Must(lines.ReadString('\n')) != "watching\n"; {
			t.Log("MPI has printed something")
		}
		return func() string {
			require.NoError(t, stdin.Close())
			assert.EqualError(t, rank.Wait(), "exit status 3")
			return stderr.String()
		}
	}
	first, second := start(), start()
	assert.Contains(t, first(), "trine: broken")
	assert.NotContains(t, second(), "trine: ")
}
