package lanes

import (
	"math"
	"slices"
)

// A Kernel is a loop. It is called with a number of iterations, no fewer than its lanes, then its pointers
// and its parameters. It returns how many it has done.
type Kernel struct {
	*Graph
	Name       string
	Strides    []int  // of the pointers, in bytes; 0 for a variable's
	Parameters []Type // a mask is passed as a bool
	Masks      []bool // which are
	Stores     []Store
	Carries    []*Carry
	Lanes      int
}

// A Store writes the lanes of a mask, or all if that is nil. With a stride of 0 it writes the first.
type Store struct {
	Access
	Value, Mask *Node
	Edge        bool // the loop writes the other lanes too, in another vector
}

// A Carry is a variable that passes from one vector to the next.
type Carry struct {
	Node          *Node // the [Carried] one
	Initial, Next *Node
	Final         Store // in terms of Node
	InMemory      bool  // the loop itself stores it in each iteration, and waits to load it again
	// Fold is the operation of a reduction that each lane does for itself. Otherwise it is 0, and all lanes have the same value.
	Fold Op
	// Reassociable says that it would be such a reduction, if its last bits might change.
	Reassociable bool
}

// Partial returns the stores of a vector that does only the lanes of a mask, or nil if the kernel does whole vectors only.
func (k *Kernel) Partial() (mask *Node, stores []Store) {
	if k.Carries != nil || k.Leave != nil {
		return nil, nil
	}
	mask = k.Leaf(Carried, k.Widest(), 0)
	for _, s := range k.Stores {
		live := k.Resize(mask, s.Value.Type)
		if s.Mask != nil {
			live = k.Both(live, s.Mask)
		}
		stores = append(stores, Store{s.Access, s.Value, live, s.Mask == nil})
	}
	return mask, stores
}

// Widest returns the integer type of the widest lane.
func (k *Kernel) Widest() Type {
	if slices.ContainsFunc(k.Body(), func(n *Node) bool { return n.Type.Size() == 8 }) {
		return Int64
	}
	return Int32
}

// Body returns the nodes that each vector needs.
func (k *Kernel) Body() []*Node {
	roots := []*Node{k.Leave}
	for _, s := range k.Stores {
		roots = append(roots, s.Value, s.Mask)
	}
	for _, c := range k.Carries {
		roots = append(roots, c.Next)
	}
	return Needed(roots...)
}

// dependents returns the nodes, of those that some roots need, which depend on anything carried.
func dependents(roots ...*Node) map[*Node]bool {
	found := map[*Node]bool{}
	for _, n := range Needed(roots...) {
		found[n] = n.Op == Carried || slices.ContainsFunc(n.Args(), func(arg *Node) bool { return found[arg] })
	}
	return found
}

// Arrange chooses the lanes for vectors of so many bytes. The carries come as one iteration changes them, and it makes them
// a vector's. It reports whether the vectors gain anything.
func (k *Kernel) Arrange(vectorBytes int, reassociate bool) (gains bool) {
	body := k.Body()
	k.Lanes = vectorBytes / k.Widest().Size()
	nexts := make([]*Node, len(k.Carries))
	for i, c := range k.Carries {
		nexts[i] = c.Next
	}
	varies := dependents(body...)
	var ordered []*Carry
	for i, c := range k.Carries {
		if slices.Contains(Needed(slices.Delete(slices.Clone(nexts), i, i+1)...), c.Node) || !k.reduce(c, varies, reassociate) {
			ordered = append(ordered, c)
		}
	}
	inputs := k.takeInOrder(ordered, varies)

	work := 2 * len(k.Stores)
	for _, c := range k.Carries {
		if c.InMemory {
			work += 3
		}
	}
	for _, n := range body {
		switch {
		case varies[n] || n.Op <= Load:
		case n.Op == Div || n.Op == Sqrt:
			work += 8
		default:
			work++
		}
	}
	return work >= 3*inputs
}

// reduce makes a carry a reduction of each lane's own, and reports whether that gives the same result.
func (k *Kernel) reduce(c *Carry, varies map[*Node]bool, reassociate bool) bool {
	t, fold, rounds, known := c.Node.Type, Op(0), false, map[*Node]bool{c.Node: true}
	var folds func(n *Node) bool
	folds = func(n *Node) (ok bool) {
		if ok, seen := known[n]; seen {
			return ok
		}
		defer func() { known[n] = ok }()
		o := &n.Operation
		if n.whole != nil {
			o = n.whole
		}
		op, old, term := o.Op, o.X[0], o.X[1]
		switch {
		case op == Select:
			return !varies[o.X[0]] && folds(o.X[1]) && folds(o.X[2])
		case len(o.Args()) != 2:
			return false
		case op == Sub:
			op = Add
		case varies[term]:
			old, term = term, old
		}
		// Only a zero's sign shows which of equal numbers came first.
		exact := op >= Min || op == Greater && term == o.X[0] && k.isAbs(term) || !t.IsFloat() && slices.Contains([]Op{Add, Mul, And, Or, Xor}, op)
		inexact := op == Add || op == Mul || (op == Greater || op == Lesser) && term == o.X[0]
		if varies[term] || fold != 0 && fold != op || !exact && !inexact {
			return false
		}
		fold, rounds = op, rounds || !exact
		return folds(old)
	}
	if !folds(c.Next) || fold == 0 {
		return false
	}
	if c.Reassociable = rounds && !reassociate; c.Reassociable {
		return false
	}
	total := c.Initial
	for lane := range k.Lanes {
		total = k.Apply(fold, k.lane(c.Node, lane), total)
	}
	switch c.Fold, c.Final.Value = fold, total; {
	case fold == Add && t.IsFloat():
		c.Initial = k.Float(t, math.Copysign(0, -1))
	case fold == Mul && t.IsFloat():
		c.Initial = k.Float(t, 1)
	case fold == Add || fold == Xor:
		c.Initial = k.Int(t, 0)
	case fold == Mul:
		c.Initial = k.Int(t, 1)
	}
	return true
}

// takeInOrder has carries go through the lanes one after another, as the loop itself does. It returns
// the number of vectors that are taken apart for that.
func (k *Kernel) takeInOrder(carries []*Carry, varies map[*Node]bool) (inputs int) {
	var nexts []*Node
	values := map[*Node]*Node{}
	for _, c := range carries {
		nexts, values[c.Node] = append(nexts, c.Next), c.Node
	}
	for lane := range k.Lanes {
		in := func(n *Node) *Node {
			if varies[n] {
				return values[n]
			}
			return k.lane(n, lane)
		}
		taken := map[*Node]bool{}
		for _, n := range Needed(nexts...) {
			if o := n.Operation; varies[n] && n.Op != Carried {
				for i, arg := range n.Args() {
					if o.X[i] = in(arg); !varies[arg] && o.X[i] != arg {
						taken[arg] = true
					}
				}
				values[n] = k.node(o)
			}
		}
		for i, c := range carries {
			c.Next = in(nexts[i])
		}
		for _, c := range carries {
			values[c.Node] = c.Next
		}
		inputs = len(taken)
	}
	return inputs
}

// Copy returns x as a node that is computed, and so outlasts a change to the memory or the carry that it came from.
func (g *Graph) Copy(x *Node) *Node {
	if x == nil || x.Op != Load && x.Op != Carried {
		return x
	}
	return g.op(Copy, x)
}
