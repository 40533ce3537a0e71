package asm

import (
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"

	"github.com/trine-hpc/trine/partition/internal/lanes"
)

// isDense reports whether an access lies in memory just as it does in a register.
func (l *loop) isDense(a lanes.Access, t lanes.Type) bool {
	return l.Strides[a.Pointer] == a.Size && a.Size == t.Size()
}

// address returns that of one lane's element. It holds until the next is asked for.
func (b *block) address(a lanes.Access, lane int) operand.Mem {
	stride := b.Strides[a.Pointer]
	m := operand.Mem{Base: spareBase, Disp: a.Offset + (b.ahead+lane)*stride}
	if a.Pointer < len(pointerRegisters) {
		m.Base = pointerRegisters[a.Pointer]
	} else if b.spare != a.Pointer {
		b.spare = a.Pointer
		b.add(x86.MOVQ(b.pointerArgument(a.Pointer), spareBase))
	}
	switch {
	case stride == 0:
		return m
	case slices.Contains([]int{1, 2, 4, 8}, stride):
		return m.Idx(done, uint8(stride))
	case b.stride != stride:
		b.stride = stride
		b.add(x86.IMUL3Q(operand.I32(stride), done, scaled))
	}
	return m.Idx(scaled, 1)
}

// load sets a register to an access that is not dense. It touches no byte beyond the first and last elements.
func (b *block) load(n *lanes.Node, r int) {
	a, stride := n.Access, b.Strides[n.Access.Pointer]
	switch to := b.register(r, n.Type); {
	case stride == 0 && a.Size >= 4:
		b.add(broadcast[a.Size](b.address(a, 0), to))
	case stride == a.Size:
		b.add(widen[a.Size](b.address(a, 0), to))
	case stride == 16 && a.Size == 8:
		b.move(b.address(a, 0), to)
		b.add(x86.VBLENDPD(operand.U8(0b1010), b.address(a, 0).Offset(24), to, to))
		b.add(x86.VPERMPD(operand.U8(0b11_01_10_00), to, to))
	case stride == -8 && a.Size == 8:
		b.add(x86.VPERMPD(operand.U8(0b00_01_10_11), b.address(a, 3), to))
	default:
		b.gather(r, n.Type, func(lane int) operand.Op {
			if a.Size >= 4 {
				return b.address(a, lane)
			}
			b.add(readSmall[a.Size](b.address(a, lane), edx))
			return edx
		})
	}
}

// gather fills a register one lane at a time.
func (b *block) gather(r int, t lanes.Type, element func(lane int) operand.Op) {
	perHalf := VectorBytes / 2 / t.Size()
	for lane := range b.Lanes {
		to := half([]int{r, temporary}[lane/perHalf])
		if at := lane % perHalf; at == 0 {
			b.add(first[t.Size()](element(lane), to))
		} else {
			b.add(insert[t.Size()](operand.U8(at), element(lane), to, to))
		}
	}
	if b.Lanes > perHalf {
		b.add(x86.VINSERTI128(operand.U8(1), half(temporary), whole(r), whole(r)))
	}
}

// store leaves alone the elements outside its mask, which another goroutine may be using.
func (b *block) store(s lanes.Store) {
	b.unlock()
	t, stride, r := s.Value.Type, b.Strides[s.Pointer], b.number(s.Value)
	var mask reg.Register
	if s.Mask != nil {
		mask = b.inRegister(s.Mask)
	}
	switch dense := b.isDense(s.Access, t); {
	case dense && mask == nil:
		b.move(b.register(r, t), b.address(s.Access, 0))
	case dense && s.Edge: // a masked store is slow on AMD's processors
		merged := b.register(temporary, t)
		b.move(b.address(s.Access, 0), merged)
		b.add(instructions[lanes.Select][t](mask, b.register(r, t), merged, merged))
		b.move(merged, b.address(s.Access, 0))
	case dense:
		b.add(storeSome[s.Size](b.register(r, t), mask, b.address(s.Access, 0)))
	case stride == 0:
		b.add(extract[s.Size](operand.U8(0), half(r), b.address(s.Access, 0)))
	case stride == s.Size && mask == nil:
		b.storeNarrow(s.Access, r)
	default:
		b.scatter(s.Access, r, t, mask)
	}
}

// storeNarrow packs the low bytes of the lanes in each half of a register.
func (b *block) storeNarrow(a lanes.Access, r int) {
	order := vectorOf(1, func(i int) uint64 { return uint64(i%16/a.Size%4*4 + i%a.Size) })
	b.add(x86.VPSHUFB(b.constant(order), whole(r), whole(temporary)))
	b.add(first[4*a.Size](half(temporary), b.address(a, 0)))
	if b.Lanes > 4 {
		b.add(x86.VEXTRACTI128(operand.U8(1), whole(temporary), half(temporary)))
		b.add(first[4*a.Size](half(temporary), b.address(a, 4)))
	}
}

func (b *block) scatter(a lanes.Access, r int, t lanes.Type, mask reg.Register) {
	perHalf := VectorBytes / 2 / t.Size()
	if mask != nil {
		b.add(maskBits[t.Size()](mask, edx))
	}
	if b.Lanes > perHalf {
		b.add(x86.VEXTRACTI128(operand.U8(1), whole(r), half(temporary)))
	}
	for lane := range b.Lanes {
		to, skip := b.address(a, lane), b.label("skip")
		if mask != nil {
			b.add(x86.BTL(operand.U8(lane), edx))
			b.add(x86.JCC(skip))
		}
		b.add(extract[a.Size](operand.U8(lane%perHalf*t.Size()/a.Size), half([]int{r, temporary}[lane/perHalf]), to))
		if mask != nil {
			b.AddLabel(ir.Label(skip))
		}
	}
}
