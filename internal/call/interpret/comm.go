package interpret

/*
#cgo !sitempi,!mpich pkg-config: ompi-c
#cgo !sitempi,mpich pkg-config: mpich
#include <mpi.h>
#include <stdint.h>

static uintptr_t trine_c_comm(int32_t handle) { return (uintptr_t)MPI_Comm_f2c(handle); }
*/
import "C"

import "github.com/trine-hpc/trine/internal/hpf"

// supplyComm passes the team's communicator, or that of a row or column of an array's grid. Collective.
func (a *Activation) supplyComm(d *hpf.Arg) error {
	comm := a.Comm()
	if q := d.Supply.(*hpf.Inquiry); q.Array != nil {
		l, err := a.mapped(q.Array)
		if err == nil {
			comm, err = a.Team().CommAlong(comm, l, q.Axis)
		}
		if err != nil {
			return err
		}
	}
	if a.decl.Language == hpf.C && !a.decl.Positional {
		a.values[d.Index].Constant[0] = uint64(cComm(comm.Fortran()))
		return nil
	}
	return a.scalars[d.Index].supply(hpf.Value{Type: hpf.Int32, Int: int(comm.Fortran())}, &a.values[d.Index])
}

// cComm returns the MPI_Comm for a Fortran handle. Whether that is an int or a
// pointer, it travels in one word.
func cComm(handle int32) uintptr { return uintptr(C.trine_c_comm(C.int32_t(handle))) }
