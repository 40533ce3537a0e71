package fsource

import "slices"

// A Usage is what a procedure does with one variable, itself or through what it calls.
type Usage struct {
	Read    bool // perhaps before it is set
	Written bool
	Escapes bool // to a procedure that may do anything with it
	Set     bool // wholly, on every path, before any read
	Comm    bool // MPI takes it as a communicator
	Fetched bool // it is read at all

	// Exposed is set if some path reads it without having written it.
	Exposed bool
	// Values are the integer constants that are assigned to it.
	Values []int
	// Reach holds, for each axis of an array, how far its subscripts go.
	Reach []Reach

	writer string // the first procedure that writes it
	// firstAccess is what the first statement to mention it does.
	firstAccess access
	overwritten bool // it is, or may be, given a value that does not come from itself
	defines     bool // it is written on every path
	// Static data may be set up on first use, by a procedure that tests whether it has been.
	setUpBy string
	stored  bool      // other than in that way
	guards  []*Symbol // the static data that was tested before it was written

	depends   dependence // on the value from before the call
	priming   priming
	inAnyMode bool // it is written whatever the mode that the arguments choose
	allocates bool
	scattered bool      // a subscript is more than a variable, or a procedure may have any
	toggles   bool      // it is tested, and given several values
	timed     bool      // it holds a clock's reading
	keptIn    []*Symbol // the arguments that are given its address
	kept      bool      // its address is put in static data or in the result

	// An array that is being set by a nest of loops may be read only where it was set.
	setIn *construct
	setAt *Node
}

type access int

const (
	untouched access = iota
	surelyReads
	maybeReads // the statement may be passed over until another has written the variable
	writes
)

// readsFirst reports whether the procedure uses a value that it has not written.
func (u *Usage) readsFirst() bool {
	return u.firstAccess == surelyReads || u.firstAccess == maybeReads && !u.overwritten
}

// A Reach is the highest subscript on an axis, as an integer argument plus a constant.
type Reach struct {
	Bound  *Symbol
	Offset int
	Unsure bool // some subscripts have another form
}

func (u *Usage) reach(axis int, r Reach) {
	for len(u.Reach) <= axis {
		u.Reach = append(u.Reach, Reach{})
	}
	old := &u.Reach[axis]
	old.Unsure = old.Unsure || r.Unsure || old.Bound != nil && r.Bound != nil && old.Bound != r.Bound
	if old.Bound == nil || old.Bound == r.Bound && r.Offset > old.Offset {
		old.Bound, old.Offset = r.Bound, r.Offset
	}
}

func (u *Usage) assign(values ...int) {
	for _, value := range values {
		if !slices.Contains(u.Values, value) {
			u.Values = append(u.Values, value)
		}
	}
}

// Effects are what a procedure's statements do, with those of what it calls.
type Effects struct {
	Calls   map[*Symbol][]Call // of dummy procedures
	UsesMPI bool

	usages  map[*Symbol]*Usage
	rank    rankFlow
	matches []match
}

// A Call is one call of a dummy procedure, perhaps by a routine that it is passed to.
type Call struct {
	In      *Unit
	Callee  *Symbol
	Actuals []*Node
}

// NoEffects returns those of a procedure without statements.
func NoEffects() *Effects { return &Effects{usages: map[*Symbol]*Usage{}, Calls: map[*Symbol][]Call{}} }

// unknownEffects lets every argument escape. A caller takes the intents into account.
func unknownEffects(proc *Procedure) *Effects {
	e := NoEffects()
	for _, s := range proc.dummies() {
		e.usages[s] = &Usage{Escapes: true, overwritten: true, firstAccess: writes, depends: anyUse}
		if s.Intent() == "IN" {
			e.usages[s] = &Usage{Escapes: true, Read: true, Fetched: true, Exposed: true, firstAccess: maybeReads, depends: anyUse}
		}
	}
	return e
}

// Of returns what is done with one of the procedure's arguments.
func (e *Effects) Of(s *Symbol) *Usage {
	if e.usages[s] == nil {
		e.usages[s] = &Usage{}
	}
	return e.usages[s]
}

// EffectsOf returns the effects of one of the program's procedures.
func (p *Program) EffectsOf(proc *Procedure) *Effects {
	if proc.Bodiless {
		return unknownEffects(proc)
	}
	// A recursive call sees the effects of the pass before, so each pass gets one call further round a cycle.
	const mostPasses = 4
	if p.effects == nil {
		for range mostPasses {
			p.earlier, p.effects = p.effects, map[*Procedure]*Effects{}
			for _, proc := range slices.Concat(p.Procedures, p.Mains) {
				p.walk(proc)
			}
			if !p.recurses {
				break
			}
		}
	}
	return p.walk(proc)
}
