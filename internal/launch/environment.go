package launch

import (
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/term"
)

// terminalVariable tells ranks that the pipe which is their standard error ends
// at a terminal.
const terminalVariable = "TRINE_TERMINAL"

// OnTerminal reports whether this process's standard error reaches a terminal,
// directly or through the launcher of [Job.Run].
func OnTerminal() bool {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		return true
	}
	if os.Getenv(terminalVariable) != "1" {
		return false
	}
	// A wrapper script may have sent it to a file since.
	info, err := os.Stderr.Stat()
	return err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0
}

// Inside reports whether a launcher started this process as one of several
// ranks, and as which. It needs no MPI.
func Inside() (rank int, several bool) {
	for _, names := range [][2]string{
		{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
		{"PMI_RANK", "PMI_SIZE"},
		{"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
	} {
		rank, noRank := strconv.Atoi(os.Getenv(names[0]))
		size, noSize := strconv.Atoi(os.Getenv(names[1]))
		if noRank == nil && noSize == nil {
			return rank, size > 1
		}
	}
	return 0, false
}
