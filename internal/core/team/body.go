package team

// #include <pthread.h>
import "C"

import (
	goruntime "runtime"
	"slices"
	"sync"

	"github.com/trine-hpc/trine/internal/comm/fault"
)

// A body is a LOCAL or SERIAL procedure running on this rank.
type body struct {
	team        *Team
	thread      C.pthread_t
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
	b := body{t, C.pthread_self(), model, name}
	running.bodies = append(running.bodies, b)
	b.publish()
}

// EndBody ends what BeginBody began.
func (t *Team) EndBody() {
	running.Lock()
	defer running.Unlock()
	running.bodies = slices.DeleteFunc(running.bodies, func(b body) bool { return b.team == t })
	var other body
	if len(running.bodies) > 0 {
		other = running.bodies[0]
	}
	other.publish()
	goruntime.UnlockOSThread()
}

// publish makes b the body that a fault report names.
func (b body) publish() {
	fault.SetProcedure(b.name)
	fault.SetThread(uintptr(b.thread))
}

func insideBody(t *Team) (body, bool) {
	running.Lock()
	defer running.Unlock()
	for _, b := range running.bodies {
		if b.team == t || b.thread == C.pthread_self() {
			return b, true
		}
	}
	return body{}, false
}
