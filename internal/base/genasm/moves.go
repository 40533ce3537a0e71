package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"
)

const cacheLine = 64

// move copies a power of two of bytes, up to 32.
func (f *function) move(to, from memory, bytes int) {
	instruction, r := x86.VMOVDQU, reg.Register(f.YMM())
	switch bytes {
	case 1:
		whole := f.GP32() // a load of part of a register would wait for the rest
		f.do(x86.MOVBLZX(from, whole))
		f.do(x86.MOVB(whole.As8(), to))
		return
	case 2:
		whole := f.GP32()
		f.do(x86.MOVWLZX(from, whole))
		f.do(x86.MOVW(whole.As16(), to))
		return
	case 4:
		instruction, r = x86.MOVL, f.GP32()
	case 8:
		instruction, r = x86.MOVQ, f.GP64()
	case 16:
		r = f.XMM()
	}
	f.do(instruction(from, r))
	f.do(instruction(r, to))
}

// short copies runs of 1 to 64 bytes, and jumps to end. It picks the moves once, and each writes the loop round them.
func (f *function) short(d, s, bytes register, end label, each func(run func())) {
	exact := func(n int) {
		each(func() { f.move(at(d), at(s), n) })
		f.do(x86.JMP(end))
	}
	// Two moves of n bytes cover any length from n to 2n.
	ends := func(n int) {
		each(func() {
			f.move(at(d), at(s), n)
			f.move(sum(d, bytes).Offset(-n), sum(s, bytes).Offset(-n), n)
		})
		f.do(x86.JMP(end))
	}
	unless := func(when jump, n int, body func(int)) {
		next := f.label("length")
		f.branch(bytes, when, number(n), next)
		body(n)
		f.mark(next)
	}
	unless(x86.JNE, 8, exact)
	unless(x86.JLE, 8, func(int) {
		unless(x86.JLE, 32, ends)
		unless(x86.JLE, 16, ends)
		unless(x86.JNE, 16, exact)
		ends(8)
	})
	unless(x86.JNE, 4, exact)
	unless(x86.JLE, 4, ends)
	unless(x86.JLT, 2, ends)
	exact(1)
}

// A pair of vectors is a cache line.
type pair [2]reg.VecVirtual

func (f *function) loadLine(from memory) pair {
	p := pair{f.YMM(), f.YMM()}
	f.do(x86.VMOVDQU(from, p[0]))
	f.do(x86.VMOVDQU(from.Offset(32), p[1]))
	return p
}

// packLine puts a cache line together from elements, whose places it asks for in order.
func (f *function) packLine(size int, element func(i int) memory) pair {
	quarter := func(q int) reg.VecVirtual {
		x := f.XMM()
		switch i := q * 16 / size; size {
		case 4:
			f.do(x86.VMOVD(element(i), x))
			for k := 1; k < 4; k++ {
				f.do(x86.VPINSRD(operand.U8(k), element(i+k), x, x))
			}
		case 8:
			f.do(x86.VMOVQ(element(i), x))
			f.do(x86.VMOVHPS(element(i+1), x, x))
		case 16:
			f.do(x86.VMOVDQU(element(i), x))
		}
		return x
	}
	return pair{f.join(quarter(0), quarter(1)), f.join(quarter(2), quarter(3))}
}

// join returns a vector of two halves.
func (f *function) join(low reg.VecVirtual, high operand.Op) reg.VecVirtual {
	v := f.YMM()
	i := must(x86.VINSERTI128(operand.U8(1), high, low.AsY(), v))
	i.Inputs = []operand.Op{high, low} // avo would keep a register for the unused half of low, from the function's start
	f.AddInstruction(i)
	return v
}

// storeLine needs an aligned target if it streams.
func (f *function) storeLine(to memory, p pair, stream bool) {
	store := x86.VMOVDQU
	if stream {
		store = x86.VMOVNTDQ
	}
	f.do(store(p[0], to))
	f.do(store(p[1], to.Offset(32)))
}

// fillLines writes count elements from d on, and moves d past them: one by one up to a cache line's start, then in whole lines, and then the rest.
func (f *function) fillLines(d, count register, size int, streams func(label), element func(), line func(stream bool)) {
	single := func() {
		element()
		f.do(x86.ADDQ(number(size), d))
		f.do(x86.DECQ(count))
	}
	head, aligned, end := f.label("head"), f.label("aligned"), f.label("end")
	f.mark(head)
	f.do(x86.TESTQ(number(cacheLine-1), d))
	f.do(x86.JEQ(aligned))
	single()
	f.do(x86.JNE(head))
	f.do(x86.JMP(end))
	f.mark(aligned)
	f.either(streams, func(stream bool) {
		f.while(count, x86.JGE, number(cacheLine/size), func() {
			line(stream)
			f.do(x86.ADDQ(number(cacheLine), d))
			f.do(x86.SUBQ(number(cacheLine/size), count))
		})
	})
	f.while(count, x86.JGT, number(0), single)
	f.mark(end)
}

// fence ends a function that may have streamed. The goroutine may go on in another thread, whose fence would not cover these stores.
func (f *function) fence() {
	end := f.label("end")
	f.branchOn(f.argument("stream"), false, end)
	f.do(x86.SFENCE())
	f.mark(end)
}

// eachLine writes the loop over the argument lines, of which there is at least one. The body gets the
// current one, and the places of the last and of the distance to the next transfer's.
func (f *function) eachLine(body func(line register, last, pitch memory)) {
	lines, size := f.parameter("lines"), f.sizeOf("line")
	line, bytes, last, pitch := f.load(place(lines.Base())), f.GP64(), f.AllocLocal(8), f.AllocLocal(8)
	f.do(x86.IMUL3Q(number(size), f.load(place(lines.Len())), bytes))
	f.do(x86.MOVQ(bytes, pitch))
	f.do(x86.MOVQ(f.address(sum(line, bytes).Offset(-size)), last))
	top := f.label("line")
	f.loopAt(top)
	body(line, last, pitch)
	f.do(x86.ADDQ(number(size), line))
	f.branch(line, x86.JLS, last, top)
}

// distanceAhead returns how far the next line's source is from that of l.
func (f *function) distanceAhead(l register) register {
	src := f.field(l, "line", "src")
	ahead := f.load(src.Offset(f.sizeOf("line")))
	f.do(x86.SUBQ(src, ahead))
	return ahead
}
