package draft

import (
	"regexp"
	"strings"

	"github.com/trine-hpc/trine/internal/hpf"
)

// mpiArguments has a letter for each argument of the common MPI routines: i for an
// input, o for an output, u for both and c for the communicator.
var mpiArguments = map[string]string{
	"abort": "cio", "barrier": "co", "bcast": "uiiico",
	"comm_rank": "coo", "comm_size": "coo", "comm_dup": "coo", "comm_split": "ciioo",
	"cart_create": "ciiiioo", "cart_shift": "ciiooo", "cart_coords": "ciioo",
	"send": "iiiiico", "ssend": "iiiiico", "isend": "iiiiicoo", "recv": "oiiiicoo", "irecv": "oiiiicoo",
	"sendrecv": "iiiiioiiiicoo", "sendrecv_replace": "uiiiiiicoo",
	"reduce": "iuiiiico", "allreduce": "ioiiico", "scan": "ioiiico", "exscan": "iuiiico",
	"gather": "iiiuiiico", "scatter": "iiioiiico", "allgather": "iiioiico", "alltoall": "iiioiico",
	"gatherv": "iiiuiiiico", "scatterv": "iiiioiiico", "allgatherv": "iiioiiico", "alltoallv": "iiiioiiico",
}

var (
	mpiRoutine = regexp.MustCompile(`^p?mpi_(\w+?)(?:_f08(?:ts)?|_fts)?$`)
	// These look at a variable's description, not at its value.
	inquiry = regexp.MustCompile(`^(?:__|_gfortran_)?(?:size|shape|lbound|ubound|present|len)(?:_\d.*)?$`)
)

// call records what a call does to its arguments.
func (w *walker) call(name string, arguments []*node, subroutine bool) {
	actuals := make([]*node, len(arguments))
	for i, argument := range arguments {
		actuals[i] = argument.actual()
	}
	s := w.unit.lookup(name)
	callee := w.program.callee(w.unit, name)
	intrinsic := s == nil && callee == nil || strings.HasPrefix(name, "_") ||
		s != nil && (s.is("INTRINSIC-PROC") || s.is("INTRINSIC") || s.is("STATEMENT-PROC") || s.is("PURE"))
	switch m := mpiRoutine.FindStringSubmatch(name); {
	case s != nil && s.is("DUMMY"):
		w.calls[s] = append(w.calls[s], call{w.unit, s, actuals})
	case callee != nil && len(callee.symbol.formals) == len(actuals):
		if e := w.program.effectsOf(callee.unit); e != nil {
			w.knownCall(callee, e, actuals)
			return
		}
	case m != nil:
		// A clock is no reason to run on every rank.
		w.usesMPI = w.usesMPI || m[1] != "wtime" && m[1] != "wtick"
		if letters := mpiArguments[m[1]]; len(letters) == len(actuals) {
			w.mpiCall(letters, actuals)
			return
		}
	case strings.HasPrefix(name, "blacs_"):
		w.usesMPI = true
	case intrinsic && !subroutine:
		if inquiry.MatchString(name) && len(actuals) > 0 && actuals[0].isWhole() {
			actuals = actuals[1:]
		}
		w.read(actuals...)
		return
	}
	for _, actual := range actuals {
		w.escape(actual)
	}
}

func (w *walker) mpiCall(letters string, actuals []*node) {
	inPlace := len(actuals) > 0 && actuals[0].text == "mpi_in_place"
	for i, actual := range actuals {
		s := w.unit.variable(actual)
		if letters[i] != 'o' || inPlace && i < len(actuals)-1 {
			w.read(actual)
		}
		if letters[i] == 'c' && s != nil {
			w.of(s).comm = true
		}
	}
	for i, actual := range actuals {
		if letters[i] == 'o' || letters[i] == 'u' {
			w.writePart(actual)
		}
	}
}

// writePart records an output whose length is another argument's business.
func (w *walker) writePart(n *node) {
	if s := w.unit.variable(n); s != nil && s.arrayKind != "" {
		w.read(n.children...)
		w.of(s).written = true
	} else {
		w.write(n)
	}
}

func (w *walker) knownCall(callee *procedure, e *effects, actuals []*node) {
	w.usesMPI = w.usesMPI || e.usesMPI
	var outputs []*node
	for i, actual := range actuals {
		formal, s := callee.unit.symbols[callee.symbol.formals[i]], w.unit.variable(actual)
		if formal == nil || s == nil {
			w.read(actual)
			continue
		}
		inner := e.of(formal)
		w.of(s).comm = w.of(s).comm || inner.comm
		w.calls[s] = append(w.calls[s], e.calls[formal]...)
		switch intent := declaredIntent(formal); {
		case intent == hpf.In || intent == 0 && !inner.written && !inner.escapes:
			w.read(actual)
		case intent == 0 && !inner.written:
			if inner.read {
				w.read(actual)
			}
			w.escape(actual)
		case intent == hpf.Out || intent == 0 && inner.set:
			outputs = append(outputs, actual)
		default:
			w.read(actual)
			outputs = append(outputs, actual)
		}
	}
	for _, actual := range outputs {
		w.writePart(actual)
	}
}

// declaredIntent returns 0 if s has none.
func declaredIntent(s *symbol) hpf.Intent {
	switch {
	case s.is("DUMMY(IN)") || s.is("VALUE"):
		return hpf.In
	case s.is("DUMMY(OUT)"):
		return hpf.Out
	case s.is("DUMMY(INOUT)"):
		return hpf.InOut
	default:
		return 0
	}
}

// intent guesses from what the statements do.
func (u *usage) intent(array bool) hpf.Intent {
	switch {
	case u.set || !array && u.written && !u.read && !u.escapes:
		return hpf.Out
	case u.written || u.escapes:
		return hpf.InOut
	default:
		return hpf.In
	}
}
