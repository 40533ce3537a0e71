package fsource

import (
	"cmp"
	"slices"
	"strings"
)

// This file follows the names that stand for other variables: pointers, and those of ASSOCIATE and SELECT TYPE.

// A block is an open BLOCK or ASSOCIATE construct. SELECT TYPE is one of those, with an ASSOCIATE for each case.
type block struct {
	owner       string             // of its variables, unless the construct has a name
	names       map[string]*Symbol // what each stands for, or nil for an expression
	selector    *Symbol            // whose name the dump does not show
	isNameless  bool
	temporaries []string // that stand for the selector in the cases
}

// variable returns what n refers to, or nil.
func (w *walker) variable(n *Node) *Symbol {
	if n != nil && n.component != nil {
		return n.component
	}
	return cmp.Or(w.target(n), w.program.statics.canonical(w.unit.Variable(n)))
}

// target returns what n stands for, or nil if it is no other name for a variable.
func (w *walker) target(n *Node) *Symbol {
	s := w.unit.Variable(n)
	if s != nil && s.Is("ASSOCIATE-VAR") {
		for _, b := range slices.Backward(w.blocks) {
			if target, ok := b.names[n.Text]; ok && (b.owner == n.owner || b.owner == "") {
				return target
			}
		}
	}
	return w.aliases[s]
}

func (w *walker) isAlias(n *Node) bool { return w.target(n) != nil }

// associate opens a block with the pairs "name = selector".
func (w *walker) associate(items []*Node) {
	b := &block{names: map[string]*Symbol{}}
	for i := 1; i < len(items); i++ {
		if items[i-1].Text != "=" {
			continue
		}
		target := w.variable(items[i])
		if target == nil {
			w.read(items[i])
		} else {
			w.read(slices.Concat(items[i].Children, items[i].parts)...)
		}
		if i >= 2 {
			b.names[items[i-2].Text] = target
			continue
		}
		b.selector, b.isNameless = target, true
		if outer := len(w.blocks) - 1; outer >= 0 {
			for _, name := range w.blocks[outer].temporaries {
				w.blocks[outer].names[name] = target
			}
		}
	}
	w.blocks = append(w.blocks, b)
}

// declare reads a name of the block that has just been opened.
func (w *walker) declare(name string) {
	if len(w.blocks) == 0 {
		return
	}
	switch b, s := w.blocks[len(w.blocks)-1], w.unit.inBlocks[name]; {
	case strings.HasPrefix(name, "block@"):
		b.owner = name
	case strings.HasPrefix(name, "__tmp_"):
		b.temporaries = append(b.temporaries, name)
	case b.isNameless && s != nil && s.Is("ASSOCIATE-VAR"):
		b.names[name] = b.selector
	}
}

// point reads a pointer assignment.
func (w *walker) point(pointer *Node, target []*Node) {
	for _, n := range target {
		w.escape(n)
	}
	w.hold(pointer, w.addresses(target[0], true))
	s, to := w.unit.Variable(pointer), w.variable(target[0])
	if s == nil || pointer.parts != nil || pointer.component != nil || w.program.statics.canonical(s).static != "" {
		if from := w.variable(pointer); from != nil && to != nil && from.static != "" && to.static != "" {
			w.program.statics.notePointer(from, to)
		}
		w.write(pointer)
		return
	}
	if s.isDummy() || s.Is("RESULT") {
		w.aliases[s] = nil
		w.write(pointer)
	}
	// Where branches point it at different static data, what is written through it may be any of them.
	if old := w.aliases[s]; old != nil && old.static != "" && w.inBranch() && !slices.Contains(w.alsoAt[s], old) {
		w.alsoAt[s] = append(w.alsoAt[s], old)
	} else if !w.inBranch() {
		delete(w.alsoAt, s)
	}
	w.aliases[s] = to
}

// addresses returns the arguments whose addresses are in the value of n, or in a pointer to n.
func (w *walker) addresses(n *Node, isPointedAt bool) (arguments []*Symbol) {
	s := w.variable(n)
	switch {
	case n.kind == callNode && address.MatchString(n.Text) && len(n.Children) > 0:
		return w.addresses(n.Children[0].actual(), true)
	case s == nil:
		return nil
	case isPointedAt && s.isDummy() && !s.Is("VALUE") && !s.IsProcedure() && !w.throughPointer(n):
		return []*Symbol{s}
	}
	if last, _ := w.unit.Designated(n); isPointedAt || last != nil && (last.Type.Base == "DERIVED" || last.Type.Base == "CLASS") {
		return w.holding[s]
	}
	return nil
}

// throughPointer reports whether n is what a pointer component points at, which is no part of its variable.
func (w *walker) throughPointer(n *Node) bool {
	path := w.unit.path(n)
	return len(path) > 1 && slices.ContainsFunc(path[1:], func(c *Symbol) bool { return c.Is("POINTER") })
}

// hold records that the addresses of some arguments are put in a variable.
func (w *walker) hold(in *Node, arguments []*Symbol) {
	s := w.variable(in)
	if own := w.unit.Variable(in); own != nil && own.Is("POINTER") && in.parts == nil && in.component == nil {
		s = w.program.statics.canonical(own) // the pointer itself, not what it pointed at
	}
	for _, argument := range arguments {
		switch {
		case s == nil || s == argument:
		case s.static != "" || s == w.result:
			w.Of(argument).kept = true
		case s.isDummy():
			if u := w.Of(argument); !slices.Contains(u.keptIn, s) {
				u.keptIn = append(u.keptIn, s)
			}
		case !slices.Contains(w.holding[s], argument):
			w.holding[s] = append(w.holding[s], argument)
		}
	}
}

// inheritKept records where a callee puts the address of one of its actual arguments.
func (w *walker) inheritKept(actual *Node, inner *Usage, callee *Procedure, actuals []*Node) {
	if !inner.kept && inner.keptIn == nil {
		return
	}
	arguments, kept := w.addresses(actual, true), inner.kept
	for _, in := range inner.keptIn {
		if i := slices.Index(callee.Symbol.Formals, in.Name); i >= 0 && in.unit == callee.Unit {
			w.hold(actuals[i], arguments)
		} else { // an argument of its host
			kept = true
		}
	}
	for _, argument := range arguments {
		w.Of(argument).kept = w.Of(argument).kept || kept
	}
}
