package launch

import (
	"os"
	"strconv"
)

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
