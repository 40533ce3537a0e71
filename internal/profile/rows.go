package profile

import (
	"github.com/trine-hpc/trine/internal/base/callsite"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/layout"
)

// These bound the record, since a program can generate any number of names.
const (
	MaxRows      = 4000
	MaxArguments = 64 // of a row
)

// A Key tells one row from another. Source is the line of the user's program that made the calls, if any did.
type Key struct{ Name, Kind, Source string }

// Overflow is the row of all that come after MaxRows.
var Overflow = Key{Name: "(others)", Kind: Others}

// A Cost is time, and the bytes that moved meanwhile.
type Cost struct {
	Time    Times
	Between int // of elements from other ranks
	Within  int // of elements from this rank's own memory
	Other   int // of votes, collectives and other messages
}

// Add adds other to c.
func (c *Cost) Add(other Cost) {
	c.Time.Add(other.Time)
	c.Between += other.Between
	c.Within += other.Within
	c.Other += other.Other
}

// A Row is the totals of a procedure, task or operation, without the rows that it calls.
type Row struct {
	Key
	Cost
	Calls     int
	Inclusive int64 // nanoseconds, with the rows that it calls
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
	Given, Declared string
}

func (r *Row) enter(now int64) {
	r.Calls++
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
		if a.Given, a.Declared = human.Abridge(given.Mapping().String()), "extrinsic.FitWindows leaves it,"; declared != nil {
			a.Declared = human.Abridge(declared.Mapping().String())
		}
	}
}

// A table holds the rows.
type table struct {
	rows   []*Row
	byKey  map[Key]*Row
	byCall map[call]*Row // spares wording the source at every call
}

// A call is a key whose source is still an address. One line may have several.
type call struct {
	name, kind string
	site       callsite.Site
}

func (l *table) rowOf(c call) *Row {
	r := l.byCall[c]
	if r == nil {
		if r = l.row(Key{c.name, c.kind, c.site.Source()}); r.Key != Overflow {
			l.byCall[c] = r
		}
	}
	return r
}

func (l *table) row(key Key) *Row {
	if r := l.byKey[key]; r != nil {
		return r
	}
	if len(l.rows) >= MaxRows && key != Overflow {
		return l.row(Overflow)
	}
	if l.byKey == nil {
		l.byKey, l.byCall = map[Key]*Row{}, map[call]*Row{}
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
