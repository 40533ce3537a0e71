package asm

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"

	"github.com/trine-hpc/trine/partition/internal/lanes"
)

// The general registers. Go's linker may take R15.
var (
	done, limit      = reg.RAX, reg.RCX // iterations
	scratch, scaled  = reg.RDX, reg.RBX
	spareBase        = reg.R14 // for the pointers that have no register
	pointerRegisters = []reg.Register{reg.RSI, reg.RDI, reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13}

	eax, ebx, ecx, edx = reg.EAX, reg.EBX, reg.ECX, reg.EDX
)

// leastFrame makes the assembler check the stack on entry, which is where a goroutine can be preempted.
const leastFrame = 128

// leastAligned is the fewest vectors that repay a partial one to align them.
const leastAligned = 8

// A loop compiles one kernel.
type loop struct {
	*function
	*lanes.Kernel
	homes  map[*lanes.Node]home // of what outlasts a vector
	shares map[*lanes.Carry][]home
	free   int // the vector registers below this are for temporaries
	peak   int // of those in use
	spills []operand.Mem
}

// A home is a register, or else memory.
type home struct {
	register int // plus 1
	memory   operand.Mem
}

func compile(f *function, k *lanes.Kernel) {
	for i, s := range k.Stores {
		k.Stores[i].Value, k.Stores[i].Mask = k.Copy(s.Value), k.Copy(s.Mask)
	}
	for _, c := range k.Carries {
		c.Next = k.Copy(c.Next)
	}
	// A trial shows how many registers the temporaries leave.
	trial := &loop{function: (&file{data: ir.NewStaticGlobal(""), constants: map[vector]operand.Mem{}}).function("", Signature(k, "*byte")), Kernel: k}
	trial.write(0)
	(&loop{function: f, Kernel: k}).write(usable - max(trial.peak+1, leastFree))
	f.LocalSize = max(f.LocalSize, leastFrame)
}

func (l *loop) addressOf(argument gotypes.Component) operand.Mem {
	basic, err := argument.Resolve()
	if l.err = cmp.Or(l.err, err); err != nil {
		return operand.Mem{}
	}
	return basic.Addr
}

func (l *loop) pointerArgument(i int) operand.Mem { return l.addressOf(l.Signature.Params().At(1 + i)) }

func (l *loop) parameterArgument(n *lanes.Node) operand.Mem {
	return l.addressOf(l.Signature.Params().At(1 + len(l.Strides) + int(n.Bits)))
}

// unrolling returns how many vectors each turn of the main loop does.
func (l *loop) unrolling() int {
	size := len(slices.DeleteFunc(l.Body(), func(n *lanes.Node) bool { return n.Op < lanes.Count }))
	switch {
	case l.Leave != nil: // it may happen between any two
		return 1
	case size <= 6:
		return 4
	case size <= 24:
		return 2
	}
	return 1
}

// write writes the whole function, and keeps values in up to so many registers throughout.
func (l *loop) write(kept int) {
	n, copies := operand.NewParamAddr("n", 0), l.unrolling()
	for i := range min(len(l.Strides), len(pointerRegisters)) {
		l.add(x86.MOVQ(l.pointerArgument(i), pointerRegisters[i]))
	}
	l.add(x86.XORL(eax, eax))
	l.settle(kept, copies)
	end, whole, partial := operand.LabelRef("end"), operand.LabelRef("whole"), operand.LabelRef("partial")
	mask, stores := l.Partial()
	step := l.AllocLocal(8)
	// edge sets the mask to the lanes below the scratch register's, or to as many at the top.
	edge := func(top bool) {
		l.add(x86.LEAQ(l.edges(), scaled))
		at := operand.Mem{Base: scaled}
		if !top {
			l.add(x86.NEGQ(scratch))
			at = at.Offset(2 * VectorBytes)
		}
		l.move(at.Idx(scratch, uint8(mask.Type.Size())), l.register(temporary, mask.Type))
		l.move(l.register(temporary, mask.Type), l.homes[mask].memory)
	}
	if mask != nil {
		l.homes[mask] = home{memory: l.AllocLocal(VectorBytes)}
	}
	if mask != nil && l.isDense(stores[0].Access, mask.Type) && stores[0].Pointer < len(pointerRegisters) {
		l.AddComment("A partial vector first aligns the stores.")
		l.add(x86.CMPQ(n, operand.U8(leastAligned*l.Lanes)))
		l.add(x86.JLT(whole))
		l.add(x86.LEAQ(operand.Mem{Base: pointerRegisters[stores[0].Pointer], Disp: stores[0].Offset}, scratch))
		l.add(x86.NEGQ(scratch))
		l.add(x86.ANDQ(operand.U8(VectorBytes-1), scratch))
		l.add(x86.SHRQ(operand.U8(bits.TrailingZeros(uint(stores[0].Size))), scratch))
		l.add(x86.JEQ(whole))
		l.add(x86.MOVQ(scratch, step))
		edge(false)
		l.add(x86.JMP(partial))
	}
	turns := func(name string, copies int) {
		top, test := operand.LabelRef(name), l.label("test")
		l.add(x86.MOVQ(n, limit))
		l.add(x86.SUBQ(operand.U8(copies*l.Lanes), limit))
		l.add(x86.JMP(test))
		l.AddInstruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []operand.Op{operand.U8(32)}})
		l.AddLabel(ir.Label(top))
		for k := range copies {
			l.body(k, l.Stores, end)
		}
		l.add(x86.ADDQ(operand.U8(copies*l.Lanes), done))
		l.AddLabel(ir.Label(test))
		l.add(x86.CMPQ(done, limit))
		l.add(x86.JLE(top))
	}
	l.AddLabel(ir.Label(whole))
	if copies > 1 {
		turns("several", copies)
	}
	turns("one", 1)
	if mask != nil {
		l.AddComment("The last vector overlaps the one before, and stores only what is left.")
		l.add(x86.MOVQ(n, scratch))
		l.add(x86.SUBQ(done, scratch))
		l.add(x86.JEQ(end))
		l.add(x86.MOVQ(limit, done))
		l.add(x86.MOVQ(operand.U32(l.Lanes), step))
		edge(true)
		l.AddLabel(ir.Label(partial))
		l.body(0, stores, end)
		l.add(x86.ADDQ(step, done))
		l.add(x86.CMPQ(done, n))
		l.add(x86.JLT(whole))
	}
	l.AddLabel(ir.Label(end))
	l.finish()
	l.add(x86.MOVQ(done, l.addressOf(l.Signature.Results().At(0))))
	l.add(x86.VZEROUPPER())
	l.add(x86.RET())
}

