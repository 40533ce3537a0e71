//go:build mpich

package mpibuild

// The MPI of this build.
const (
	Name     = "MPICH"
	Tag      = "mpich"
	Packages = "libmpich-dev mpich gfortran"
	MPICH    = true
	// SlurmProtocol is the usual value of srun's --mpi.
	SlurmProtocol = "pmi2"
)
