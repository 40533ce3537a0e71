package fsource

import (
	"cmp"
	"math/big"
	"regexp"
	"slices"
	"strings"
)

var (
	// These look at a variable's description, not at its value.
	inquiry = regexp.MustCompile(`^(?:__|_gfortran_)?(?:size|shape|lbound|ubound|present|len|sizeof|storage_size|is_contiguous|ieee_value)(?:_\d.*)?$`)
	status  = regexp.MustCompile(`^_gfortran_(?:allocated|associated)$`)
	// This does so with its second argument.
	withMold = regexp.MustCompile(`^__transfer\d$`)
	address  = regexp.MustCompile(`^(?:_*(?:gfortran_)?(?:c_)?loc|_*c_funloc)$`)
)

type callKind int

const (
	asFunction callKind = iota
	asSubroutine
	asBinding // a function that is called through an object
)

// call records what a call does to its arguments, and to the variables that it shares with its caller.
func (w *walker) call(name string, actuals []*Node, how callKind) {
	if w.defined == nil {
		return
	}
	s, callees := w.unit.Lookup(name), w.program.callees(w.unit, name, actuals, how == asBinding)
	if how == asBinding {
		s = nil
	}
	if how == asSubroutine && !strings.Contains(name, "flush") {
		w.act(nil)
	}
	if callees != nil && (s == nil || !s.isDummy()) {
		w.callAny(callees, actuals)
		return
	}
	intrinsic := s == nil || strings.HasPrefix(name, "_") ||
		s != nil && (s.Is("INTRINSIC-PROC") || s.Is("INTRINSIC") || s.Is("STATEMENT-PROC") || s.Is("PURE"))
	if m := mpiRoutine.FindStringSubmatch(name); m != nil || strings.HasPrefix(name, "blacs_") {
		// To read MPI's clock, or to abort, does not make a routine LOCAL.
		w.UsesMPI = w.UsesMPI || m == nil || !slices.Contains([]string{"wtime", "wtick", "abort", "error_string"}, m[1])
		if m != nil && rankOutputs[m[1]] > 0 && rankOutputs[m[1]] < len(actuals) {
			w.noteCopy(actuals[rankOutputs[m[1]]], cell{})
		}
	}
	switch letters := libraryIntents(name, len(actuals)); {
	case s != nil && s.isDummy():
		w.Calls[s] = append(w.Calls[s], Call{w.unit, s, actuals})
	case letters != "" && (s == nil || !s.Is("STATEMENT-PROC")):
		w.libraryCall(name, letters, actuals)
		if clock.MatchString(name) {
			w.noteTime(w.variable(actuals[0]))
		}
		return
	case intrinsic && how == asFunction && !address.MatchString(name):
		if inquiry.MatchString(name) && len(actuals) > 0 && w.isArgument(actuals[0]) {
			actuals = slices.Concat(actuals[0].Children, actuals[1:])
		} else if withMold.MatchString(name) && len(actuals) > 1 && w.isArgument(actuals[1]) {
			actuals = slices.Delete(actuals, 1, 2)
		}
		if s != nil && s.Is("STATEMENT-PROC") {
			w.readDefinition(s)
		}
		outer := w.inquiring
		if status.MatchString(name) {
			w.inquiring = probed
		} else if inquiry.MatchString(name) {
			w.inquiring = shapeUse
		}
		w.read(actuals...)
		w.inquiring = outer
		return
	default:
		if outside := w.program.declaredOutside(s); outside != nil && len(outside.Symbol.Formals) == len(actuals) && !mpiRoutine.MatchString(name) {
			w.knownCall(outside, unknownEffects(outside), actuals)
			return
		}
	}
	for _, actual := range actuals {
		w.escape(actual)
	}
	if strings.HasSuffix(name, "c_f_pointer") && len(actuals) > 1 && actuals[1].IsWhole() {
		if from, to := w.variable(actuals[0]), w.unit.Variable(actuals[1]); from != nil && from.static != "" && to != nil && actuals[1].component == nil && w.program.statics.canonical(to).static == "" {
			w.aliases[to] = from
		}
	}
}

