package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"
)

// mirror takes two complex numbers from each end of a line at a time, and keeps their parts side by side.
func mirror(f *function) {
	turns := f.parameter("turns")
	weight, conjugate := f.YMM(), f.YMM()
	f.do(x86.VBROADCASTSD(f.argument("weight"), weight))
	// This makes the sign bits of the imaginary parts.
	f.do(x86.VPCMPEQD(weight, weight, conjugate))
	f.do(x86.VPSLLQ(operand.U8(63), conjugate, conjugate))
	f.do(x86.VPSLLDQ(operand.U8(8), conjugate, conjugate))
	start, lines, count := f.load(f.argument("start")), f.load(f.argument("lines")), f.load(place(turns.Len()))
	f.either(func(l label) { f.branchOn(f.argument("single"), true, l) }, func(single bool) {
		size := 16
		if single {
			size = 8
		}
		load := func(from register) reg.VecVirtual {
			v := f.YMM()
			if single {
				f.do(x86.VCVTPS2PD(at(from), v))
			} else {
				f.do(x86.VMOVUPD(at(from), v))
			}
			return v
		}
		store := func(to register, v reg.VecVirtual) {
			if single {
				narrow := f.XMM()
				f.do(x86.VCVTPD2PSY(v, narrow))
				v = narrow
			}
			f.do(x86.VMOVUPD(v, at(to)))
		}
		const swapNumbers, swapParts, imaginaryParts = operand.U8(0x4e), operand.U8(5), operand.U8(15)
		f.while(lines, x86.JGT, number(0), func() {
			low, turn, high := f.load(start), f.load(place(turns.Base())), f.GP64()
			f.do(x86.IMUL3Q(number(2*size), count, high))
			f.do(x86.LEAQ(sum(start, high).Offset(-size), high))
			f.while(low, x86.JCS, high, func() {
				a, b, s, d, re, im := load(low), load(high), f.YMM(), f.YMM(), f.YMM(), f.YMM()
				f.do(x86.VPERMPD(swapNumbers, b, b))
				f.do(x86.VXORPD(conjugate, b, b))
				f.do(x86.VADDPD(b, a, s))
				f.do(x86.VMULPD(weight, s, s))
				f.do(x86.VSUBPD(b, a, a))
				f.do(x86.VMOVDDUP(at(turn), re))
				f.do(x86.VPERMILPD(imaginaryParts, at(turn), im))
				f.do(x86.VMULPD(a, re, re))
				f.do(x86.VPERMILPD(swapParts, a, a))
				f.do(x86.VMULPD(a, im, im))
				f.do(x86.VADDSUBPD(im, re, d))
				f.do(x86.VADDPD(d, s, a))
				store(low, a)
				f.do(x86.VSUBPD(d, s, b))
				f.do(x86.VXORPD(conjugate, b, b))
				f.do(x86.VPERMPD(swapNumbers, b, b))
				store(high, b)
				f.do(x86.ADDQ(number(2*size), low))
				f.do(x86.SUBQ(number(2*size), high))
				f.do(x86.ADDQ(number(32), turn))
			})
			f.do(x86.ADDQ(f.argument("pitch"), start))
			f.do(x86.DECQ(lines))
		})
	})
}
