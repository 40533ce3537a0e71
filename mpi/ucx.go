package mpi

import "github.com/trine-hpc/trine/internal/base/procmaps"

// keepSignalHandlers stops UCX from replacing, as it loads, the handlers by which Go turns a nil
// dereference into a panic. A UCX that is linked in, as with MPICH, loaded before Go set them,
// and would complain of the variable on standard output.
func keepSignalHandlers() {
	if !procmaps.Has(`/libucs\.`) {
		setDefault("UCX_ERROR_SIGNALS", "")
	}
}
