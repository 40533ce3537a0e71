package vector

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/partition/internal/affine"
	"github.com/trine-hpc/trine/partition/internal/asm"
	"github.com/trine-hpc/trine/partition/internal/lanes"
	"github.com/trine-hpc/trine/partition/internal/lists"
	"github.com/trine-hpc/trine/partition/internal/source"
)

// A reader turns one loop into a kernel, by running an iteration on symbols.
type reader struct {
	*source.Syntax
	*lanes.Kernel
	header
	names    *names
	loop     ast.Stmt
	iterator *affine.Symbol
	next     string      // the variable with the first count that is still to do
	end      affine.Expr // the bound
	over     string      // the slice that it ranges over
	setUp    []string    // statements that evaluate the header

	state   state
	path    *lanes.Node // the lanes that reach the statement in hand
	locals  map[types.Object]place
	results []place // of the call being inlined
	depth   int     // of that call
	floor   int     // the least depth whose variables may be assigned
	spent   int

	storages   int
	streams    []*storage
	outsiders  []*storage // the variables that it assigns
	written    []string   // their texts
	exposed    []string   // the local variables with arrays that it treats as slices
	again      bool       // one of either was found only now, so that what was read of it is wrong
	watched    []place    // the numbers that it reads once, and which a store might change
	bounding   []place    // those in its bound
	symbols    map[string]*affine.Symbol
	parameters []string
	guards     []string
	wraps      []wrap
	exits      bool // it has a break, a return or a panic

	carried    []*storage // the outsiders that the kernel updates
	leavesLast bool       // the loop itself must do the last iteration, to set the others
}

// An obstacle keeps a loop as it is.
type obstacle struct {
	at   ast.Node
	text string
}

func (r *reader) refuse(at ast.Node, format string, args ...any) {
	panic(obstacle{at, fmt.Sprintf(format, args...)})
}

// Limits on a body, once its calls are inlined and its short loops unrolled.
const (
	maxSteps    = 100_000
	maxNodes    = 5000
	maxPointers = 100
)

func (r *reader) spend(at ast.Node) {
	if r.spent++; r.spent > maxSteps || r.Len() > maxNodes || len(r.Strides) > maxPointers {
		r.refuse(r.loop, "it has more than %d operations or %d slices", maxNodes, maxPointers)
	}
}

// read returns the reader of a loop, or what prevents one.
func read(s *source.Syntax, n *names, loop ast.Stmt, reassociate bool) (r *reader, failure *obstacle) {
	defer func() {
		if thrown := recover(); thrown != nil {
			o, ok := thrown.(obstacle)
			if !ok {
				panic(thrown)
			}
			r, failure = nil, &o
		}
	}()
	h, text := headerOf(s.Info, loop)
	if text != "" {
		return nil, &obstacle{loop, text}
	}
	for r = (&reader{again: true}); r.again; {
		r = &reader{Syntax: s, Kernel: &lanes.Kernel{Graph: new(lanes.Graph)}, header: h, names: n, loop: loop, written: r.written, exposed: r.exposed,
			state: state{}, locals: map[types.Object]place{}, symbols: map[string]*affine.Symbol{}}
		r.path = r.Bool(true)
		r.begin()
		r.run(h.body.List)
	}
	r.finish(reassociate)
	return r, nil
}

func (r *reader) source(n ast.Node) string { return r.Text(n.Pos(), n.End()) }

// begin reads the header.
func (r *reader) begin() {
	name := "i"
	if r.counter != nil {
		name = r.counter.Name()
	}
	r.iterator, r.next = &affine.Symbol{Name: name, Iterator: true}, r.names.free(name+"Next")
	count := affine.Of(r.iterator)
	if r.outer && !r.isPrivate(r.counter) {
		r.refuse(r.loop, "its counter %s has other names, or is a global", name)
	}
	r.bindCounter(r.header, count, r.loop)
	r.pin(r.loop)
	if r.first != nil {
		bound := r.value(r.bound)
		if bound.sum == nil || bound.sum.Has(r.iterator) {
			r.refuse(r.bound, "its bound %s varies", r.Quote(r.bound))
		}
		r.end, r.bounding, r.setUp = *bound.sum, r.watched, []string{r.next + " := " + r.source(r.first)}
		return
	}
	// A range is evaluated once.
	over, t := r.source(r.bound), r.typeOf(r.bound)
	_, array := t.Underlying().(*types.Array)
	id, named := r.bound.(*ast.Ident)
	switch r.setUp = []string{r.next + " := 0"}; {
	case array && (r.item != nil || !named):
		r.refuse(r.bound, "it ranges over a copy of an array; range over a slice of it")
	case elementType(t) == nil:
		over = r.names.free(name + "End")
		r.end, r.setUp = affine.Of(r.symbol(over)), append(r.setUp, over+" := "+r.as(intType, r.source(r.bound)))
		return
	case !named || r.counter != nil && id.Name == r.counter.Name() || r.item != nil && id.Name == r.item.Name():
		over = r.names.free(name + "Range")
		r.setUp = append(r.setUp, over+" := "+r.source(r.bound))
	}
	if r.end, r.over = affine.Of(r.symbol(r.universal("len")+"("+over+")")), over; r.item != nil {
		if !isSized(r.item.Type()) {
			r.refuse(r.bound, "the type of %s is generic, or not known", r.item.Name())
		}
		r.declare(r.item, r.read(r.elementOf(over, r.item.Type(), integer(intType, count), r.bound), r.bound), r.loop)
	}
}

