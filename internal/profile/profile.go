// Package profile records where this rank's time goes, if TRINE_PROFILE asks.
//
// Every moment belongs to one row and one state, those of the span that began last, so
// the times add up whatever is nested in what. Package gather brings the ranks' records
// together, and package report presents them. Nothing here is collective.
package profile

import (
	"os"
	"sync"
	"time"

	"github.com/trine-hpc/trine/internal/base/callsite"
	"github.com/trine-hpc/trine/layout"
)

// Setting is TRINE_PROFILE.
var Setting = os.Getenv("TRINE_PROFILE")

// On is whether anything is recorded. The hooks test it inline.
var On = Setting != "" && Setting != "0"

// A State is what a rank is doing.
type State int

// The states.
const (
	Computing State = iota
	Moving
	Waiting
)

// Times are nanoseconds, by state.
type Times [3]int64

// Add adds other to t.
func (t *Times) Add(other Times) {
	for state, n := range other {
		t[state] += n
	}
}

// Sum returns the time in all states.
func (t Times) Sum() int64 { return t[Computing] + t[Moving] + t[Waiting] }

// The kinds of row, besides the procedures' models.
const (
	Program = "program"
	Library = "library"
	Task    = "task"
	Others  = "others" // all that come after the limit
)

// A frame is an open span.
type frame struct {
	id       Span
	row      *Row
	site     callsite.Site // of the call that the row stands for
	argument *Argument
	state    State
	body     bool // the user's code is running
	moving   bool // within a move, which counts its own bytes
	counted  bool // it began a call of its row
}

var recorder struct {
	sync.Mutex
	table
	timeline   timeline
	stack      []frame // empty until Start
	spans      Span
	start      int64
	last       int64 // all time up to here is accounted for
	fresh      bool  // a call has begun since then
	overlapped bool
}

var epoch = time.Now()

// Now returns this rank's clock, in nanoseconds.
func Now() int64 { return int64(time.Since(epoch)) }

// Start begins to record, if that is asked for and has not been done.
func Start() {
	r := &recorder
	r.Lock()
	defer r.Unlock()
	if On && r.stack == nil {
		r.stack = []frame{{row: r.row(Key{Name: "(program)", Kind: Program}), body: true}}
		r.stack[0].row.Calls, r.start = 1, Now()
		r.last = r.start
	}
}

// A Span lasts until its End. The zero Span is none.
type Span uint64

// What a span is of.
type subject int

const (
	ofCall subject = iota
	ofBody
	ofArgument
	ofMove
	ofWait
	ofCollective
)

func begin(of subject, name, kind string) Span {
	if !On {
		return 0
	}
	return push(of, name, kind)
}

// Call begins a procedure, task or library operation. What a library operation calls
// is part of that operation, unless it is a task or the user's code makes the call, as in a solver's callback.
func Call(name, kind string) Span { return begin(ofCall, name, kind) }

// Body begins a procedure's own code.
func Body() Span { return begin(ofBody, "", "") }

// Pass begins the passing of an argument, in or out.
func Pass(procedure, name string) Span { return begin(ofArgument, name, procedure) }

// Move begins a move of array elements.
func Move() Span { return begin(ofMove, "", "") }

// Wait begins a wait for other ranks.
func Wait() Span { return begin(ofWait, "", "") }

// Collective begins a collective MPI call, which is a wait if Trine makes it. A body's own
// counts as computing, as it must where the body is Fortran or C.
func Collective() Span { return begin(ofCollective, "", "") }

func push(of subject, name, kind string) Span {
	r := &recorder
	r.Lock()
	defer r.Unlock()
	if r.stack == nil {
		return 0
	}
	top := &r.stack[len(r.stack)-1]
	row, site, argument, state, body := top.row, top.site, top.argument, top.state, top.body
	switch of {
	case ofCall:
		site = callsite.Caller()
		if row.Kind == Library && kind != Task && (site == top.site || site == 0) {
			return 0
		}
		row, argument, state, body = r.rowOf(call{name, kind, site}), nil, Computing, kind == Task
	case ofBody:
		body = true
	case ofArgument:
		argument = row.argument(kind, name)
	case ofMove:
		state = Moving
	case ofCollective:
		if body || state != Computing {
			return 0
		}
		state = Waiting
	case ofWait:
		state = Waiting
	}
	if of == ofCall || state != top.state {
		account()
	}
	if of == ofCall {
		r.fresh = true
		row.enter(r.last)
	}
	r.spans++
	moving := top.moving || of == ofMove
	// Filled in place: copying a frame that was just written stalls the processor.
	r.stack = append(r.stack, frame{})
	f := &r.stack[len(r.stack)-1]
	f.id, f.row, f.site, f.argument = r.spans, row, site, argument
	f.state, f.body, f.moving, f.counted = state, body, moving, of == ofCall
	return f.id
}

// End ends the span.
func (s Span) End() {
	if s != 0 {
		pop(s)
	}
}

func pop(s Span) {
	r := &recorder
	r.Lock()
	defer r.Unlock()
	i := len(r.stack) - 1
	for r.stack[i].id != s {
		i--
		r.overlapped = true
	}
	f, below := &r.stack[i], &r.stack[i-1]
	if f.counted || f.state != below.state || f.row != below.row {
		account()
	}
	if f.counted {
		f.row.leave(r.last)
	}
	if i < len(r.stack)-1 {
		copy(r.stack[i:], r.stack[i+1:])
	}
	r.stack = r.stack[:len(r.stack)-1]
}

// account gives the time since its last call to the innermost span.
func account() {
	r := &recorder
	f, now := &r.stack[len(r.stack)-1], Now()
	f.row.Time[f.state] += now - r.last
	if f.argument != nil && f.state != Computing {
		f.argument.Time[f.state] += now - r.last
	}
	r.timeline.add(r.last, now, f.row.index, f.state, r.fresh)
	r.last, r.fresh = now, false
}

// Passed counts the argument whose span is open. Copied says whether it goes through a
// temporary, and needless whether the declared mapping would have spared that. That is nil for windows.
func Passed(given, declared *layout.Layout, copied, needless bool) {
	r := &recorder
	r.Lock()
	defer r.Unlock()
	if r.stack == nil {
		return
	}
	if a := r.stack[len(r.stack)-1].argument; a != nil {
		a.pass(given, declared, copied, needless)
	}
}
