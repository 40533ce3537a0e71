package mpi

/*
#cgo !sitempi,!mpich pkg-config: ompi-c
#cgo !sitempi,mpich pkg-config: mpich
#cgo mpich CFLAGS: -DTRINE_MPICH
#include <mpi.h>

#if defined TRINE_MPICH && defined OPEN_MPI
#error "the build has the tag mpich, but this mpi.h is Open MPI's; drop the tag, or use MPICH's mpicc"
#elif !defined TRINE_MPICH && !defined OPEN_MPI
#error "this mpi.h is not Open MPI's; for MPICH and the MPIs derived from it, add the build tag mpich"
#endif
*/
import "C"

import "github.com/trine-hpc/trine/internal/base/mpibuild"

func init() { mpibuild.Version = Version() }
