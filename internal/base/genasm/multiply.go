package main

import (
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"
)

// entriesAhead is how far the product prefetches, since the processor's own prefetching falls behind on short rows.
// A prefetch past the end is harmless. A non-temporal one would cost a Xeon a third more time.
const entriesAhead = 256

// multiply writes the sparse product for columns of so many bytes. It needs only SSE2, which every amd64 has.
func multiply(size uint8) func(*function) {
	return func(f *function) {
		base := func(name string) register { return f.load(place(f.parameter(name).Base())) }
		starts, columns, values, y, x, w := base("starts"), base("columns"), base("values"), base("y"), base("x"), base("w")
		i, rows, k, dot := f.load(f.argument("lo")), f.load(place(f.parameter("y").Len())), f.GP64(), f.XMM()
		f.do(x86.MOVLQSX(at(starts).Idx(i, 4), k))
		f.do(x86.MOVSD(f.argument("dot"), dot))
		widen := x86.MOVLQSX
		if size == 2 { // x follows the diagonal
			widen = x86.MOVWQSX
			f.do(x86.LEAQ(at(x).Idx(i, 8), x))
		}
		value := func(j int) memory { return at(values).Idx(k, 8).Offset(8 * j) }
		column := func(j int) memory { return at(columns).Idx(k, size).Offset(int(size) * j) }
		term := func(j int) reg.VecVirtual {
			index, product := f.GP64(), f.XMM()
			f.do(widen(column(j), index))
			f.do(x86.MOVSD(value(j), product))
			f.do(x86.MULSD(at(x).Idx(index, 8), product))
			return product
		}
		four := func(first int) reg.VecVirtual {
			total := term(first)
			for j := 1; j < 4; j++ {
				f.do(x86.ADDSD(term(first+j), total))
			}
			return total
		}
		prefetch := func() {
			f.do(x86.PREFETCHT0(value(entriesAhead)))
			f.do(x86.PREFETCHT0(column(entriesAhead)))
		}

		row, eight, rest, left, total := f.label("row"), f.label("eight"), f.label("rest"), f.GP64(), f.XMM()
		f.loopAt(row)
		f.do(x86.MOVLQSX(at(starts).Idx(i, 4).Offset(4), left))
		end := f.load(left)
		f.do(x86.SUBQ(k, left))
		f.do(x86.XORPS(total, total))
		prefetch()
		f.branch(left, x86.JLT, number(8), rest)
		f.mark(eight)
		low := four(0)
		f.do(x86.ADDSD(four(4), low))
		f.do(x86.ADDSD(low, total))
		f.do(x86.ADDQ(number(8), k))
		f.do(x86.SUBQ(number(8), left))
		prefetch()
		f.branch(left, x86.JGE, number(8), eight)

		// A chain of tests is mispredicted about once, as a table of jumps would be.
		f.mark(rest)
		var terms [8]label
		for n := range terms {
			terms[n] = f.label("terms")
		}
		fewer := f.label("fewer")
		f.branch(left, x86.JNE, number(7), fewer)
		for n := 7; n > 0; n-- {
			f.mark(terms[n])
			f.do(x86.ADDSD(term(n-1), total))
		}
		f.mark(terms[0])
		f.do(x86.MOVQ(end, k))
		f.do(x86.MOVSD(total, at(y).Idx(i, 8)))
		f.do(x86.MULSD(at(w).Idx(i, 8), total))
		f.do(x86.ADDSD(total, dot))
		if size == 2 {
			f.do(x86.ADDQ(number(8), x))
		}
		f.do(x86.INCQ(i))
		f.branch(i, x86.JLT, rows, row)
		f.do(x86.MOVSD(dot, place(f.Signature.Results().At(0))))
		f.do(x86.RET())

		f.mark(fewer)
		for n := 6; n > 0; n-- {
			f.branch(left, x86.JEQ, number(n), terms[n])
		}
		f.do(x86.JMP(terms[0]))
	}
}
