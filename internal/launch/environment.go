package launch

import (
	"io/fs"
	"os"
	"strconv"
	"syscall"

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

// A Starter is a kind of launcher.
type Starter int

// The launchers.
const (
	OpenMPI Starter = iota + 1
	Hydra
	Slurm
)

// A Start is what a launcher says of this process. It is zero if there is none.
type Start struct {
	By          Starter
	Rank, Ranks int
}

// Started returns how this process was started. It needs no MPI.
func Started() Start {
	// An mpirun may start its daemons by srun, so it comes first. Slurm's PMI-2 sets Hydra's rank and size too, but not its mark.
	for _, l := range []struct {
		by               Starter
		rank, size, mark string
	}{
		{OpenMPI, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_SIZE"},
		{Hydra, "PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS"},
		{Slurm, "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_NUM_TASKS"},
		{Hydra, "PMI_RANK", "PMI_SIZE", "PMI_SIZE"},
	} {
		rank, noRank := strconv.Atoi(os.Getenv(l.rank))
		size, noSize := strconv.Atoi(os.Getenv(l.size))
		if l.by == Slurm && os.Getenv("SLURM_PTY_PORT") != "" {
			return Start{} // the shell of srun --pty, whose user starts programs one at a time
		}
		if noRank == nil && noSize == nil && os.Getenv(l.mark) != "" {
			return Start{l.by, rank, size}
		}
	}
	return Start{}
}

// Warnings are the signals by which a scheduler says that a job's time is about to end.
var Warnings = []os.Signal{syscall.SIGUSR1, syscall.SIGUSR2}
