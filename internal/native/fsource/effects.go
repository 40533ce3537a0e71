package fsource

import (
	"math/big"
	"regexp"
	"slices"
	"strings"
)

// A construct is an open DO, IF or the like.
type construct struct {
	index, from, to *Node  // of a DO loop with a step of 1
	end             string // the label of a DO loop's last statement, if it has no END DO
	closed          bool
	// certain is set for a counted loop whose bounds do not depend on an outer one.
	certain bool

	// These are for IF and SELECT.
	branches      bool
	before, after *big.Int // what is defined before it, and after its branches so far
	exhaustive    bool
	guards        int  // how many the walker had before it
	mode          bool // an argument such as a job number chooses the branch
	onState       bool // static data from before the call does
	relies        []reliance
	writes, acts  bool // a message, and anything else
}

// A walker reads a procedure's statements in order.
type walker struct {
	*Effects
	flow
	program  *Program
	name     string
	unit     *Unit
	open     []*construct
	jumps    bool   // a later statement may be skipped
	transfer string // the statement that a TRANSFER belongs to, such as READ

	result *Symbol
	bounds map[*Symbol]bool // the variables in the bounds of its arrays

	aliases map[*Symbol]*Symbol   // what local pointers stand for
	alsoAt  map[*Symbol][]*Symbol // what they may stand for too
	holding map[*Symbol][]*Symbol // the arguments whose addresses are in each local variable
	blocks  []*block

	updating  *Symbol         // whose new value is being made from its old one
	testing   *construct      // whose condition is being read
	inquiring dependence      // in the argument of an inquiry
	formatted bool            // the TRANSFERs are those of a formatted WRITE to a file
	inMessage bool            // one of those is being read
	modeJumps map[string]bool // the labels still to come that a mode has jumped to

	guards []*Symbol // the static data on whose value it depends whether this statement runs
	tested []*Symbol // all that have been guards
}

// walk returns nil for a recursive call in the first pass.
func (p *Program) walk(proc *Procedure) *Effects {
	if e, seen := p.effects[proc]; e != nil {
		return e
	} else if seen {
		p.recurses = true
		return p.earlier[proc]
	}
	p.effects[proc] = nil
	w := walker{
		Effects: NoEffects(), flow: newFlow(), program: p, name: proc.Symbol.Name, unit: proc.Unit, result: proc.Result(), bounds: map[*Symbol]bool{},
		aliases: map[*Symbol]*Symbol{}, alsoAt: map[*Symbol][]*Symbol{}, holding: map[*Symbol][]*Symbol{}, modeJumps: map[string]bool{},
	}
	for _, s := range w.unit.Symbols {
		for _, b := range s.Dims {
			for _, bound := range []*Node{b.Lower, b.Upper} {
				bound.Walk(func(n *Node) { w.bounds[w.unit.Variable(n)] = s.isDummy() || w.bounds[w.unit.Variable(n)] })
			}
			w.read(b.Lower, b.Upper)
			w.noteIndexes(b.Lower, b.Upper)
		}
	}
	w.statements(proc.statements())
	w.noteReturn()
	for len(w.open) > 0 { // an ENTRY may split one
		w.close()
	}
	for s, u := range w.usages {
		u.defines = w.holds(w.atReturn, s)
		w.classifyStore(s, u)
	}
	p.effects[proc] = w.Effects
	return w.Effects
}

func (w *walker) statements(code []string) {
	lastDefined := w.defined
	for _, line := range code {
		text := strings.TrimLeft(line, "0123456789")
		label := strings.TrimSuffix(line, text)
		if label != "" {
			w.passLabel(label, lastDefined)
			delete(w.modeJumps, label)
		}
		if w.defined != nil {
			lastDefined = w.defined
		} else if strings.HasPrefix(text, "ENTRY ") {
			lastDefined = nil // what follows is another ENTRY's, up to a label that was jumped to
		}
		items := parseNodes(text)
		w.program.statics.narrow(w.unit, items)
		w.statement(items)
		for label != "" && len(w.open) > 0 && w.open[len(w.open)-1].end == label {
			w.close()
		}
	}
}

var labelPattern = regexp.MustCompile(`^\d+$`)

