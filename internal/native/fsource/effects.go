package fsource

import (
	"maps"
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
	guards        int // how many the walker had before it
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

	aliases map[*Symbol]*Symbol   // what ASSOCIATE names and local pointers stand for
	hidden  []map[*Symbol]*Symbol // what the names of each open ASSOCIATE stood for outside it
	guards  []*Symbol             // the static data on whose value it depends whether this statement runs
	tested  []*Symbol             // all that have been guards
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
	w := walker{Effects: NoEffects(), flow: newFlow(), program: p, name: proc.Symbol.Name, unit: proc.Unit, aliases: map[*Symbol]*Symbol{}}
	for _, s := range w.unit.Symbols {
		for _, b := range s.Dims {
			w.read(b.Lower, b.Upper)
		}
	}
	w.statements(proc.statements())
	w.noteReturn()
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
		}
		if w.defined != nil {
			lastDefined = w.defined
		} else if strings.HasPrefix(text, "ENTRY ") {
			lastDefined = nil // what follows is another ENTRY's, up to a label that was jumped to
		}
		w.statement(parseNodes(text))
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
	case keyword == "END" && second == "ASSOCIATE" && len(w.hidden) > 0:
		last := len(w.hidden) - 1
		maps.Copy(w.aliases, w.hidden[last])
		w.hidden = w.hidden[:last]
	case keyword == "ASSOCIATE":
		w.associate(rest)
	case keyword == "POINTER" && len(rest) > 2:
		w.point(rest[1], rest[2:])
	case keyword == "CALL":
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
				w.mayJump(label.Text)
			}
		}
		w.jumps, w.defined = true, nil
	case keyword == "IF" || keyword == "SELECT":
		w.read(rest...)
		w.open = append(w.open, &construct{branches: true, before: w.defined, guards: len(w.guards)})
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
		w.mayJump(second)
		w.jumps, w.defined = true, nil
	case keyword == "RETURN":
		w.read(rest...)
		w.noteReturn()
		w.jumps = true
	case keyword == "STOP" || keyword == "ERROR":
		w.read(rest...)
		w.defined = nil
	case keyword == "EXIT" || keyword == "CYCLE":
		w.jumps = true
	default:
		return false
	}
	return true
}

func (w *walker) loop(second string, rest []*Node) {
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
	}
	allocates := keyword == "ALLOCATE" || keyword == "DEALLOCATE"
	for i, n := range items {
		key := ""
		if i >= 2 && items[i-1].Text == "=" {
			key = items[i-2].Text
		}
		s := w.variable(n)
		switch {
		case key == "NML":
			w.namelist(n.Text)
		case key == "ERR" || key == "END" || key == "EOR":
			w.mayJump(n.Text)
		case key == "MOLD": // only its shape is used
		case allocates && key == "" && n.parts == nil && w.isAlias(n) && w.unit.Variable(n).Is("POINTER"):
			w.read(n.Children...)
			w.alias(w.unit.Variable(n), nil)
		case slices.Contains(outputs, key),
			keyword == "WRITE" && key == "UNIT" && s != nil && s.Type.Base == "CHARACTER",
			keyword == "INQUIRE" && key != "UNIT" && key != "FILE",
			allocates && key == "":
			w.write(n)
		default:
			w.read(n)
		}
	}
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
			w.store(s, &Usage{writer: w.name, overwritten: true, stored: true})
		}
	}
}

// associate reads the pairs "name = selector". SELECT TYPE and SELECT RANK show no name.
func (w *walker) associate(items []*Node) {
	inner, outer := map[*Symbol]*Symbol{}, map[*Symbol]*Symbol{}
	for i := 1; i < len(items); i++ {
		if items[i-1].Text != "=" {
			continue
		}
		var name *Symbol
		if i >= 2 {
			name = w.unit.inBlocks[items[i-2].Text]
		}
		if name != nil {
			inner[name], outer[name] = w.variable(items[i]), w.aliases[name]
		}
		if inner[name] == nil {
			w.escape(items[i])
		} else {
			w.read(slices.Concat(items[i].Children, items[i].parts)...)
		}
	}
	maps.Copy(w.aliases, inner)
	w.hidden = append(w.hidden, outer)
}

func (w *walker) point(pointer *Node, target []*Node) {
	for _, n := range target {
		w.escape(n)
	}
	if s := w.unit.Variable(pointer); s != nil && pointer.parts == nil && w.program.statics.canonical(s).static == "" {
		w.alias(s, target[0])
	} else {
		w.write(pointer)
	}
}
