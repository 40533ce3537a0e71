//go:build !mpich

package mpibuild

// The MPI of this build.
const (
	Name     = "Open MPI"
	Tag      = "openmpi"
	Packages = "libopenmpi-dev openmpi-bin gfortran"
	MPICH    = false
	// SlurmProtocol is the usual value of srun's --mpi.
	SlurmProtocol = "pmix"
)
