package watchdog

// #cgo LDFLAGS: -ldl
// #include "calls.h"
import "C"

import (
	goruntime "runtime"
	"syscall"
	"time"

	"github.com/trine-hpc/trine/internal/base/heartbeat"
)

// An Activity is what a rank has done between two looks. The busier is the greater.
type Activity int

// The activities.
const (
	Waiting    Activity = iota // blocked in one call, or polling and little else
	Overlapped                 // computing, and polling for a message that has not come
	Working
)

// StandAside keeps the calling goroutine's MPI calls out of the rank's activity, for the rest of its life.
func StandAside() {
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

// An Observer tells this rank's activity from one look to the next. The first look finds it working.
type Observer struct {
	last reading

	// These count looks since the last transfer, to tell a loop that polls, however slowly, from a single poll.
	polled, pause, longestPause int
}

// Look returns the activity since the last look.
func (o *Observer) Look() Activity { return o.judge(read()) }

const (
	leastPolled = 3
	// A loop that only polls takes at most this much time for a poll, and a tenth of a core besides.
	pollTime = 100 * time.Microsecond
)

func (o *Observer) judge(now reading) Activity {
	last := o.last
	o.last = now
	if now.transfers != last.transfers || now.own != last.own || last.at.IsZero() {
		*o = Observer{last: now}
		return Working
	}
	if now.blocked && now.waits == last.waits {
		return Waiting
	}
	polls := now.polls - last.polls
	if o.pause++; polls > 0 {
		if o.polled++; o.polled > 1 {
			o.longestPause = max(o.longestPause, o.pause)
		}
		o.pause = 0
	}
	switch {
	case o.polled < leastPolled || o.pause > 2*o.longestPause:
		return Working
	case now.cpu-last.cpu > time.Duration(polls)*pollTime+now.at.Sub(last.at)/10:
		return Overlapped
	}
	return Waiting
}