func (w *walker) statement(items []*Node) {
	if len(items) == 0 || strings.HasPrefix(items[0].Text, "!$") {
		return
	}
	keyword, rest := items[0].Text, items[1:]
	second := ""
	if len(rest) > 0 {
		second = rest[0].Text
	}
	switch {
	case w.control(keyword, second, rest):
	case keyword == "ASSIGN" && len(rest) > 0:
		w.assign(rest[0], rest[1:])
	case keyword == "CALL" && len(rest) == 2:
		w.call(second, arguments(rest[1].Children), asSubroutine)
	case keyword == "TRANSFER" && w.transfer == "READ" && len(rest) > 0:
		w.write(rest[0])
	case keyword == "TRANSFER" && w.transfer == "IOLENGTH": // which only measures
	case keyword == "TRANSFER" && len(rest) > 0:
		w.output(rest)
	case keyword == "END" && len(w.blocks) > 0:
		w.blocks = w.blocks[:len(w.blocks)-1]
	case keyword == "DECLARE":
		w.declare(second)
	case keyword == "ASSOCIATE" || keyword == "BLOCK":
		w.associate(rest)
	case keyword == "POINTER" && len(rest) > 2:
		w.point(rest[1], rest[2:])
	case keyword == "CALL": // of a component that is a pointer
		w.act(nil)
		for _, n := range rest {
			w.escape(n)
		}
	default:
		w.specifiers(keyword, rest)
	}
}

// control follows a statement that decides which others run, and reports whether this is one.
func (w *walker) control(keyword, second string, rest []*Node) bool {
	switch {
	case keyword == "DO":
		w.loop(second, rest)
	case keyword == "IF" && len(rest) > 2 && rest[len(rest)-2].Text == "," && labelPattern.MatchString(rest[len(rest)-1].Text):
		w.read(rest[0])
		for _, label := range rest[1:] {
			if label.Text != "," {
				w.jump(label.Text, w.isMode(rest[:1]))
			}
		}
		w.jumps, w.defined = true, nil
	case keyword == "IF" || keyword == "SELECT":
		c := &construct{branches: true, guards: len(w.guards), mode: w.isMode(rest)}
		w.test(c, rest)
		w.guard(rest)
		if keyword == "SELECT" || len(rest) == 1 && second == ".false." {
			w.defined = nil
		}
	case keyword == "ELSE" && second != "WHERE", keyword == "CASE":
		isDefault := len(rest) == 0 || len(rest[0].Children) == 2 && rest[0].Children[0].orNil() == nil && rest[0].Children[1].orNil() == nil
		if n := len(w.open) - 1; n >= 0 && w.open[n].branches {
			c := w.open[n]
			c.after, w.defined, c.exhaustive = meet(c.after, w.defined), c.before, c.exhaustive || isDefault
		}
		w.read(rest...)
	case keyword == "WHERE":
		w.read(rest...)
		w.open = append(w.open, &construct{branches: true, before: w.defined, guards: len(w.guards)})
	case keyword == "FORALL":
		w.read(rest...)
		w.open = append(w.open, &construct{})
	case keyword == "ENDIF" || keyword == "END" && second != "BLOCK" && second != "ASSOCIATE":
		w.close()
	case keyword == "GOTO":
		w.read(rest...)
		w.jump(second, false)
		w.jumps, w.defined = true, nil
	case keyword == "RETURN":
		w.act(nil)
		w.read(rest...)
		w.noteReturn()
		w.jumps = true
	case keyword == "STOP" || keyword == "ERROR":
		w.act(nil)
		w.read(rest...)
		w.defined = nil
	case keyword == "EXIT" || keyword == "CYCLE":
		w.act(nil)
		w.jumps = true
	default:
		return false
	}
	return true
}

// test reads a condition, and opens its construct.
func (w *walker) test(c *construct, condition []*Node) {
	w.testing = c
	w.read(condition...)
	w.testing, c.before = nil, w.defined
	c.onState = slices.ContainsFunc(c.relies, func(r reliance) bool { return r.symbol.static != "" && w.Of(r.symbol).priming == unprimed })
	w.open = append(w.open, c)
}

func (w *walker) jump(label string, byMode bool) {
	w.act(nil)
	w.mayJump(label)
	if !w.passed[label] && w.defined != nil && (byMode || w.inMode()) {
		w.modeJumps[label] = true
	}
}

// output reads an item of a WRITE. A message is formatted, and shows only scalars.
func (w *walker) output(item []*Node) {
	last, isScalar := w.unit.Designated(item[0])
	if w.inMessage = w.formatted && (last == nil || isScalar); !w.inMessage {
		w.act(nil)
	}
	w.read(item...)
	w.inMessage = false
}

