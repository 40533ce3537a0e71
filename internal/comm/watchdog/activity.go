package watchdog

// #cgo LDFLAGS: -ldl
// #include "calls.h"
import "C"

import (
	goruntime "runtime"
	"strings"
	"syscall"
	"time"

	"github.com/trine-hpc/trine/internal/base/heartbeat"
	"github.com/trine-hpc/trine/mpi"
)

func init() {
	if strings.HasPrefix(mpi.Version(), "MPICH 5.") {
		C.trine_calls_match_first()
	}
}

// An activity is what a rank has done between two looks. The busier is the greater.
type activity int

// The activities.
const (
	waiting    activity = iota // blocked in one call, or polling and little else
	overlapped                 // computing, and polling for a message that has not come
	working
)

// ignoreThisThread keeps the calling goroutine's MPI calls out of the rank's activity, for the rest of its life.
func ignoreThisThread() {
	goruntime.LockOSThread() // the thread ends with it
	C.trine_calls_ignore_thread()
}

// A reading is the state of the process's communication.
type reading struct {
	transfers uint64 // grows when one starts or ends
	waits     uint64 // likewise
	polls     uint64
	own       heartbeat.Reading // of Trine's waits, some of which are not in MPI
	blocked   bool
	cpu       time.Duration
	at        time.Time
}

func read() reading {
	count := func(which C.int) uint64 { return uint64(C.trine_calls_count(which)) }
	waitsEnded, blocksEnded := count(C.TRINE_WAITS_ENDED), count(C.TRINE_BLOCKS_ENDED)
	waitsBegun, blocksBegun := count(C.TRINE_WAITS_BEGUN), count(C.TRINE_BLOCKS_BEGUN)
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a bad argument
	own := heartbeat.Waits.Read()
	return reading{
		transfers: count(C.TRINE_STARTS) + blocksBegun + blocksEnded,
		waits:     waitsBegun + waitsEnded,
		polls:     count(C.TRINE_POLLS),
		own:       own,
		blocked:   waitsBegun > waitsEnded || blocksBegun > blocksEnded || own.Busy(),
		cpu:       time.Duration(usage.Utime.Nano() + usage.Stime.Nano()),
		at:        time.Now(),
	}
}

// An observer tells this rank's activity from one look to the next. The first look finds it working.
type observer struct {
	last reading

	// These count looks since the last transfer, to tell a loop that polls, however slowly, from a single poll.
	polled       int // looks that found a poll
	pause        int // looks since the last of those
	longestPause int // between two of them
}

const (
	leastPolled = 3
	// A loop that only polls takes at most this much time for a poll, and a tenth of a core besides.
	pollTime = 100 * time.Microsecond
)

// classify returns the activity since the last look.
func (o *observer) classify(now reading) activity {
	last := o.last
	o.last = now
	if now.transfers != last.transfers || now.own != last.own || last.at.IsZero() {
		*o = observer{last: now}
		return working
	}
	if now.blocked && now.waits == last.waits {
		return waiting
	}
	polls := now.polls - last.polls
	o.pause++
	if polls > 0 {
		o.polled++
		if o.polled > 1 {
			o.longestPause = max(o.longestPause, o.pause)
		}
		o.pause = 0
	}
	switch {
	case o.polled < leastPolled || o.pause > 2*o.longestPause:
		return working
	case now.cpu-last.cpu > time.Duration(polls)*pollTime+now.at.Sub(last.at)/10:
		return overlapped
	}
	return waiting
}
