package asm

import (
	"math"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"

	"github.com/trine-hpc/trine/partition/internal/lanes"
)

// avo's own allocator cannot spill, so registers are chosen here.
const (
	temporary, second = vectorRegisters - 1, vectorRegisters - 2 // within one operation
	usable            = vectorRegisters - 2
	leastFree         = 4 // three arguments and a result
)

var vectors = []reg.VecPhysical{reg.Y0, reg.Y1, reg.Y2, reg.Y3, reg.Y4, reg.Y5, reg.Y6, reg.Y7, reg.Y8, reg.Y9, reg.Y10, reg.Y11, reg.Y12, reg.Y13, reg.Y14, reg.Y15}

func whole(r int) reg.Register { return vectors[r] }
func half(r int) reg.Register  { return vectors[r].AsX() }

// register returns as much of a register as the lanes of a type fill.
func (l *loop) register(r int, t lanes.Type) reg.Register {
	if l.Lanes*t.Size() < VectorBytes {
		return half(r)
	}
	return whole(r)
}

func (l *loop) at(h home, t lanes.Type) operand.Op {
	if h.register > 0 {
		return l.register(h.register-1, t)
	}
	return h.memory
}

func (l *loop) move(from, to operand.Op) {
	if from.Asm() != to.Asm() {
		l.add(x86.VMOVUPD(from, to))
	}
}

// A block is straight code for one vector of iterations. When registers run out, it gives up the
// value whose next use is furthest.
type block struct {
	*loop
	ahead   int                   // its first iteration, from the count in the register
	uses    map[*lanes.Node][]int // still to come
	held    []*lanes.Node         // by register
	locked  []bool                // by the operation in hand
	spilled map[*lanes.Node]operand.Mem
	stride  int // by which the scaled register is the count
	spare   int // the pointer in the spare register, or 0
}

// newBlock computes some roots, which may be nil.
func (l *loop) newBlock(ahead int, roots ...*lanes.Node) *block {
	b := &block{loop: l, ahead: ahead, uses: map[*lanes.Node][]int{}, held: make([]*lanes.Node, l.free), locked: make([]bool, l.free),
		spilled: map[*lanes.Node]operand.Mem{}}
	// The source's order keeps related values together.
	order := slices.DeleteFunc(lanes.Needed(roots...), func(n *lanes.Node) bool { return n.Op < lanes.Copy })
	slices.SortFunc(order, func(x, y *lanes.Node) int { return x.ID - y.ID })
	for i, n := range order {
		for _, arg := range n.Args() {
			b.uses[arg] = append(b.uses[arg], i)
		}
	}
	for i, n := range roots {
		b.uses[n] = append(b.uses[n], len(order)+i)
	}
	for _, n := range order {
		b.compute(n)
		b.unlock()
	}
	return b
}

func (b *block) unlock() { clear(b.locked) }

// take returns a register for a node.
func (b *block) take(n *lanes.Node) int {
	next := func(r int) int {
		switch {
		case b.locked[r]:
			return -1
		case len(b.uses[b.held[r]]) == 0 || b.held[r] == nil:
			return math.MaxInt
		}
		return b.uses[b.held[r]][0]
	}
	best := 0
	for r := range b.held {
		if next(r) > next(best) {
			best = r
		}
	}
	if old := b.held[best]; next(best) != math.MaxInt && old.Op >= lanes.Copy {
		if _, kept := b.spilled[old]; !kept {
			if len(b.spilled) == len(b.spills) {
				b.spills = append(b.spills, b.AllocLocal(VectorBytes))
			}
			b.spilled[old] = b.spills[len(b.spilled)]
			b.move(b.register(best, old.Type), b.spilled[old])
		}
	}
	b.held[best], b.locked[best], b.peak = n, true, max(b.peak, best+1)
	return best
}

// find returns the register that has a node, or -1.
func (b *block) find(n *lanes.Node) int {
	r := slices.Index(b.held, n)
	if r < 0 {
		return b.homes[n].register - 1
	}
	b.locked[r] = true
	return r
}

// inMemory returns where a node lies as a whole vector, if it does.
func (b *block) inMemory(n *lanes.Node) (operand.Mem, bool) {
	if m, ok := b.spilled[n]; ok {
		return m, true
	}
	if h, ok := b.homes[n]; ok {
		return h.memory, true
	}
	switch {
	case n.Op == lanes.Constant:
		return b.constantOf(n), true
	case n.Op == lanes.Load && b.isDense(n.Access, n.Type):
		return b.address(n.Access, 0), true
	}
	return operand.Mem{}, false
}