// callAny records a call of one of some procedures.
func (w *walker) callAny(callees []*Procedure, actuals []*Node) {
	if len(callees) > 1 {
		w.open = append(w.open, &construct{})
		defer w.close()
	}
	before := w.defined
	var after *big.Int
	for _, callee := range callees {
		w.defined = before
		if e := w.program.walk(callee); e != nil && len(callee.Symbol.Formals) == len(actuals) {
			w.knownCall(callee, e, actuals)
		} else {
			if e != nil {
				w.inheritShared(callee, e)
			}
			for _, actual := range actuals {
				w.escape(actual)
			}
		}
		after = meet(after, w.defined)
	}
	w.defined = after
}

// isArgument is false for static data, whose shape is part of its state.
func (w *walker) isArgument(n *Node) bool {
	s := w.variable(n)
	return n.kind == variableNode && (s == nil || s.static == "")
}

// readDefinition reads what a statement function mentions beside its own arguments.
func (w *walker) readDefinition(function *Symbol) {
	for _, n := range parseNodes(function.Value) {
		n.Walk(func(n *Node) {
			if !slices.Contains(function.Formals, n.Text) {
				w.read(&Node{kind: variableNode, owner: n.owner, Text: n.Text})
			}
		})
	}
}

func (w *walker) libraryCall(name, letters string, actuals []*Node) {
	inPlace := actuals[0].Text == "mpi_in_place"
	inner := make([]*Usage, len(actuals))
	for i, letter := range letters {
		u := &Usage{Comm: letter == 'c'}
		if letter == 'o' || letter == 'u' {
			u.Written, u.writer, u.stored = true, strings.TrimPrefix(name, "_gfortran_"), true
			u.Set, u.overwritten, u.defines, u.firstAccess = true, true, true, writes
			u.inAnyMode, u.priming = true, primed
		}
		if letter != 'o' || inPlace && i < len(actuals)-1 {
			u.Read, u.Fetched, u.Exposed, u.Set, u.firstAccess = true, true, true, false, maybeReads
			u.depends = anyUse
			// Whether MPI reads a buffer or sets it depends on the rank.
			u.overwritten = letter == 'u' && mpiRoutine.MatchString(name)
		}
		inner[i] = u
	}
	w.pass(actuals, inner)
}

func (w *walker) knownCall(callee *Procedure, e *Effects, actuals []*Node) {
	inner := make([]*Usage, len(actuals))
	for i, actual := range actuals {
		inner[i] = &Usage{}
		formal := callee.Unit.Symbols[callee.Symbol.Formals[i]]
		if formal == nil {
			continue
		}
		u := *e.Of(formal)
		switch intent := formal.Intent(); {
		case formal.Is("VALUE"):
			u = Usage{Read: true, Fetched: true, Exposed: true, firstAccess: surelyReads, Comm: u.Comm, depends: anyUse}
		case intent == "IN":
			u.Escapes = false
		case intent == "OUT":
			u.Written, u.Set, u.overwritten, u.defines, u.Exposed, u.firstAccess = true, true, true, true, false, writes
			u.depends, u.priming, u.inAnyMode = 0, primed, true
		case intent == "INOUT" && u.Escapes:
			u.Written, u.inAnyMode = true, true
		}
		u.writer, u.stored = cmp.Or(u.writer, callee.Symbol.Name), true
		inner[i] = &u
		w.notePassed(actual, formal, u.Written)
		w.inheritKept(actual, &u, callee, actuals)
		if u.timed {
			w.noteTime(w.variable(actual))
		}
		if s := w.variable(actual); s != nil && formal.IsProcedure() {
			w.Calls[s] = append(w.Calls[s], e.Calls[formal][:min(len(e.Calls[formal]), mostCalls)]...)
		}
	}
	w.pass(actuals, inner)
	w.inheritShared(callee, e)
}

