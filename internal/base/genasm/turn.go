package main

import (
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"
)

// turn takes the source in bands of as many lines as fill a cache line of the target, and 16 bytes of each at a time.
func turn(f *function) {
	pitch, end := f.parameter("pitch"), f.label("end")
	dst, src, n := f.load(f.argument("dst")), f.load(f.argument("src")), f.load(f.argument("n"))
	dstPitch, srcPitch := f.load(place(pitch.Field("dst"))), f.load(place(pitch.Field("src")))
	dstThrice, srcThrice := f.address(at(dstPitch).Idx(dstPitch, 2)), f.address(at(srcPitch).Idx(srcPitch, 2))
	// lineOf returns one of the four lines from p on.
	lineOf := func(p register, k int, pitch, thrice register) memory {
		return [...]memory{at(p), sum(p, pitch), at(p).Idx(pitch, 2), sum(p, thrice)}[k]
	}
	f.eachSize(f.load(f.argument("size")), end, func(size int) {
		rows := 16 / size
		f.while(n, x86.JGT, number(0), func() {
			d, m := f.load(dst), f.load(f.argument("m"))
			var fours []register
			for range rows {
				fours = append(fours, f.load(src))
				f.do(x86.LEAQ(at(src).Idx(srcPitch, 4), src))
			}
			source := func(j int) memory { return lineOf(fours[j/4], j%4, srcPitch, srcThrice) }
			f.while(m, x86.JGT, number(0), func() {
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
					f.storeLine(lineOf(d, k, dstPitch, dstThrice), pair{halves[0][k], halves[1][k]}, false)
				}
				for _, s := range fours {
					f.do(x86.ADDQ(number(16), s))
				}
				f.do(x86.LEAQ(at(d).Idx(dstPitch, uint8(rows)), d))
				f.do(x86.SUBQ(number(rows), m))
			})
			f.do(x86.ADDQ(number(cacheLine), dst))
			f.do(x86.SUBQ(number(cacheLine/size), n))
		})
	})
	f.mark(end)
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
