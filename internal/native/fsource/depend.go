package fsource

import (
	"regexp"
	"slices"
)

// This file follows what a procedure does with the value that a variable had before the call.

// A dependence is a set of the ways in which that value is used.
type dependence uint8

const (
	// loaded is any use but to decide whether a message is written.
	loaded dependence = 1 << iota
	// used is one other than to update the variable itself, or to write it in a message.
	used
	// carried is such a use before the procedure has set it, and whatever the mode that its arguments choose.
	carried
	// probed is a test of whether it is allocated, which a routine that allocates it can answer itself.
	probed

	anyUse   = loaded | used | carried
	shapeUse = loaded | used // a work array may keep its shape
)

func (u *Usage) loads() bool { return u.depends&loaded != 0 || u.depends&probed != 0 && !u.allocates }

// A priming says whether a procedure has given a variable a value that does not come from the old one.
type priming uint8

const (
	unprimed priming = iota
	primedIf         // under a condition on its data
	primed
)

// A reliance is a use in the condition of an IF, which counts only if the IF does more than write a message.
type reliance struct {
	symbol *Symbol
	how    dependence
}

func (w *walker) depend(s *Symbol, how dependence) {
	if w.isDefined(s) {
		return
	}
	if s == w.updating || w.inMessage {
		how &= loaded | probed
	}
	switch u := w.Of(s); {
	case w.inMode(), w.isPrimed(s):
		how &^= carried
	// Old code sets a variable and uses it under conditions that go together.
	case u.priming == primedIf && (w.jumps || w.inBranch() || s.ArrayKind != ""):
		how &^= carried
	}
	if w.testing != nil {
		w.testing.relies = append(w.testing.relies, reliance{s, how})
	} else {
		w.Of(s).depends |= how
	}
}

// isDefined reports whether s, or what it is a component of, has been set on every path.
func (w *walker) isDefined(s *Symbol) bool {
	for ; s != nil; s = s.whole {
		if w.holds(w.defined, s) {
			return true
		}
	}
	return false
}

func (w *walker) isPrimed(s *Symbol) bool {
	for ; s != nil; s = s.whole {
		if u := w.usages[s]; u != nil && u.priming == primed {
			return true
		}
	}
	return false
}

func (w *walker) inBranch() bool {
	return slices.ContainsFunc(w.open, func(c *construct) bool { return c.branches })
}

// inMode reports whether an argument such as a job number chooses whether this statement runs.
func (w *walker) inMode() bool {
	return len(w.modeJumps) > 0 || w.testing != nil && w.testing.mode || slices.ContainsFunc(w.open, func(c *construct) bool { return c.mode })
}

// isMode reports whether a condition tests an argument that is a flag or a number, or is absent.
func (w *walker) isMode(condition []*Node) (found bool) {
	for _, n := range condition {
		n.Walk(func(n *Node) {
			if s := w.unit.Variable(n); s != nil && s.isDummy() {
				isFlag := s.ArrayKind == "" && slices.Contains([]string{"INTEGER", "LOGICAL", "CHARACTER"}, s.Type.Base)
				found = found || isFlag && !w.bounds[s] || s.Is("OPTIONAL")
			}
		})
	}
	return found
}

// prime records a store of a value that does not come from the old one.
func (w *walker) prime(s *Symbol, how priming) {
	if !w.inMode() && slices.ContainsFunc(w.open, func(c *construct) bool { return c.onState }) {
		return // what is set up on first use is not set in later calls
	}
	if w.inBranch() && !w.inMode() {
		how = min(how, primedIf)
	}
	w.Of(s).priming = max(w.Of(s).priming, how)
}

// act records that the open IFs do more than write a message, unless all that is done is to set a flag that they test.
func (w *walker) act(stored *Symbol) {
	isFlag := stored != nil && stored.ArrayKind == "" && stored.static != "" && (stored.Type.Base == "LOGICAL" || stored.Type.Base == "INTEGER")
	for _, c := range w.open {
		if !isFlag || !slices.ContainsFunc(c.relies, func(r reliance) bool { return r.symbol == stored }) {
			c.acts = true
		}
	}
}

// settle counts the uses in the condition of an IF that has ended.
func (w *walker) settle(c *construct) {
	for _, r := range c.relies {
		if c.acts || !c.writes {
			w.Of(r.symbol).depends |= r.how
		}
	}
}

var clock = regexp.MustCompile(`^(?:_gfortran_)?(?:p?mpi_wtime|omp_get_wtime|cpu_time|system_clock|d?secnd|second|etime)(?:_\w+)?$`)

// isTime reports whether an expression is made from a clock's reading.
func (w *walker) isTime(nodes []*Node) bool {
	return slices.ContainsFunc(nodes, func(n *Node) bool {
		if u := w.usages[w.variable(n)]; n.kind == variableNode {
			return u != nil && u.timed
		} else if n.kind != callNode {
			return w.isTime(n.Children)
		}
		if callee := w.program.Callee(w.unit, n.Text); callee != nil {
			e := w.program.effects[callee]
			return e != nil && e.usages[callee.Result()] != nil && e.usages[callee.Result()].timed
		}
		return clock.MatchString(n.Text) || w.isTime(n.Children)
	})
}

// noteTime records that s holds a time. An integer is not a timer, since it may be a seed.
func (w *walker) noteTime(s *Symbol) {
	if s == nil || s.static != "" && s.Type.Base != "REAL" {
		return
	}
	if w.Of(s).timed = true; s.static != "" && s.Type.Base == "REAL" {
		w.program.statics.timers[s] = true
	}
}
