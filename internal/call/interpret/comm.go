package interpret

/*
#cgo !mpich pkg-config: ompi-c
#cgo mpich pkg-config: mpich
#include <mpi.h>
#include <stdint.h>

static uintptr_t trine_c_comm(int32_t handle) { return (uintptr_t)MPI_Comm_f2c(handle); }
*/
import "C"

// cComm returns the MPI_Comm for a Fortran handle. Whether that is an int or a
// pointer, it travels in one word.
func cComm(handle int32) uintptr { return uintptr(C.trine_c_comm(C.int32_t(handle))) }
