// Package watchdog ends a job that hangs. It knows two kinds of hang:
//
//   - a rank has failed, and for TRINE_GRACE all others have only waited (group.go);
//   - an operation has outlasted TRINE_TIMEOUT (timeout.go).
//
// The first is found by rounds among all ranks (round.go), which are cheap enough to run always.
// They also show when all ranks have long been waiting with no failure, which is only reported.
// The second cannot use those, since its report must not wait for a rank that is stopped or cut off.
//
// One goroutine in each process does the watching. It has a thread and communicators of its
// own, and never blocks in MPI, so it works while the rank is stuck in any call. It counts time by its own
// sleeps, so that a job which the scheduler suspends is not blamed for the pause.
package watchdog

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/trine-hpc/trine/internal/base/heartbeat"
)

// tick is the longest sleep while a timeout is set or messages are under way.
const tick = 50 * time.Millisecond

// CheckSettings returns what is wrong with TRINE_GRACE or TRINE_TIMEOUT, if anything.
func CheckSettings() error {
	_, badGrace := setting("TRINE_GRACE", time.Nanosecond)
	_, badTimeout := setting("TRINE_TIMEOUT", 0)
	return cmp.Or(badGrace, badTimeout)
}

// Grace returns how long all ranks may do nothing but wait, after one has failed.
func Grace() time.Duration {
	grace, _ := setting("TRINE_GRACE", time.Nanosecond) // see CheckSettings
	return cmp.Or(grace, 5*time.Second)
}

// timeout returns how long an operation may take, or 0 for no limit.
func timeout() time.Duration {
	limit, _ := setting("TRINE_TIMEOUT", 0) // see CheckSettings
	return limit
}

// setting returns the time in an environment variable, or 0 if that is unset or wrong.
func setting(name string, least time.Duration) (time.Duration, error) {
	text := os.Getenv(name)
	value, err := time.ParseDuration(text)
	if text != "" && (err != nil || value < least) {
		return 0, fmt.Errorf("%s is %q; it must be a time such as 30s or 10m", name, text)
	}
	return value, nil
}

// watched is what the goroutine watches. Its lock also guards the groups' fields.
var watched struct {
	sync.Mutex
	timers  []*timer
	groups  []*Group // the latest last
	running bool
}

// changed cuts the goroutine's sleep short.
var changed = make(chan struct{}, 1)

// wake has the goroutine look at watched again, which the caller has locked.
func wake() {
	if !watched.running {
		watched.running = true
		go run()
		return
	}
	select {
	case changed <- struct{}{}:
	default:
	}
}

// run ends when nothing is left to watch.
func run() {
	ignoreThisThread()
	mpiCalls := &timer{pulse: &heartbeat.Waits}
	for slept := time.Duration(0); ; {
		pause, more := inspect(slept, mpiCalls)
		if !more {
			return
		}
		slept = sleep(pause)
	}
}

// inspect does what is due after a sleep, and returns the length of the next.
func inspect(slept time.Duration, mpiCalls *timer) (pause time.Duration, more bool) {
	watched.Lock()
	defer watched.Unlock()
	pause = math.MaxInt64
	if len(watched.timers) > 0 {
		checkTimeout(slept, mpiCalls)
		pause = tick
	}
	for _, g := range slices.Clone(watched.groups) { // advance may remove g
		pause = min(pause, g.advance(slept))
	}
	watched.running = len(watched.timers) > 0 || len(watched.groups) > 0
	return pause, watched.running
}

// sleep returns the time that has passed, but no more than was asked for.
func sleep(pause time.Duration) time.Duration {
	if pause <= 0 {
		return 0
	}
	start := time.Now()
	select {
	case <-changed:
	case <-time.After(pause):
	}
	return min(time.Since(start), pause)
}

// without returns a list less one item.
func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}
