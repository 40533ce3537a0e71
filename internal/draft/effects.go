package draft

import (
	"regexp"
	"slices"
	"strings"
)

// A usage is what a procedure does with one variable.
type usage struct {
	read    bool // perhaps before it is set
	written bool
	escapes bool // to a procedure that may do anything with it
	set     bool // wholly, on every path, before any read
	comm    bool // MPI takes it as a communicator

	// An array that is being set by a nest of loops may be read only where it was set.
	setIn *construct
	setAt *node
}

// effects are what a procedure's statements do, with those of what it calls.
type effects struct {
	usages  map[*symbol]*usage
	calls   map[*symbol][]call // of dummy procedures
	usesMPI bool
}

// A call is one call of a dummy procedure, perhaps by a routine that it is passed to.
type call struct {
	in      *unit
	callee  *symbol
	actuals []*node
}

func (e *effects) of(s *symbol) *usage {
	if e.usages[s] == nil {
		e.usages[s] = &usage{}
	}
	return e.usages[s]
}

// A construct is an open DO, IF or the like.
type construct struct {
	index, from, to *node  // of a DO loop with a step of 1
	end             string // the label of a DO loop's last statement, if it has no END DO
	closed          bool
}

// A walker reads a procedure's statements in order.
type walker struct {
	*effects
	program *program
	unit    *unit
	open    []*construct
	jumps   bool // a later statement may be skipped
	input   bool // within a READ
}

// effectsOf returns nil while u is being read, that is for a recursive call.
func (p *program) effectsOf(u *unit) *effects {
	if e, seen := p.effects[u]; seen {
		return e
	}
	p.effects[u] = nil
	e := &effects{usages: map[*symbol]*usage{}, calls: map[*symbol][]call{}}
	// When an internal procedure runs is not followed, so it comes first and sets nothing.
	for _, part := range append(slices.Clone(u.children), u) {
		w := walker{effects: e, program: p, unit: part, jumps: part != u}
		for _, s := range part.symbols {
			for _, b := range s.dims {
				w.read(b.lower, b.upper)
			}
			if s.is("STATEMENT-PROC") {
				w.read(parseNodes(s.value)...)
			}
		}
		for _, line := range part.code {
			text := strings.TrimLeft(line, "0123456789")
			w.statement(parseNodes(text))
			for label := strings.TrimSuffix(line, text); label != "" && len(w.open) > 0 && w.open[len(w.open)-1].end == label; {
				w.close()
			}
		}
	}
	p.effects[u] = e
	return e
}

var labelPattern = regexp.MustCompile(`^\d+$`)

func (w *walker) statement(items []*node) {
	if len(items) == 0 {
		return
	}
	keyword, rest := items[0].text, items[1:]
	second := ""
	if len(rest) > 0 {
		second = rest[0].text
	}
	opened := &construct{}
	if keyword == "DO" && labelPattern.MatchString(second) {
		opened.end, rest = second, rest[1:]
	}
	switch {
	case keyword == "ASSIGN" && len(rest) > 0:
		w.read(rest[1:]...)
		w.write(rest[0])
	case keyword == "CALL" && len(rest) == 2:
		w.call(second, rest[1].children, true)
	case keyword == "TRANSFER" && w.input && len(rest) > 0:
		w.write(rest[0])
	case keyword == "DO" && len(rest) == 5 && rest[1].text == "=":
		w.read(rest[2:]...)
		w.write(rest[0])
		if step, _ := rest[4].integer(); step == 1 {
			opened.index, opened.from, opened.to = rest[0], rest[2], rest[3]
		}
		w.open = append(w.open, opened)
	case keyword == "IF" && len(rest) > 2 && rest[len(rest)-2].text == "," && labelPattern.MatchString(rest[len(rest)-1].text):
		w.read(rest...)
		w.jumps = true
	case slices.Contains([]string{"DO", "IF", "SELECT", "WHERE", "FORALL"}, keyword):
		w.read(rest...)
		w.open = append(w.open, opened)
	case keyword == "ENDIF" || keyword == "END" && second != "BLOCK" && second != "ASSOCIATE":
		w.close()
	case slices.Contains([]string{"GOTO", "RETURN", "ENTRY", "EXIT", "CYCLE"}, keyword):
		w.read(rest...)
		w.jumps = true
	case slices.Contains([]string{"POINTER", "ASSOCIATE", "INQUIRE", "CALL"}, keyword):
		for _, n := range rest {
			w.escape(n)
		}
	default:
		w.specifiers(keyword, rest)
	}
}

func (w *walker) close() {
	if n := len(w.open) - 1; n >= 0 {
		w.open[n].closed, w.open = true, w.open[:n]
	}
}

// specifiers reads any other statement, such as READ UNIT=5 IOSTAT=s.
func (w *walker) specifiers(keyword string, items []*node) {
	w.input = keyword == "READ" || w.input && keyword != "DT_END"
	for i, n := range items {
		key := ""
		if i >= 2 && items[i-1].text == "=" {
			key = items[i-2].text
		}
		s := w.unit.variable(n)
		internalFile := keyword == "WRITE" && key == "UNIT" && s != nil && s.typ.base == "CHARACTER"
		if internalFile || slices.Contains([]string{"IOSTAT", "IOMSG", "STAT", "ERRMSG", "NEWUNIT", "SIZE"}, key) {
			w.write(n)
		} else {
			w.read(n)
		}
	}
}

func (w *walker) read(nodes ...*node) {
	for _, n := range nodes {
		if n == nil {
			continue
		}
		if n.kind == callNode {
			w.call(n.text, n.children, false)
			continue
		}
		w.read(n.children...)
		if s := w.unit.variable(n); s != nil {
			u := w.of(s)
			if u.setIn != nil && !u.setIn.closed && !n.equal(u.setAt) {
				u.set = false
			}
			u.read = u.read || !u.set
		}
	}
}

func (w *walker) write(n *node) {
	w.read(n.children...)
	s := w.unit.variable(n)
	if s == nil {
		return
	}
	u := w.of(s)
	u.written = true
	if u.set || u.read || u.escapes || w.jumps {
		return
	}
	if n.isWhole() {
		u.set = len(w.open) == 0
	} else if w.covers(n, s) {
		u.set = true
		if len(w.open) > 0 {
			u.setIn, u.setAt = w.open[0], n
		}
	}
}

// covers reports whether the open loops take n over all of the array s.
func (w *walker) covers(n *node, s *symbol) bool {
	subscripts := slices.DeleteFunc(slices.Clone(n.children), func(n *node) bool { return n.text == "," })
	if len(subscripts) != len(s.dims) {
		return false
	}
	loops := slices.Clone(w.open)
	for k, subscript := range subscripts {
		i := slices.IndexFunc(loops, func(c *construct) bool {
			return subscript.equal(c.index) && c.from.equal(s.dims[k].lower) && c.to.equal(s.dims[k].upper)
		})
		if i >= 0 {
			loops = slices.Delete(loops, i, i+1)
		} else if subscript.text != ":" {
			return false
		}
	}
	return len(loops) == 0
}

func (w *walker) escape(n *node) {
	if s := w.unit.variable(n); s != nil {
		w.read(n.children...)
		w.of(s).escapes = true
	} else {
		w.read(n)
	}
}
