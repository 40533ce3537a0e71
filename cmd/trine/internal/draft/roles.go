package draft

import (
	"regexp"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// What arguments are usually called.
var (
	commName  = regexp.MustCompile(`^(?:i|my|mpi|my_|mpi_|f)?comm(?:unicator|\dd?|_\w+)?$|_comm$`)
	workName  = regexp.MustCompile(`^(?:[a-z]?(?:work|wrk|wk)[a-z]?|i?wa|scratch)\d?$`)
	rankName  = regexp.MustCompile(`^(?:my_?(?:rank|id)|rank|me|iam)$`)
	ranksName = regexp.MustCompile(`^(?:n|num)_?(?:procs?|ranks)$`)
)

// guess fills in the shapes, the mappings and the !TRINE$ lines. Carried holds the names
// of the work arrays whose values some routine expects from an earlier call.
func (r *routine) guess(carried map[string]bool) {
	r.guessCommunicator()
	r.guessDescriptors()
	r.guessStatus()
	for _, a := range r.args {
		switch {
		case a.optional || a.role != hpf.Given:
		case a.isNumeric() && !a.isDynamic() && workName.MatchString(a.name) && a.intent != hpf.In:
			if carried[a.name] || a.keepsState() {
				r.note("%s may carry values from one call to another; if it does not, name it in a SCRATCH line.", a.name)
			} else if r.hasOutputBesides(a) {
				a.role = hpf.Scratch
			}
		case r.local && rankName.MatchString(a.name):
			r.supply(a, "RANK()")
		case r.local && ranksName.MatchString(a.name):
			r.supply(a, "NRANKS()")
		}
	}
	r.guessShapes()
	for _, a := range r.args {
		if a.role == hpf.Scratch {
			r.sizeScratch(a)
		}
	}
}

// hasOutputBesides is false if a, whatever its name, is what the routine is called for.
func (r *routine) hasOutputBesides(a *argument) bool {
	return r.result != nil || slices.ContainsFunc(r.args, func(b *argument) bool {
		return b != a && b.callback == nil && b.intent != hpf.In && b.role == hpf.Given
	})
}

// guessCommunicator supplies the team's, unless the routine takes several, which would not all be that.
func (r *routine) guessCommunicator() {
	comms := slices.DeleteFunc(slices.Clone(r.args), func(a *argument) bool {
		isHandle := a.typ == "INTEGER" && a.isInteger() && (a.usage.Comm || commName.MatchString(a.name))
		return !isHandle && (a.typ != commType || len(a.axes) > 0 || a.isDynamic()) || !a.preferIn()
	})
	r.local = r.local || len(comms) > 0
	if len(comms) == 1 {
		comms[0].role, comms[0].supply, comms[0].optional = hpf.Supplied, "COMM()", false
	} else if len(comms) > 1 {
		r.note("SUPPLY each communicator with COMM(), or with COMM(a, d) for a row or column of the ranks that hold a.")
	}
}

// findPairs finds the arrays that a module declares COMPLEX, but that the routine itself takes as REAL.
func (r *routine) findPairs(t *target) {
	if t.declared == nil || t.defined == nil || len(t.declared.Symbol.Formals) != len(t.defined.Symbol.Formals) {
		return
	}
	for i, name := range t.declared.Symbol.Formals {
		declared, a := t.declared.Unit.Symbols[name], r.named(t.defined.Symbol.Formals[i])
		if declared != nil && a != nil && len(a.axes) == 1 && a.isOpen(0) &&
			declared.Type.Base == "COMPLEX" && a.symbol.Type == (fsource.Type{Base: "REAL", Kind: declared.Type.Kind}) {
			a.typ, a.kinded = typeNames["COMPLEX "+declared.Type.Kind], strings.Replace(a.kinded, "REAL", "COMPLEX", 1)
			a.pairs, a.axes[0].decided = true, true
		}
	}
}

// keepsState reports whether an array may be read before it is written, is written but
// never read here, or goes to a routine that may do either.
func (a *argument) keepsState() bool {
	u := a.usage
	return u.Exposed || u.Written && !u.Fetched || u.Escapes && a.symbol.Intent() != "OUT"
}

// canSupply reports whether a is an integer input that nothing gives yet.
func (a *argument) canSupply() bool {
	return a != nil && a.isInteger() && a.role == hpf.Given && !a.optional && a.status == "" &&
		(a.intent == hpf.In || a.guessed && !a.usage.Written)
}

func (r *routine) supply(a *argument, value string) bool {
	if !a.canSupply() {
		return false
	}
	a.intent, a.role, a.supply = hpf.In, hpf.Supplied, value
	return true
}

// guessDescriptors follows ScaLAPACK, which passes a matrix as a, ia, ja, desca.
func (r *routine) guessDescriptors() {
	for _, descriptor := range r.args {
		name, ok := strings.CutPrefix(descriptor.name, "desc")
		matrix := r.named(strings.TrimPrefix(name, "_"))
		if !ok || matrix == nil || !matrix.isNumeric() || matrix.isDynamic() || len(matrix.axes) > 2 ||
			descriptor.typ != "INTEGER" || len(descriptor.axes) != 1 || !descriptor.preferIn() {
			continue
		}
		r.local = true
		descriptor.role, descriptor.supply = hpf.Supplied, "DESCRIPTOR("+matrix.name+")"
		descriptor.axes[0] = axis{extent: "9", decided: true}
		rank := 2
		if matrix.assumedShape() {
			rank = len(matrix.axes)
		}
		matrix.axes = slices.Repeat([]axis{{format: "CYCLIC(32)", decided: true}}, rank)
		r.supply(r.named("i"+matrix.name), "1")
		r.supply(r.named("j"+matrix.name), "1")
	}
}

// sizeScratch gives a work array its extents, or else hands it back to the caller.
func (r *routine) sizeScratch(a *argument) {
	axes := make([]axis, len(a.axes))
	for k, b := range a.symbol.Dims {
		length := r.named("l" + a.name)
		if !a.isOpen(k) {
			axes[k].extent = extentOf(b, r.inputName)
		} else if len(axes) == 1 && !a.assumedShape() && length.canSupply() && length.preferIn() {
			axes[k].extent = length.name
		}
		if axes[k].extent == "" {
			a.role = hpf.Given
			r.note("If %s is only work space, give it its extents and name it in a SCRATCH line.", a.name)
			return
		}
	}
	if a.axes = axes; a.guessed {
		a.intent = hpf.Out
	}
	if length := r.named(axes[0].extent); length != nil && length.role == hpf.Given && strings.HasPrefix(length.name, "l") {
		r.note("SUPPLY %s with the length of %s that the routine's documentation asks for.", length.name, a.name)
	}
}

// inputName returns the name of a variable that a local extent may use, or "". An array can only be there for its SIZE.
func (r *routine) inputName(n *fsource.Node) string {
	switch a := r.dummy(n); {
	case a == nil || a.symbol.Is("OPTIONAL") || a.intent == hpf.Out:
		return ""
	case a.isInteger() && a.role != hpf.Status, a.isNumeric() && a.role == hpf.Given && !a.isDynamic() && !r.local:
		return a.name
	default:
		return ""
	}
}

// variesByRank matches the supplied values that may differ between ranks.
var variesByRank = regexp.MustCompile(`LOCAL_|^(?:STORED_SIZE|COMM|RANK)`)

// globalInputName is [routine.inputName] for a global extent.
func (r *routine) globalInputName(n *fsource.Node) string {
	if a := r.dummy(n); a != nil && variesByRank.MatchString(a.supply) {
		return ""
	}
	return r.inputName(n)
}
