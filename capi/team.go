package main

// #include <stdlib.h>
// #include "private.h"
import "C"

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A hostTeam is a team of the host program's ranks.
type hostTeam struct {
	team   *team.Team
	origin int // of axes and indices
	busy   sync.Mutex
}

func (m *hostTeam) public() *runtime.Team { return (*runtime.Team)(m.team) }
func (m *hostTeam) rank() int             { return m.team.Comm().Rank() }
func (m *hostTeam) size() int             { return m.team.Comm().Size() }

func (m *hostTeam) enter() (leave func()) {
	needMPI()
	if !m.busy.TryLock() {
		refuse(badSystem, "the team is in use by another thread")
	}
	return m.busy.Unlock
}

// shareError stops all ranks if any has an error. Collective.
func (m *hostTeam) shareError(name string, err error) {
	checkOperation(collective.Begin(name, m.team).Refuse(err).Run(nil))
}

// axis converts the caller's number for one of so many axes.
func (m *hostTeam) axis(number, axes int) int {
	if number < m.origin || number-m.origin >= axes {
		refuse(badArgument, "there is no axis %d; the array has %d, counted from %d", number, axes, m.origin)
	}
	return number - m.origin
}

func needMPI() {
	if C.capi_mpi_running() == 0 {
		refuse(badSystem, "MPI is not running; call this between MPI_Init and MPI_Finalize")
	}
}

var mpiChecked atomic.Bool

// hostComm returns a communicator of the host program, whose MPI is never ours to start.
func hostComm(handle C.int) *mpi.Comm {
	needMPI()
	if !mpiChecked.Load() {
		if C.capi_mpi_matches() == 0 {
			refuse(badSystem, "this libtrine is built for %s, but the program runs another MPI", mpibuild.Name)
		}
		collective.Check(mpi.Init())
		mpiChecked.Store(true)
	}
	return collective.Must(mpi.FromFortran(int32(handle)))
}

// join is runtime.Join without its limit on BLAS threads, which are the host program's.
func join(c *mpi.Comm) *hostTeam {
	return &hostTeam{team: collective.Must(team.New(collective.Must(c.Dup())))}
}

//export trine_private_team_create
func trine_private_team_create(comm, origin C.int, out *C.trine_team) C.int {
	const name = "trine_team_create"
	return runExported(name, func() {
		c := hostComm(comm)
		abortOnPanic(name, func() {
			m := join(c)
			m.origin = int(origin)
			mistake := cmp.Or(collective.Attempt(func() { needPointer(out, "the result") }), team.CheckSettings())
			if err := collective.Attempt(func() { m.shareError(name, mistake) }); err != nil {
				collective.Check(cmp.Or(err, m.public().Close()))
			}
			*out = teams.add(m)
		})
	})
}

//export trine_team_free
func trine_team_free(handle *C.trine_team) C.int {
	const name = "trine_team_free"
	return runExported(name, func() {
		if needPointer(handle, "the handle"); *handle == 0 {
			return
		}
		m := teams.find(*handle, "the team")
		defer m.enter()()
		teams.remove(handle)
		abortOnPanic(name, func() { checkOperation(m.public().Close()) })
	})
}
