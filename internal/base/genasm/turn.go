package main

import (
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"
)

// turn takes a square's lines 16 bytes at a time, which make whole cache lines of the target.
func turn(f *function) {
	pitch, inner, outer, end := f.parameter("pitch"), f.parameter("inner"), f.parameter("outer"), f.label("end")
	dstPitch, srcPitch := f.load(place(pitch.Field("dst"))), f.load(place(pitch.Field("src")))
	dstThrice, srcThrice := f.address(at(dstPitch).Idx(dstPitch, 2)), f.address(at(srcPitch).Idx(srcPitch, 2))
	// lineOf returns one of the four lines from p on.
	lineOf := func(p register, k int, pitch, thrice register) memory {
		return [...]memory{at(p), sum(p, pitch), at(p).Idx(pitch, 2), sum(p, thrice)}[k]
	}
	square := func(dst, src register, size int, stream bool) {
		rows, fours, ahead := 16/size, []register{src}, f.load(f.argument("ahead"))
		f.do(x86.ADDQ(src, ahead))
		for j := range 4 * rows {
			if j > 0 && j%4 == 0 {
				fours = append(fours, f.address(at(fours[j/4-1]).Idx(srcPitch, 4)))
				f.do(x86.LEAQ(at(ahead).Idx(srcPitch, 4), ahead))
			}
			f.do(x86.PREFETCHT1(lineOf(ahead, j%4, srcPitch, srcThrice)))
		}
		d := f.load(dst)
		for offset := 0; offset < cacheLine; offset += 16 {
			source := func(j int) memory { return lineOf(fours[j/4], j%4, srcPitch, srcThrice).Offset(offset) }
			var halves [2][]reg.VecVirtual
			for half := range halves {
				for k := range rows {
					low, j := f.XMM(), 2*rows*half+k
					f.do(x86.VMOVDQU(source(j), low))
					halves[half] = append(halves[half], f.join(low, source(j+rows)))
				}
				halves[half] = f.transpose(halves[half])
			}
			for k := range rows {
				f.storeLine(lineOf(d, k, dstPitch, dstThrice), pair{halves[0][k], halves[1][k]}, stream)
			}
			f.do(x86.LEAQ(at(d).Idx(dstPitch, uint8(rows)), d))
		}
	}
	f.eachSize(f.load(f.argument("size")), end, func(size int) {
		f.either(func(l label) { f.branchOn(f.argument("stream"), true, l) }, func(stream bool) {
			band, next := f.label("band"), f.label("square")
			f.mark(band)
			dst, src, count := f.load(f.argument("dst")), f.load(f.argument("src")), f.load(place(inner.Field("Count")))
			f.loopAt(next)
			square(dst, src, size, stream)
			f.do(x86.ADDQ(place(inner.Field("Dst")), dst))
			f.do(x86.ADDQ(place(inner.Field("Src")), src))
			f.do(x86.DECQ(count))
			f.do(x86.JGT(next))
			// The outer loop's state stays in the arguments, for want of registers.
			f.do(x86.ADDQ(f.load(place(outer.Field("Dst"))), f.argument("dst")))
			f.do(x86.ADDQ(f.load(place(outer.Field("Src"))), f.argument("src")))
			f.do(x86.DECQ(place(outer.Field("Count"))))
			f.do(x86.JGT(band))
		})
	})
	f.mark(end)
	f.fence()
}

// transpose turns the square of 1, 2 or 4 elements a side that lies in each half of as many vectors.
func (f *function) transpose(v []reg.VecVirtual) []reg.VecVirtual {
	zip := func(a, b reg.VecVirtual, size int) []reg.VecVirtual {
		low, high := f.YMM(), f.YMM()
		if size == 4 {
			f.do(x86.VPUNPCKLDQ(b, a, low))
			f.do(x86.VPUNPCKHDQ(b, a, high))
		} else {
			f.do(x86.VPUNPCKLQDQ(b, a, low))
			f.do(x86.VPUNPCKHQDQ(b, a, high))
		}
		return []reg.VecVirtual{low, high}
	}
	switch len(v) {
	case 2:
		return zip(v[0], v[1], 8)
	case 4:
		ab, cd := zip(v[0], v[1], 4), zip(v[2], v[3], 4)
		return append(zip(ab[0], cd[0], 8), zip(ab[1], cd[1], 8)...)
	}
	return v
}
