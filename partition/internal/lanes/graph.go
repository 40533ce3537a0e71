// Package lanes describes a loop's body as a graph of operations on vectors, with one lane for each
// iteration. It has no control flow, and all its loads come before its stores. It knows no processor.
package lanes

import "math"

// A Type is what each lane holds. Narrower integers lie in an Int32. A mask is an integer with all bits set, or none.
type Type int

// The types.
const (
	Float64 Type = iota
	Float32
	Int64
	Int32
	Types // their number
)

// Size returns the bytes of a lane.
func (t Type) Size() int { return 8 >> (t % 2) }

// IsFloat reports whether t is Float64 or Float32.
func (t Type) IsFloat() bool { return t < Int64 }

// Integer returns the integer type of t's size.
func (t Type) Integer() Type { return Int64 + t%2 }

// An Op is what a node does. It reads its arguments' bits as its own type, unless it is a conversion.
type Op int

// The operations that a target must have.
const (
	Constant  Op = iota // Bits in every lane
	Parameter           // the one that Bits numbers
	Carried             // the value of the [Carry] that Bits numbers, before this vector's iterations
	Count               // how many iterations came before each lane's
	Load
	Copy
	Lane // the one that Bits numbers, in all

	Add
	Sub
	Mul
	MulHalves // of the low 32 bits, unsigned
	Div
	Sqrt
	FMA     // x*y + z, rounded once
	Round   // in the direction that Bits gives
	Lesser  // x < y ? x : y
	Greater // x > y ? x : y

	And
	AndNot // x &^ y
	Or
	Xor
	ShiftLeft
	ShiftRight
	ShiftRightSigned

	Equal
	Less
	LessOrEqual
	Select // x ? y : z

	From       // and one more for each type: the conversion of a number from that
	ZeroExtend = From + Op(Types)

	// These are made of the others. Only a [Carry] names them.
	Min = iota + Op(Types) - 1
	Max
	MathMin
	MathMax
)

// The directions of [Round], numbered as IEEE 754 lists them.
const (
	ToEven = iota
	Down
	Up
	ToZero
)

// A Node is one vector. Equal nodes of a graph are the same node.
type Node struct {
	Operation
	ID int // above those of its arguments
	// whole is the operation that this node ends, if that is made of several.
	whole *Operation
}

// An Operation is what makes a node.
type Operation struct {
	Op     Op
	Type   Type
	X      [3]*Node
	Bits   uint64
	Access Access // of a load
}

// Args returns the arguments.
func (o *Operation) Args() []*Node {
	n := 0
	for n < len(o.X) && o.X[n] != nil {
		n++
	}
	return o.X[:n]
}

// An Access is memory at a pointer, which moves by its stride in each iteration.
type Access struct {
	Pointer      int
	Offset, Size int // in bytes. One of fewer than 4 is unsigned
}

// A Graph makes nodes. The zero value is ready for use.
type Graph struct {
	nodes map[Operation]*Node
	// Leave is the lanes in which the graph does not hold, so that the loop itself must go on from that vector. It may be nil.
	Leave *Node
}

// Len returns the number of nodes so far.
func (g *Graph) Len() int { return len(g.nodes) }

func (g *Graph) node(o Operation) *Node {
	if g.nodes == nil {
		g.nodes = map[Operation]*Node{}
	}
	if g.nodes[o] == nil {
		g.nodes[o] = &Node{Operation: o, ID: len(g.nodes)}
	}
	return g.nodes[o]
}

// op returns an operation on the type of its first argument.
func (g *Graph) op(op Op, args ...*Node) *Node { return g.as(args[0].Type, op, args...) }

func (g *Graph) as(t Type, op Op, args ...*Node) *Node {
	o := Operation{Op: op, Type: t}
	copy(o.X[:], args)
	return g.node(o)
}

// Bits returns a constant with the given representation.
func (g *Graph) Bits(t Type, bits uint64) *Node {
	if t.Size() == 4 {
		bits &= math.MaxUint32
	}
	return g.node(Operation{Op: Constant, Type: t, Bits: bits})
}

// Int returns an integer constant.
func (g *Graph) Int(t Type, n int64) *Node { return g.Bits(t, uint64(n)) }

// Float returns a floating-point constant.
func (g *Graph) Float(t Type, x float64) *Node {
	if t == Float32 {
		return g.Bits(t, uint64(math.Float32bits(float32(x))))
	}
	return g.Bits(t, math.Float64bits(x))
}

// Bool returns a constant mask.
func (g *Graph) Bool(b bool) *Node {
	if b {
		return g.Int(Int32, -1)
	}
	return g.Int(Int32, 0)
}

// Is reports whether a mask is that constant.
func (n *Node) Is(b bool) bool { return n.Op == Constant && (n.Bits != 0) == b }

// Leaf returns a [Parameter] or what is [Carried].
func (g *Graph) Leaf(op Op, t Type, number int) *Node {
	return g.node(Operation{Op: op, Type: t, Bits: uint64(number)})
}

// Count returns how many iterations came before each lane's.
func (g *Graph) Count() *Node { return g.as(Int64, Count) }

// Load returns what lies at an access.
func (g *Graph) Load(t Type, a Access) *Node { return g.node(Operation{Op: Load, Type: t, Access: a}) }

func (g *Graph) lane(x *Node, k int) *Node {
	if x.Op == Constant || x.Op == Parameter {
		return x
	}
	return g.node(Operation{Op: Lane, Type: x.Type, X: [3]*Node{x}, Bits: uint64(k)})
}

// LeaveIf adds to [Graph.Leave].
func (g *Graph) LeaveIf(mask *Node) {
	if g.Leave != nil {
		mask = g.Either(g.Leave, mask)
	}
	g.Leave = mask
}

// Needed returns the nodes that some roots need, each after its arguments. A root may be nil.
func Needed(roots ...*Node) (order []*Node) {
	seen := map[*Node]bool{nil: true}
	var visit func(n *Node)
	visit = func(n *Node) {
		if !seen[n] {
			seen[n] = true
			for _, arg := range n.Args() {
				visit(arg)
			}
			order = append(order, n)
		}
	}
	for _, n := range roots {
		visit(n)
	}
	return order
}