func (w *walker) loop(second string, rest []*Node) {
	w.act(nil)
	c := &construct{}
	if labelPattern.MatchString(second) {
		c.end, rest = second, rest[1:]
	}
	if len(rest) != 5 || rest[1].Text != "=" {
		w.read(rest...)
		w.open = append(w.open, c)
		return
	}
	w.read(rest[2:]...)
	w.noteIndexes(rest[2:]...)
	w.write(rest[0])
	if step, _ := rest[4].Integer(); step == 1 {
		c.index, c.from, c.to = rest[0], rest[2], rest[3]
	}
	c.certain = true
	for _, bound := range rest[2:4] {
		bound.Walk(func(n *Node) {
			if u := w.usages[w.variable(n)]; u != nil && u.Written && len(w.open) > 0 {
				c.certain = false
			}
		})
	}
	w.open = append(w.open, c)
}

func (w *walker) close() {
	n := len(w.open) - 1
	if n < 0 {
		return
	}
	c := w.open[n]
	c.closed, w.open = true, w.open[:n]
	if !c.branches {
		return
	}
	w.settle(c)
	// After a branch that leaves, all the rest depends on the condition.
	if w.defined != nil {
		w.guards = w.guards[:c.guards]
	}
	if w.defined = meet(c.after, w.defined); !c.exhaustive {
		w.defined = meet(w.defined, c.before)
	}
}

// guard notes the static data in a condition.
func (w *walker) guard(condition []*Node) {
	for _, n := range condition {
		n.Walk(func(n *Node) {
			if s := w.variable(n); s != nil && s.static != "" {
				w.guards, w.tested = append(w.guards, s), append(w.tested, s)
			}
		})
	}
}

// outputs are the specifiers that any statement sets.
var outputs = []string{"IOSTAT", "IOMSG", "STAT", "ERRMSG", "NEWUNIT", "SIZE"}

// specifiers reads any other statement, such as READ UNIT=5 IOSTAT=s.
func (w *walker) specifiers(keyword string, items []*Node) {
	if keyword == "READ" || keyword == "WRITE" || keyword == "IOLENGTH" {
		w.transfer = keyword
		w.formatted = keyword == "WRITE" && len(items) > 2 && slices.ContainsFunc(items, func(n *Node) bool { return n.Text == "FMT" }) &&
			!w.isText(items[2])
	}
	if keyword == "WRITE" && w.formatted {
		for _, c := range w.open {
			c.writes = true
		}
	} else if keyword != "DT_END" && keyword != "FLUSH" && keyword != "NOP" && keyword != "CONTINUE" {
		w.act(nil)
	}
	allocates := keyword == "ALLOCATE" || keyword == "DEALLOCATE"
	for i, n := range items {
		key := ""
		if i >= 2 && items[i-1].Text == "=" {
			key = items[i-2].Text
		}
		switch {
		case key == "NML":
			w.namelist(n.Text)
		case key == "ERR" || key == "END" || key == "EOR":
			w.mayJump(n.Text)
		case key == "MOLD": // only its shape is used
		case allocates && key == "" && n.parts == nil && w.aliases[w.unit.Variable(n)] != nil:
			w.read(n.Children...)
			w.aliases[w.unit.Variable(n)] = nil
		case slices.Contains(outputs, key),
			keyword == "WRITE" && key == "UNIT" && w.isText(n),
			keyword == "INQUIRE" && key != "UNIT" && key != "FILE",
			allocates && key == "":
			w.write(n)
			if s := w.variable(n); s != nil && keyword == "ALLOCATE" && key == "" && n.parts == nil {
				w.Of(s).allocates = true
			}
		default:
			w.read(n)
		}
	}
}

func (w *walker) isText(n *Node) bool {
	last, _ := w.unit.Designated(n)
	return last != nil && last.Type.Base == "CHARACTER"
}

func (w *walker) namelist(name string) {
	group := w.unit.Lookup(name)
	if group == nil {
		return
	}
	for _, member := range group.members {
		s := w.unit.Lookup(member)
		if s == nil {
			continue
		}
		if n := (&Node{kind: variableNode, owner: s.unit.Name, Text: member}); w.transfer != "READ" {
			w.read(n)
		} else if s := w.variable(n); s != nil { // the input may leave out any member
			w.Of(s).Read = true
			w.store(s, &Usage{writer: w.name, overwritten: true, stored: true, inAnyMode: true})
		}
	}
}
