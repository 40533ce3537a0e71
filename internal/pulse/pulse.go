// Package pulse lets a watchdog see from outside whether an operation is still the
// one that it saw before.
package pulse

import (
	"os"
	"sync/atomic"
)

// on spares programs that nobody watches the atomic operations.
var on = os.Getenv("TRINE_TIMEOUT") != ""

// A Pulse counts the starts and ends of some kind of operation.
type Pulse struct{ starts, ends atomic.Uint64 }

// MPI is the pulse of all calls through package mpi.
var MPI Pulse

// Threaded is whether MPI allows a watchdog's calls beside the program's.
var Threaded atomic.Bool

// Start notes that an operation starts.
func (p *Pulse) Start() {
	if on {
		p.starts.Add(1)
	}
}

// End notes that one ends.
func (p *Pulse) End() {
	if on {
		p.ends.Add(1)
	}
}

// A Reading is the state of a pulse. It changes whenever an operation starts or ends.
type Reading struct{ starts, ends uint64 }

// Read returns the present state.
func (p *Pulse) Read() Reading {
	ends := p.ends.Load()
	return Reading{p.starts.Load(), ends}
}

// Busy reports whether an operation was under way.
func (r Reading) Busy() bool { return r.starts > r.ends }