// number returns the register of a node, into which it loads that if need be.
func (b *block) number(n *lanes.Node) int {
	r := b.find(n)
	if r >= 0 {
		return r
	}
	r = b.take(n)
	switch m, ok := b.inMemory(n); {
	case ok:
		b.move(m, b.register(r, n.Type))
	case n.Op == lanes.Count:
		b.add(x86.VMOVQ(done, half(r)))
		b.add(x86.VPBROADCASTQ(half(r), whole(r)))
		b.add(x86.VPADDQ(b.constant(vectorOf(8, func(i int) uint64 { return uint64(b.ahead + i) })), whole(r), whole(r)))
	default:
		b.load(n, r)
	}
	return r
}

func (b *block) inRegister(n *lanes.Node) reg.Register { return b.register(b.number(n), n.Type) }

// anywhere is inRegister for the argument that may be in memory. It must come after the others, which may change what an address uses.
func (b *block) anywhere(n *lanes.Node) operand.Op {
	if b.find(n) < 0 && (n.Op != lanes.Load || len(b.uses[n]) == 1) {
		if m, ok := b.inMemory(n); ok {
			return m
		}
	}
	return b.inRegister(n)
}

// result returns the register for a node whose arguments have been read. It may be one of theirs.
func (b *block) result(n *lanes.Node) int {
	for _, arg := range n.Args() {
		if b.uses[arg] = b.uses[arg][1:]; len(b.uses[arg]) == 0 && slices.Contains(b.held, arg) {
			r := slices.Index(b.held, arg)
			b.held[r], b.locked[r] = nil, false
		}
	}
	return b.take(n)
}

func (b *block) compute(n *lanes.Node) {
	x, y, z := n.X[0], n.X[1], n.X[2]
	do := instructions[n.Op][n.Type]
	switch {
	case do == nil:
		b.rearrange(n)
	case n.Op == lanes.Select:
		mask, no := b.inRegister(x), b.inRegister(z)
		b.add(do(mask, b.anywhere(y), no, b.register(b.result(n), n.Type)))
	case n.Op == lanes.FMA: // it overwrites an argument
		b.move(b.anywhere(x), whole(second))
		factor := b.inRegister(y)
		b.add(do(b.anywhere(z), factor, whole(second)))
		b.move(whole(second), whole(b.result(n)))
	case n.Op == lanes.Round:
		const quietly = 8
		b.add(do(operand.U8(n.Bits|quietly), b.anywhere(x), b.register(b.result(n), n.Type)))
	case y == nil:
		b.add(do(b.anywhere(x), b.register(b.result(n), n.Type)))
	default:
		commutes := slices.Contains([]lanes.Op{lanes.Add, lanes.Mul, lanes.And, lanes.Or, lanes.Xor}, n.Op)
		if reversed[n.Op] || commutes && b.find(x) < 0 && b.find(y) >= 0 {
			x, y = y, x
		}
		left := b.inRegister(x)
		b.add(do(b.anywhere(y), left, b.register(b.result(n), n.Type)))
	}
}

// rearrange does the operations that take more than one instruction.
func (b *block) rearrange(n *lanes.Node) {
	from := b.number(n.X[0])
	permute := func(word func(i int) int) {
		b.move(b.constant(vectorOf(4, func(i int) uint64 { return uint64(word(i)) })), whole(temporary))
		b.add(x86.VPERMD(whole(from), whole(temporary), whole(b.result(n))))
	}
	switch {
	case n.Op == lanes.Lane && n.Type.Size() == 8:
		b.add(x86.VPERMPD(operand.U8(n.Bits*0b01010101), whole(from), whole(b.result(n))))
	case n.Op == lanes.Lane:
		permute(func(int) int { return int(n.Bits) })
	case n.Type == lanes.Int32:
		permute(func(i int) int { return 2 * i % 8 })
	default: // between Int64 and the floats, one lane at a time
		buffer := b.AllocLocal(VectorBytes)
		b.move(whole(from), buffer)
		b.gather(b.result(n), n.Type, func(lane int) operand.Op {
			if n.Type == lanes.Int64 {
				b.add(x86.VCVTTSD2SIQ(buffer.Offset(8*lane), scratch))
				return scratch
			}
			b.add(x86.VCVTSI2SSQ(buffer.Offset(8*lane), half(temporary), half(second)))
			b.add(x86.VMOVD(half(second), edx))
			return edx
		})
	}
}
