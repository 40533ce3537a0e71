//go:build !mpich

package flavor

// The MPI of this build.
const (
	Name     = "Open MPI"
	Tag      = "openmpi"
	Packages = "libopenmpi-dev openmpi-bin gfortran"
	MPICH    = false
)
