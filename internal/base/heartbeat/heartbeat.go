// Package heartbeat lets a watchdog see from outside whether an operation is still the
// one that it saw before.
package heartbeat

import "sync/atomic"

// A Pulse counts the starts and ends of some kind of operation.
type Pulse struct{ starts, ends atomic.Uint64 }

// Waits is the pulse of all waiting for other ranks, except in native code.
var Waits Pulse

// Threaded is whether MPI allows a watchdog's calls beside the program's.
var Threaded atomic.Bool

// BeforeFinalize stops the goroutines that make such calls, and saves native output. It is set as the program starts.
var BeforeFinalize = func() {}

// Start notes that an operation starts.
func (p *Pulse) Start() { p.starts.Add(1) }

// End notes that one ends.
func (p *Pulse) End() { p.ends.Add(1) }

// A Reading is the state of a pulse. It changes whenever an operation starts or ends.
type Reading struct{ starts, ends uint64 }

// Read returns the present state.
func (p *Pulse) Read() Reading {
	ends := p.ends.Load()
	return Reading{p.starts.Load(), ends}
}

// Busy reports whether an operation was under way.
func (r Reading) Busy() bool { return r.starts > r.ends }

// The watchdog's report of a timeout has this phrase, and the job ends with this status, as under timeout(1).
const (
	TimeoutPhrase = "has outlasted TRINE_TIMEOUT="
	TimeoutStatus = 124
)
