package fsource

import (
	"cmp"
	"slices"
	"strings"
)

// locate reads the subscripts of n, and returns its variable, or nil in unreachable code.
func (w *walker) locate(n *Node) *Symbol {
	w.read(n.Children...)
	w.read(n.parts...)
	if n.kind == variableNode {
		w.noteIndexes(n.Children...)
		w.noteIndexes(n.parts...)
	}
	s := w.variable(n)
	if s == nil || w.defined == nil {
		return nil
	}
	if s.isDummy() && s.Dims != nil {
		w.noteReach(n, s)
	}
	return s
}

func (w *walker) read(nodes ...*Node) {
	for _, n := range nodes {
		if n == nil || w.defined == nil {
			continue
		}
		if op, _ := n.Operation(); op != "" {
			w.combine(n)
		} else if n.kind == callNode && strings.Contains(n.Text, "dot_product") {
			w.combine(arguments(n.Children)...)
		}
		if n.kind == callNode {
			how := asFunction
			if n.isBinding {
				how = asBinding
			}
			w.call(n.Text, arguments(n.Children), how)
			continue
		}
		s := w.locate(n)
		if s == nil {
			continue
		}
		w.mayCall(n)
		w.noteLastingRead(n)
		u := w.Of(s)
		if u.setIn != nil && !u.setIn.closed && !n.Equal(u.setAt) {
			u.Set = false
		}
		u.Read, u.Fetched = u.Read || !u.Set, true
		w.fetch(s, w.readAccess(!n.IsSection()))
		w.depend(s, cmp.Or(w.inquiring, anyUse))
	}
}

// readAccess is surelyReads if a read that comes first in the text also runs first. A read of
// wholeBlock elements in a loop may be of none, until a later statement has written some.
func (w *walker) readAccess(oneElement bool) access {
	allRun := !slices.ContainsFunc(w.open, func(c *construct) bool { return !c.certain })
	if len(w.atLabel) == 0 && (len(w.open) == 0 || oneElement && allRun) {
		return surelyReads
	}
	return maybeReads
}

// fetch records a read. If s is still untouched, its first access becomes first.
func (w *walker) fetch(s *Symbol, first access) {
	u := w.Of(s)
	u.Exposed = u.Exposed || !w.isDefined(s)
	u.firstAccess = cmp.Or(u.firstAccess, first)
}

func (w *walker) assign(target *Node, value []*Node) {
	s, fresh := w.variable(target), true
	for _, n := range value {
		n.Walk(func(n *Node) {
			fresh = fresh && (w.variable(n) != s || !n.Equal(target) && !n.IsWhole() && !target.IsWhole())
		})
	}
	if !fresh {
		w.updating = s
	}
	w.combine(append([]*Node{target}, value...)...)
	w.read(value...)
	w.updating = nil
	w.noteCopy(target, w.cellsIn(value...)...)
	w.update(target, fresh)
	if w.isTime(value) {
		w.noteTime(s)
	}
	if len(value) == 1 {
		w.hold(target, w.addresses(value[0], false))
	}
	if len(value) == 1 && s != nil && s.IsInteger() && w.defined != nil {
		if i, ok := value[0].Integer(); ok {
			w.Of(s).assign(i)
		}
	}
}

// write records that n gets a value that does not depend on its old one.
func (w *walker) write(n *Node) {
	const fresh = true
	w.update(n, fresh)
}

// update records that n gets a value, which is fresh unless it is computed from its old one.
func (w *walker) update(n *Node, fresh bool) {
	s := w.locate(n)
	if s == nil {
		return
	}
	u, partial := w.Of(s), n.parts != nil || w.isAlias(n)
	// One element says nothing of the others, but a loop is taken to write those that are used.
	inLoop := slices.ContainsFunc(w.open, func(c *construct) bool { return !c.branches })
	how := &Usage{writer: w.name, overwritten: fresh, stored: true, inAnyMode: true}
	if fresh {
		how.priming = primed
	}
	for _, other := range w.alsoAt[w.unit.Variable(n)] {
		w.store(other, how)
	}
	how.defines = fresh && !partial && (n.IsWhole() || n.IsSection() || inLoop)
	w.store(s, how)
	if u.Set || u.Read || u.Escapes || w.jumps || partial {
		return
	}
	if n.IsWhole() {
		u.Set = len(w.open) == 0
	} else if w.covers(n, s) {
		u.Set = true
		if len(w.open) > 0 {
			u.setIn, u.setAt = w.open[0], n
		}
	}
}

