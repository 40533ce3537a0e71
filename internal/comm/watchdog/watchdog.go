// Package watchdog ends a job in which an operation has outlasted TRINE_TIMEOUT, and says
// where every rank is. It also tells a rank that works from one that waits.
//
// One goroutine in each process does the watching. It has a thread and communicators of
// its own, so it works while the rank is stuck in any call.
package watchdog

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/trine-hpc/trine/internal/base/heartbeat"
	"github.com/trine-hpc/trine/mpi"
)

const tick = 50 * time.Millisecond

// Timeout returns the setting, or 0 if nothing is watched.
func Timeout() (time.Duration, error) {
	text := os.Getenv("TRINE_TIMEOUT")
	limit, err := time.ParseDuration(text)
	if text != "" && (err != nil || limit < 0) {
		return 0, fmt.Errorf("TRINE_TIMEOUT is %q; it must be a time such as 30s or 10m", text)
	}
	return limit, nil
}

// A patient is a pulse, and how long it has stayed in one operation. That is counted in
// ticks, so that a job which the scheduler suspends is not blamed for the pause.
type patient struct {
	pulse *heartbeat.Pulse
	last  heartbeat.Reading
	ticks int
}

func (p *patient) examine() (stuck time.Duration) {
	now := p.pulse.Read()
	if p.ticks++; now != p.last || !now.Busy() {
		p.ticks = 0
	}
	p.last = now
	return time.Duration(p.ticks) * tick
}

var ward struct {
	sync.Mutex
	patients []*patient
	circles  []*mpi.Comm // the last is the one that this rank reports to
	running  bool
}

// Add watches a pulse until remove is called. Not collective.
func Add(p *heartbeat.Pulse) (remove func()) {
	limit, _ := Timeout() // checked when a team is made
	if limit == 0 {
		return func() {}
	}
	added := &patient{pulse: p}
	ward.Lock()
	defer ward.Unlock()
	if ward.patients = append(ward.patients, added); !ward.running {
		ward.running = true
		go patrol(limit)
	}
	return func() {
		ward.Lock()
		defer ward.Unlock()
		ward.patients = slices.DeleteFunc(ward.patients, func(p *patient) bool { return p == added })
	}
}

// Join has the ranks of c report together until leave is called, if all are watched and
// their MPI allows a second thread. Otherwise each reports by itself. Collective.
func Join(c *mpi.Comm) (leave func(), err error) {
	limit, _ := Timeout()
	able := []bool{limit > 0 && heartbeat.Threaded.Load()}
	if err := mpi.Allreduce(c, able, mpi.And); err != nil || !able[0] {
		return func() {}, err
	}
	circle, err := c.Dup()
	if err != nil {
		return func() {}, err
	}
	ward.Lock()
	defer ward.Unlock()
	ward.circles = append(ward.circles, circle)
	return func() {
		ward.Lock()
		defer ward.Unlock()
		ward.circles = slices.DeleteFunc(ward.circles, func(c *mpi.Comm) bool { return c == circle })
		_ = circle.Free() // the team's own errors say more
	}, nil
}

func patrol(limit time.Duration) {
	StandAside()
	calls := patient{pulse: &heartbeat.Waits}
	for round(limit, &calls) {
		time.Sleep(tick)
	}
}

// round reports whether there is still anything to watch.
func round(limit time.Duration, calls *patient) bool {
	ward.Lock()
	defer ward.Unlock()
	if ward.running = len(ward.patients) > 0; !ward.running {
		return false
	}
	stuck := calls.examine()
	for _, p := range ward.patients {
		stuck = max(stuck, p.examine())
	}
	for _, c := range ward.circles {
		attend(c, limit, stuck)
	}
	if stuck >= limit {
		var circle *mpi.Comm
		if len(ward.circles) > 0 {
			circle = ward.circles[len(ward.circles)-1]
		}
		raise(circle, limit, stuck)
	}
	return true
}
