package profile

import (
	"github.com/trine-hpc/trine/internal/base/callsite"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/layout"
)

// A program may make up names without end.
const (
	MaxRows      = 1000
	MaxArguments = 64 // of a row
)

// A Key tells one row from another.
type Key struct{ Name, Kind string }

// Overflow is the row of all that come after MaxRows.
var Overflow = Key{"(others)", Others}

// A Cost is time, and the bytes that arrived meanwhile.
type Cost struct {
	Time    Times
	Between int // from other ranks
	Within  int // from this rank's own memory
}

// Add adds other to c.
func (c *Cost) Add(other Cost) {
	c.Time.Add(other.Time)
	c.Between, c.Within = c.Between+other.Between, c.Within+other.Within
}

// A Row is the totals of a procedure, task or operation, without the rows that it calls.
type Row struct {
	Key
	Cost
	Calls     int
	Inclusive int64  // nanoseconds, with the rows that it calls
	Source    string // of its first call
	Arguments []*Argument

	index, depth int
	entered      int64
}

// An Argument is the part of a row's cost that went to passing one array.
type Argument struct {
	Procedure, Name string
	Cost
	Calls, Moves int
	Needless     int // moves that the declared mapping would have spared
	// These are of the first needless move.
	Given, Declared, Source string
}

func (r *Row) enter(now int64) {
	if r.Calls++; r.Calls == 1 {
		r.Source = callsite.Here().Source()
	}
	if r.depth++; r.depth == 1 {
		r.entered = now
	}
}

func (r *Row) leave(now int64) {
	if r.depth--; r.depth == 0 {
		r.Inclusive += now - r.entered
	}
}

func (a *Argument) pass(given, declared *layout.Layout, copied, needless bool) {
	a.Calls++
	if copied {
		a.Moves++
	}
	if !needless {
		return
	}
	if a.Needless++; a.Needless == 1 {
		a.Given, a.Declared = human.Abridge(given.Mapping().String()), human.Abridge(declared.Mapping().String())
		a.Source = callsite.Here().Source()
	}
}

// A ledger holds the rows.
type ledger struct {
	rows  []*Row
	byKey map[Key]*Row
}

func (l *ledger) row(key Key) *Row {
	if r := l.byKey[key]; r != nil {
		return r
	}
	if len(l.rows) >= MaxRows && key != Overflow {
		return l.row(Overflow)
	}
	if l.byKey == nil {
		l.byKey = map[Key]*Row{}
	}
	r := &Row{Key: key, index: len(l.rows)}
	l.rows, l.byKey[key] = append(l.rows, r), r
	return r
}

// argument returns nil beyond the limits.
func (r *Row) argument(procedure, name string) *Argument {
	for _, a := range r.Arguments {
		if a.Name == name && a.Procedure == procedure {
			return a
		}
	}
	if len(r.Arguments) == MaxArguments || r.Key == Overflow {
		return nil
	}
	a := &Argument{Procedure: procedure, Name: name}
	r.Arguments = append(r.Arguments, a)
	return a
}