// store records a write, by this procedure or by one that it calls.
func (w *walker) store(s *Symbol, how *Usage) {
	u := w.Of(s)
	u.Written, u.overwritten = true, u.overwritten || how.overwritten
	u.writer, u.setUpBy = cmp.Or(u.writer, how.writer), cmp.Or(u.setUpBy, how.setUpBy)
	u.firstAccess = cmp.Or(u.firstAccess, writes)
	u.inAnyMode, u.toggles = u.inAnyMode || how.inAnyMode && !w.inMode(), u.toggles || how.toggles
	u.allocates = u.allocates || how.allocates
	w.act(s)
	w.prime(s, how.priming)
	if how.defines && !s.wholeBlock {
		w.define(s)
	}
	switch {
	case !how.stored || s.static == "":
	case len(w.guards) == 0:
		u.stored = true
	case len(u.guards) == 0:
		u.guards = slices.Clone(w.guards)
	}
}

// classifyStore decides whether static data is only set up on first use: under a
// condition on other static data, which the procedure sets as well.
func (w *walker) classifyStore(s *Symbol, u *Usage) {
	isFlag := s.Type.Base == "LOGICAL" && u.Written && slices.Contains(w.tested, s)
	u.toggles = u.toggles || len(u.Values) > 1 && u.writer == w.name && slices.Contains(w.tested, s)
	switch {
	case isFlag:
		u.stored, u.setUpBy = false, cmp.Or(u.setUpBy, w.name)
	case slices.ContainsFunc(u.guards, func(guard *Symbol) bool { return w.usages[guard] != nil && w.usages[guard].Written }):
		u.setUpBy = cmp.Or(u.setUpBy, w.name)
	case u.guards != nil:
		u.stored = true
	}
}

// covers reports whether the open loops take n over all of the array s.
func (w *walker) covers(n *Node, s *Symbol) bool {
	subscripts := n.subscripts()
	if len(subscripts) != len(s.Dims) {
		return false
	}
	loops := slices.Clone(w.open)
	for k, subscript := range subscripts {
		i := slices.IndexFunc(loops, func(c *construct) bool {
			return subscript.Equal(c.index) && c.from.Equal(s.Dims[k].Lower) && c.to.Equal(s.Dims[k].Upper)
		})
		if i >= 0 {
			loops = slices.Delete(loops, i, i+1)
		} else if subscript.Text != ":" {
			return false
		}
	}
	return len(loops) == 0
}

func (w *walker) escape(n *Node) {
	if w.variable(n) == nil {
		w.read(n)
	} else if s := w.locate(n); s != nil {
		w.mayCall(n)
		u := w.Of(s)
		u.Escapes, u.overwritten, u.firstAccess = true, true, cmp.Or(u.firstAccess, writes)
		w.act(nil)
		w.depend(s, shapeUse)
		if s.static != "" {
			w.fetch(s, untouched)
		}
	}
}

// noteReach records how far the subscripts of an array argument go.
func (w *walker) noteReach(n *Node, s *Symbol) {
	subscripts := n.subscripts()
	if !isAll(n) && slices.ContainsFunc(subscripts, func(x *Node) bool { return x.Text != ":" && !x.IsWhole() }) {
		w.Of(s).scattered = true
	}
	if len(s.Dims) == 1 && len(subscripts) == 3 && subscripts[1].Text == ":" {
		subscripts = subscripts[2:]
	}
	for k := range s.Dims {
		if len(subscripts) != len(s.Dims) || n.IsWhole() || w.isAlias(n) {
			w.Of(s).reach(k, Reach{Unsure: true})
		} else {
			w.Of(s).reach(k, w.highest(subscripts[k]))
		}
	}
}

// highest follows a subscript through the open loops.
func (w *walker) highest(subscript *Node) Reach {
	v, offset, ok := subscript.Linear()
	for _, c := range slices.Backward(w.open) {
		if ok && v.Equal(c.index) {
			var more int
			v, more, ok = c.to.Linear()
			offset += more
		}
	}
	switch s := w.unit.Variable(v); {
	case ok && v == nil:
		return Reach{}
	case ok && s != nil && s.isDummy():
		return Reach{Bound: s, Offset: offset}
	default:
		return Reach{Unsure: true}
	}
}
