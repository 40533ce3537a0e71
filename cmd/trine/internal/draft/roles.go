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
	commName   = regexp.MustCompile(`^(?:i|my|mpi|my_|mpi_|f)?comm(?:unicator|\dd?|_\w+)?$|_comm$`)
	statusName = regexp.MustCompile(`^(?:info|ier|ierr|ierror|istat)$`)
	workName   = regexp.MustCompile(`^(?:[a-z]?(?:work|wrk|wk)[a-z]?|i?wa|scratch)\d?$`)
	rankName   = regexp.MustCompile(`^(?:my_?(?:rank|id)|rank|me|iam)$`)
	ranksName  = regexp.MustCompile(`^(?:n|num)_?(?:procs?|ranks)$`)
)

// guess fills in the shapes, the mappings and the !TRINE$ lines.
func (r *routine) guess() {
	for _, a := range r.args {
		if a.typ == "INTEGER" && (a.usage.Comm || commName.MatchString(a.name)) && r.supply(a, "COMM()") {
			r.local = true
		}
	}
	r.guessDescriptors()
	for _, a := range r.args {
		switch {
		case a.symbol.Is("OPTIONAL") || a.role != hpf.Given:
		case a.symbol.IsInteger() && statusName.MatchString(a.name) && a.intent != hpf.In && (!a.guessed || !a.usage.Read):
			if reportsOutcome(a) {
				r.note("Other values of %s than 0 seem to mean success; if none does, name it in a STATUS line.", a.name)
				break
			}
			if a.role = hpf.Status; a.guessed {
				a.intent = hpf.Out
			}
			r.note("STATUS fails the call unless %s is 0; drop it if other values mean success.", a.name)
		case len(a.axes) > 0 && workName.MatchString(a.name) && a.intent != hpf.In:
			if keepsState(a.usage) {
				r.note("%s may carry values from one call to another; if it does not, name it in a SCRATCH line.", a.name)
			} else {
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

// reportsOutcome recognises an INFO like MINPACK's, which has several positive codes
// and no negative ones for wrong arguments.
func reportsOutcome(a *argument) bool {
	positive := slices.DeleteFunc(slices.Clone(a.usage.Values), func(value int) bool { return value <= 0 })
	return !strings.HasPrefix(a.name, "ier") && len(positive) > 1 && slices.Min(a.usage.Values) >= 0
}

// keepsState reports whether an array may be read before it is written, or is written but never read here.
func keepsState(u *fsource.Usage) bool { return u.Exposed || u.Written && !u.Fetched && !u.Escapes }

// canSupply reports whether a is an integer input that nothing gives yet.
func (a *argument) canSupply() bool {
	return a != nil && a.symbol.IsInteger() && a.role == hpf.Given && !a.symbol.Is("OPTIONAL") &&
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
		if !ok || matrix == nil || len(matrix.axes) == 0 || len(matrix.axes) > 2 ||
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

// inputName returns the name of a variable that a local extent may use, or "".
func (r *routine) inputName(n *fsource.Node) string {
	a := r.dummy(n)
	if a == nil || !a.symbol.IsInteger() || a.intent == hpf.Out || a.role == hpf.Status || a.symbol.Is("OPTIONAL") {
		return ""
	}
	return a.name
}

// variesByRank matches the supplied values that may differ between ranks.
var variesByRank = regexp.MustCompile(`^(?:LOCAL_|STORED_SIZE|COMM|RANK)`)

// globalInputName is [routine.inputName] for a global extent.
func (r *routine) globalInputName(n *fsource.Node) string {
	if a := r.dummy(n); a != nil && variesByRank.MatchString(a.supply) {
		return ""
	}
	return r.inputName(n)
}
