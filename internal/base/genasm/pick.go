package main

import "github.com/mmcloughlin/avo/x86"

func pickLines(f *function) {
	t, end := f.load(f.argument("t")), f.label("end")
	f.eachSize(f.load(f.argument("size")), end, func(size int) {
		f.either(func(l label) { f.branch(f.load(f.field(t, "table", "sources")), x86.JGT, number(1), l) },
			func(several bool) {
				f.eachLine(func(line register, last, pitch memory) { pickLine(f, t, line, last, pitch, size, several) })
			})
	})
	f.mark(end)
	f.fence()
}

// pickLine also fetches the next line's sources, since the processor cannot foresee short runs with gaps.
func pickLine(f *function, t, line register, last, pitch memory, size int, several bool) {
	field := func(name string) memory { return f.field(t, "table", name) }
	k, l, top, final := f.load(number(0)), f.load(line), f.label("source"), f.label("final")
	f.mark(top)
	start, ahead := f.load(f.argument("src")), f.load(number(0))
	f.do(x86.ADDQ(f.field(l, "line", "src"), start))
	f.branch(line, x86.JEQ, last, final)
	f.do(x86.MOVQ(f.distanceAhead(l), ahead))
	f.mark(final)
	if several { // one source's stay in registers
		f.do(x86.MOVQ(start, field("line").Idx(k, 8)))
		f.do(x86.MOVQ(ahead, field("ahead").Idx(k, 8)))
		f.do(x86.ADDQ(pitch, l))
		f.do(x86.INCQ(k))
		f.branch(k, x86.JLT, field("sources"), top)
	}

	d, count, i := f.load(f.argument("dst")), f.load(field("elements")), f.load(number(0))
	f.do(x86.ADDQ(f.field(line, "line", "dst"), d))
	f.do(x86.ADDQ(field("start"), d))
	fetch := f.load(field("fetch"))
	f.do(x86.ADDQ(f.argument("src"), fetch))
	f.do(x86.ADDQ(f.load(field("fetchStep")), field("fetch")))
	// ofSource returns the entry, in one of the table's lists, for the source of element i+n.
	ofSource := func(n int, list string, only register) register {
		if !several {
			return only
		}
		r := f.GP64()
		f.do(x86.MOVBQZX(field("source").Idx(i, 1).Offset(n), r))
		f.do(x86.MOVQ(field(list).Idx(r, 8), r))
		return r
	}
	element := func(n int) memory {
		offset := f.GP64()
		f.do(x86.MOVLQSX(field("offset").Idx(i, 4).Offset(4*n), offset))
		return sum(ofSource(n, "line", start), offset)
	}
	f.fillLines(d, count, size, func(l label) { f.branchOn(f.argument("stream"), true, l) }, func() {
		f.move(at(d), element(0), size)
		f.do(x86.INCQ(i))
	}, func(stream bool) {
		first := f.address(element(0))
		f.either(func(l label) { f.branchOn(field("inOrder"), true, l) }, func(inOrder bool) {
			if inOrder {
				f.do(x86.PREFETCHT1(at(fetch)))
				f.do(x86.ADDQ(number(cacheLine), fetch))
			} else {
				f.do(x86.PREFETCHT1(sum(first, ofSource(0, "ahead", ahead))))
			}
		})
		f.either(func(l label) { f.branchOn(field("whole").Idx(i, 1), false, l) }, func(ragged bool) {
			if !ragged {
				f.storeLine(at(d), f.loadLine(at(first)), stream)
				return
			}
			f.storeLine(at(d), f.packLine(size, func(n int) memory {
				if n == 0 {
					return at(first)
				}
				return element(n)
			}), stream)
		})
		f.do(x86.ADDQ(number(cacheLine/size), i))
	})
}