// finish makes the kernel of what the iteration has assigned.
func (r *reader) finish(reassociate bool) {
	switch {
	case r.state == nil:
		r.refuse(r.loop, "it never gets to a second iteration")
	case r.wraps != nil && (r.exits || r.step != 1 || r.inclusive || r.outer):
		r.refuse(r.loop, "it has a periodic index, and either can end early or does not count its own counter up by 1 while less than a bound")
	}
	for _, w := range r.wraps {
		if strings.Contains(strings.Join(r.guards, " "), w.name) {
			r.refuse(r.loop, "it takes its counter from a periodic index")
		}
	}
	var assigned []cell
	outputs := []*lanes.Node{r.Leave}
	for _, c := range cells(r.state) {
		switch s := r.state[c]; {
		case c.outside != nil:
			assigned = append(assigned, c)
		case c.stream != nil && !s.mask.Is(false):
			store := lanes.Store{Access: lanes.Access{Pointer: c.stream.pointer, Offset: c.offset, Size: sizeOf(s.typ)}, Value: r.stored(r.vector(s.value, r.loop), s.typ)}
			if !s.mask.Is(true) {
				store.Mask = r.Resize(s.mask, store.Value.Type)
			}
			r.Stores, outputs = append(r.Stores, store), append(outputs, store.Value, store.Mask)
		}
	}
	kinds := r.carry(assigned, outputs)
	if len(r.Stores)+len(r.Carries) == 0 && !r.exits {
		r.refuse(r.loop, "it computes nothing that it keeps")
	}
	if !r.Arrange(asm.VectorBytes, reassociate) {
		r.refuseOrder()
	}
	for i, c := range r.Carries {
		c.Final.Value = r.stored(c.Final.Value, kinds[i])
	}
	r.checkDependences()
	for _, p := range r.bounding {
		if r.wraps != nil && r.mayChange(p) {
			r.refuse(r.loop, "it has a periodic index, and may change its own bound")
		}
	}
	for _, name := range []string{"int", "uint", "len"} {
		r.universal(name)
	}
}

// carry makes carries of the variables whose values pass from one iteration to the next, and returns their types.
func (r *reader) carry(assigned []cell, outputs []*lanes.Node) (kinds []types.Type) {
	var finals []*lanes.Node
	for _, c := range assigned {
		finals = append(finals, r.state[c].node)
	}
	feeding, used := lanes.Needed(outputs...), lanes.Needed(finals...)
	for _, s := range r.outsiders {
		own := lists.Filter(assigned, func(c cell) bool { return c.storage == s })
		among := func(nodes []*lanes.Node) bool {
			return slices.ContainsFunc(nodes, func(n *lanes.Node) bool { return n.Op == lanes.Carried && int(n.Bits>>4) == s.id })
		}
		switch {
		case among(feeding) || len(own) == 0 && among(used):
			r.refuse(r.loop, "each iteration needs %s from the one before", s.outside.text)
		case len(own) == 0, !among(used) && r.isDead(*s.outside): // the first is assigned only on the way out
			continue
		case !among(used) && !r.exits:
			r.leavesLast = true
			continue
		}
		for _, c := range own {
			v := r.state[c].value
			at := lanes.Access{Pointer: len(r.Strides), Offset: c.offset, Size: sizeOf(v.typ)}
			old, next := r.initial(c, v.typ, r.loop).node, r.vector(v, r.loop)
			if is(v.typ, types.IsBoolean) {
				next = r.Resize(next, old.Type)
			}
			r.Carries, kinds = append(r.Carries, &lanes.Carry{Node: old, Initial: r.load(at, v.typ), Next: next, Final: lanes.Store{Access: at, Value: old},
				InMemory: s.outside.reach != private}), append(kinds, v.typ)
		}
		r.carried, r.Strides = append(r.carried, s), append(r.Strides, 0)
	}
	return kinds
}

// isDead reports whether a variable is used nowhere but in the kernel, which lacks the loop's ways out.
func (r *reader) isDead(p place) bool {
	v, ok := r.visible(p.text).(*types.Var)
	return ok && !r.exits && p.reach == private && v.Kind() == types.LocalVar && r.UsedOnlyIn(v, r.loop)
}

// ordered returns the variables that go through the lanes one after another, and whether --reassociate might free any.
func (r *reader) ordered() (text string, floats bool) {
	var list []string
	for _, c := range r.Carries {
		if name := r.carried[c.Final.Pointer-len(r.streams)].outside.text; c.Fold == 0 && !slices.Contains(list, name) {
			list, floats = append(list, name), floats || c.Reassociable
		}
	}
	return strings.Join(list, " and "), floats
}

func (r *reader) refuseOrder() {
	text, floats := r.ordered()
	if floats {
		r.refuse(r.loop, "the last bits of %s depend on the order of its terms, which only --reassociate changes", text)
	}
	r.refuse(r.loop, "each iteration needs %s from the one before", text)
}