// settle gives a home to each carry, parameter and constant, and sets it. The most used get registers.
func (l *loop) settle(kept, copies int) {
	l.homes, l.shares, l.free = map[*lanes.Node]home{}, map[*lanes.Carry][]home{}, usable
	place := func() home {
		if usable-l.free >= kept {
			return home{memory: l.AllocLocal(VectorBytes)}
		}
		l.free--
		return home{register: l.free + 1}
	}
	for _, c := range l.Carries {
		// Each copy of the body has its own share of a floating-point sum, since an addition takes several cycles.
		shares := 1
		if c.Node.Type.IsFloat() && (c.Fold == lanes.Add || c.Fold == lanes.Mul) {
			shares = copies
		}
		for range shares {
			l.shares[c] = append(l.shares[c], place())
		}
	}
	var fixed []*lanes.Node
	uses := map[*lanes.Node]int{}
	for _, n := range l.Body() {
		if n.Op == lanes.Constant || n.Op == lanes.Parameter {
			fixed = append(fixed, n)
		}
		for _, arg := range n.Args() {
			uses[arg]++
		}
	}
	slices.SortStableFunc(fixed, func(a, b *lanes.Node) int { return uses[b] - uses[a] })
	for _, n := range fixed {
		if n.Op == lanes.Parameter || usable-l.free < kept {
			h, r := place(), l.register(temporary, n.Type)
			if h.register > 0 {
				r = l.register(h.register-1, n.Type)
			}
			l.fetch(n, r)
			l.move(r, l.at(h, n.Type))
			l.homes[n] = h
		}
	}
	for _, c := range l.Carries {
		b := l.newBlock(0, c.Initial)
		for _, h := range l.shares[c] {
			l.move(b.inRegister(c.Initial), l.at(h, c.Node.Type))
		}
	}
}

// fetch sets a register to a constant or a parameter.
func (l *loop) fetch(n *lanes.Node, r reg.Register) {
	switch {
	case n.Op == lanes.Constant:
		l.move(l.constantOf(n), r)
	case l.Masks[n.Bits]:
		l.add(x86.MOVBLZX(l.parameterArgument(n), edx))
		l.add(x86.NEGL(edx))
		l.add(x86.VMOVD(edx, half(temporary)))
		l.add(x86.VPBROADCASTD(half(temporary), r))
	default:
		l.add(broadcast[n.Type.Size()](l.parameterArgument(n), r))
	}
}

func (l *loop) constantOf(n *lanes.Node) operand.Mem {
	return l.constant(vectorOf(n.Type.Size(), func(int) uint64 { return n.Bits }))
}

// body writes one copy of the body.
func (l *loop) body(number int, stores []lanes.Store, leave operand.LabelRef) {
	roots := []*lanes.Node{l.Leave}
	for _, s := range stores {
		roots = append(roots, s.Value, s.Mask)
	}
	for _, c := range l.Carries {
		roots, l.homes[c.Node] = append(roots, c.Next), l.shares[c][number%len(l.shares[c])]
	}
	b := l.newBlock(number*l.Lanes, roots...)
	if l.Leave != nil {
		r := b.inRegister(l.Leave)
		l.add(x86.VPTEST(r, r))
		l.add(x86.JNE(leave))
	}
	for _, s := range stores {
		b.store(s)
	}
	for _, c := range l.Carries {
		b.unlock()
		l.move(b.inRegister(c.Next), l.at(l.homes[c.Node], c.Node.Type))
	}
}

// finish stores the carries.
func (l *loop) finish() {
	for _, c := range l.Carries {
		t, shares := c.Node.Type, l.shares[c]
		for _, h := range shares[1:] {
			sum := l.register(temporary, t)
			l.move(l.at(shares[0], t), sum)
			l.add(instructions[c.Fold][t](l.at(h, t), sum, sum))
			l.move(sum, l.at(shares[0], t))
		}
		l.homes[c.Node] = shares[0]
		l.newBlock(0, c.Final.Value).store(c.Final)
	}
}