// mostCalls keeps the list of a dummy procedure's calls from doubling at each level.
const mostCalls = 16

// pass records what a routine does with its arguments, of which it reads all before it writes any.
func (w *walker) pass(actuals []*Node, inner []*Usage) {
	targets := make([]*Symbol, len(actuals))
	for i, actual := range actuals {
		if w.variable(actual) == nil {
			w.read(actual)
		} else if targets[i] = w.locate(actual); targets[i] != nil {
			w.mayCall(actual)
			w.inheritReads(targets[i], inner[i])
		}
	}
	for i, s := range targets {
		if s == nil {
			continue
		}
		whole := actuals[i].parts == nil && !w.isAlias(actuals[i])
		u := w.Of(s)
		if len(s.Dims) > 0 {
			u.reach(len(s.Dims)-1, Reach{Unsure: true}) // the routine may go on from an element
			u.scattered = true
		}
		if inner[i].Set && whole && s.ArrayKind == "" && !u.Read && !u.Escapes && !w.jumps && len(w.open) == 0 {
			u.Set = true
		}
		inner[i].defines = inner[i].defines && whole
		w.inheritWrites(s, inner[i])
	}
}

func (w *walker) inheritReads(s *Symbol, inner *Usage) {
	u := w.Of(s)
	if u.setIn != nil && !u.setIn.closed {
		u.Set = false
	}
	u.Read = u.Read || !u.Set && !inner.Set && (inner.Read || inner.Written)
	u.Comm, u.Fetched = u.Comm || inner.Comm, u.Fetched || inner.Fetched
	w.depend(s, inner.depends)
	if inner.Exposed || inner.Escapes && s.static != "" {
		first := untouched
		if inner.firstAccess == surelyReads {
			first = w.readAccess(s.ArrayKind == "")
		} else if inner.readsFirst() {
			first = maybeReads
		}
		w.fetch(s, first)
	}
}

func (w *walker) inheritWrites(s *Symbol, inner *Usage) {
	u := w.Of(s)
	u.assign(inner.Values...)
	if inner.Written {
		w.store(s, inner)
	}
	if inner.Escapes {
		u.Escapes, u.overwritten, u.firstAccess = true, true, cmp.Or(u.firstAccess, writes)
	}
}

// inheritShared records what a callee does with static data, and with its host's variables.
func (w *walker) inheritShared(callee *Procedure, e *Effects) {
	w.UsesMPI, w.rank.callees = w.UsesMPI || e.UsesMPI, append(w.rank.callees, callee)
	isShared := func(s *Symbol) bool { return s.static != "" || s.unit != callee.Unit && s.unit.module() == "" }
	// All reads come first, since a map has no order.
	for s, inner := range e.usages {
		if isShared(s) {
			w.inheritReads(s, inner)
			w.Of(s).kept = w.Of(s).kept || inner.kept || inner.keptIn != nil
		}
	}
	for s, inner := range e.usages {
		if isShared(s) {
			w.inheritWrites(s, inner)
		}
	}
	for s, calls := range e.Calls {
		if s.unit != callee.Unit {
			w.Calls[s] = append(w.Calls[s], calls[:min(len(calls), mostCalls)]...)
		}
	}
}

// mayCall follows a procedure that is passed on or pointed at, since it may then be called.
func (w *walker) mayCall(n *Node) {
	s := w.unit.Variable(n)
	if s == nil || !s.IsProcedure() {
		return
	}
	callee := w.program.Callee(w.unit, n.Text)
	if callee == nil || callee.Unit == w.unit || callee.Unit == w.unit.Parent { // a function's result
		return
	}
	if e := w.program.walk(callee); e != nil {
		before := w.defined
		w.inheritShared(callee, e)
		w.defined = before
	}
}
