package mpi

/*
#include "shim.h"

static int misadds(void) {
#ifdef MPICH_NUMVERSION
	return MPICH_NUMVERSION < 40200000;
#else
	return 0;
#endif
}
*/
import "C"

import (
	"fmt"
	"os"
	"strconv"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/base/procmaps"
)

// Older MPICHs get an MPI_Reduce of over 2 KiB wrong, without a sign, if its root is alone on a host
// and other ranks share one. ScaLAPACK's solves do that. This setting turns the faulty algorithm off.
const reduceSetting = "MPIR_CVAR_REDUCE_DEVICE_COLLECTIVE"

// avoidWrongSums comes before MPI starts, which is when MPICH reads the setting.
func avoidWrongSums(started bool) {
	if C.misadds() == 0 {
		return
	}
	if !started {
		setDefault(reduceSetting, "0")
	}
	if os.Getenv(reduceSetting) != "0" {
		mpibuild.UnsafeBetweenHosts = fmt.Errorf("%s gives wrong sums between hosts; start the job with %s=0", Version(), reduceSetting)
	}
}

// avoidLastHang comes just before MPI ends.
func avoidLastHang() {
	if mpibuild.MPICH && mpibuild.WorldSize > 1 && os.Getenv("MPI_LOCALNRANKS") != strconv.Itoa(mpibuild.WorldSize) {
		C.trine_leave_together()
	}
}

// keepSignalHandlers stops UCX from replacing, as it loads, the handlers by which Go turns a nil
// dereference into a panic. A UCX that is linked in, as with MPICH, loaded before Go set them,
// and would complain of the variable on standard output.
func keepSignalHandlers() {
	if !procmaps.Has(`/libucs\.`) {
		setDefault("UCX_ERROR_SIGNALS", "")
	}
}
