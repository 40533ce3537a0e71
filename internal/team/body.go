package team

import (
	goruntime "runtime"
	"slices"
	"sync"
	"syscall"

	"github.com/trine-hpc/trine/internal/fault"
)

// A body is a LOCAL or SERIAL procedure running on this rank.
type body struct {
	team        *Team
	thread      int
	model, name string
}

var running struct {
	sync.Mutex
	bodies []body
}

// BeginBody marks the start of a LOCAL or SERIAL procedure, and EndBody its end.
// The goroutine keeps its thread meanwhile, which is how an operation on any
// other team can tell that it comes from the procedure.
func (t *Team) BeginBody(model, name string) {
	goruntime.LockOSThread()
	running.Lock()
	defer running.Unlock()
	running.bodies = append(running.bodies, body{t, syscall.Gettid(), model, name})
	fault.SetProcedure(name)
}

// EndBody ends what BeginBody began.
func (t *Team) EndBody() {
	running.Lock()
	defer running.Unlock()
	running.bodies = slices.DeleteFunc(running.bodies, func(b body) bool { return b.team == t })
	other := ""
	if len(running.bodies) > 0 {
		other = running.bodies[0].name
	}
	fault.SetProcedure(other)
	goruntime.UnlockOSThread()
}

func insideBody(t *Team) (body, bool) {
	running.Lock()
	defer running.Unlock()
	for _, b := range running.bodies {
		if b.team == t || b.thread == syscall.Gettid() {
			return b, true
		}
	}
	return body{}, false
}
