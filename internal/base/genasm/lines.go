package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/x86"
)

const (
	leastPacked = 32 // single elements that repay packing them in registers
	// The shortest runs that are streamed: those of whole cache lines, and any other.
	leastStreamedWhole = 256
	leastStreamed      = 1024
)

// A strip writes the code for one strip of one line.
type strip struct {
	*function
	p, d, s                        register // the strip, and its current run on each side
	bytes, count, dstStep, srcStep register
	ahead                          register // the distance to the next line's source, or nil for no fetching
	end                            label
}

func copyLines(f *function) {
	strips, size := f.parameter("strips"), f.sizeOf("strip")
	limit := f.GP64()
	f.do(x86.IMUL3Q(number(size), f.load(place(strips.Len())), limit))
	f.do(x86.ADDQ(place(strips.Base()), limit))
	f.eachLine(func(line register, last, pitch memory) {
		p, top := f.load(place(strips.Base())), f.label("strip")
		field := func(path ...string) memory { return f.field(p, "strip", path...) }
		f.mark(top)
		l := f.load(field("transfer"))
		f.do(x86.IMULQ(pitch, l))
		f.do(x86.ADDQ(line, l))
		start := func(side, staged string) register {
			r := f.load(f.argument(side))
			f.do(x86.ADDQ(f.field(l, "line", side), r))
			f.do(x86.CMPB(field(staged), zero))
			f.do(x86.CMOVQNE(f.argument("stage"), r))
			f.do(x86.ADDQ(field("line", side), r))
			return r
		}
		s := strip{function: f, p: p, d: start("dst", "toStage"), s: start("src", "fromStage"),
			bytes: f.load(field("bytes")), count: f.load(field("count")),
			dstStep: f.load(field("step", "dst")), srcStep: f.load(field("step", "src")), end: f.label("copied")}
		fetching, plain := f.label("fetching"), f.label("plain")
		f.branchOn(field("fetchAhead"), true, fetching)
		f.mark(plain)
		s.copy()
		f.mark(fetching)
		f.branch(line, x86.JEQ, last, plain)
		s.ahead = f.distanceAhead(l)
		s.copy()
		f.mark(s.end)
		f.do(x86.ADDQ(number(size), p))
		f.branch(p, x86.JCS, limit, top)
	})
	f.fence()
}

// copy picks the kernel, and jumps to the end.
func (s *strip) copy() {
	long, packs, short := s.label("long"), s.label("packs"), s.label("short")
	s.branch(s.bytes, x86.JGT, number(cacheLine), long)
	s.branch(s.count, x86.JGE, number(leastPacked), packs)
	s.mark(short)
	s.short(s.d, s.s, s.bytes, s.end, s.eachShortRun)
	s.mark(packs)
	s.branch(s.dstStep, x86.JNE, s.bytes, short)
	s.eachSize(s.bytes, s.end, s.pack)
	s.do(x86.JMP(short))
	s.mark(long)
	s.either(s.streams, func(stream bool) {
		top := s.label("run")
		s.mark(top)
		s.longRun(stream)
		s.step()
		s.do(x86.DECQ(s.count))
		s.do(x86.JGT(top))
	})
	s.do(x86.JMP(s.end))
}

// streams jumps if the strip's stores go past the cache.
func (s *strip) streams(to label) {
	cached := s.label("cached")
	s.branchOn(s.argument("stream"), false, cached)
	s.branchOn(s.field(s.p, "strip", "toStage"), false, to)
	s.mark(cached)
}

func (s *strip) fetch(from register) {
	if s.ahead != nil {
		s.do(x86.PREFETCHT1(sum(from, s.ahead)))
	}
}

func (s *strip) step() {
	s.do(x86.ADDQ(s.dstStep, s.d))
	s.do(x86.ADDQ(s.srcStep, s.s))
}

// eachShortRun takes single runs until the rest come in fours.
func (s *strip) eachShortRun(run func()) {
	runs := func(n int) {
		for range n {
			s.fetch(s.s)
			run()
			s.step()
		}
		s.do(x86.SUBQ(number(n), s.count))
	}
	single, fours := s.label("single"), s.label("fours")
	s.mark(single)
	s.do(x86.TESTQ(number(3), s.count))
	s.do(x86.JEQ(fours))
	runs(1)
	s.do(x86.JEQ(s.end))
	s.do(x86.JMP(single))
	s.loopAt(fours)
	runs(4)
	s.do(x86.JGT(fours))
}

// pack gathers spaced elements into whole cache lines.
func (s *strip) pack(size int) {
	twice := s.address(sum(s.srcStep, s.srcStep))
	s.fillLines(s.d, s.count, size, s.streams, func() {
		s.move(at(s.d), at(s.s), size)
		s.do(x86.ADDQ(s.srcStep, s.s))
	}, func(stream bool) {
		p := s.packLine(size, func(i int) memory {
			if i%2 == 1 {
				return sum(s.s, s.srcStep)
			}
			if i > 0 {
				s.do(x86.ADDQ(twice, s.s))
			}
			if i*size%32 == 0 {
				s.fetch(s.s)
			}
			return at(s.s)
		})
		s.do(x86.ADDQ(twice, s.s))
		s.storeLine(at(s.d), p, stream)
	})
}

// longRun copies more than 64 bytes. It streams whole cache lines only: a partial one
// would be slow, and may be shared with another rank's run.
func (s *strip) longRun(stream bool) {
	// The loops run d up to the start of the run's last 64 bytes.
	d, from, last, end := s.load(s.d), s.load(s.s), s.address(sum(s.d, s.bytes).Offset(-cacheLine)), s.label("end")
	line := func(stream bool) {
		s.fetch(from)
		s.storeLine(at(d), s.loadLine(at(from)), stream)
	}
	advance := func(bytes operand.Op) {
		s.do(x86.ADDQ(bytes, d))
		s.do(x86.ADDQ(bytes, from))
	}
	// toLineEnd returns the bytes from d to the end of its cache line.
	toLineEnd := func() register {
		n := s.load(d)
		s.do(x86.ORQ(number(-cacheLine), n))
		s.do(x86.NEGQ(n))
		return n
	}
	if stream {
		cached, streamed, aligned := s.label("cached"), s.label("streamed"), s.label("aligned")
		s.branch(s.bytes, x86.JGE, number(leastStreamed), streamed)
		s.branch(s.bytes, x86.JLT, number(leastStreamedWhole), cached)
		both := s.load(d)
		s.do(x86.ORQ(s.bytes, both))
		s.do(x86.TESTQ(number(cacheLine-1), both))
		s.do(x86.JNE(cached))
		s.mark(streamed)
		s.do(x86.TESTQ(number(cacheLine-1), d))
		s.do(x86.JEQ(aligned))
		head, copied, once := toLineEnd(), s.label("copied"), func(run func()) { run() }
		s.short(d, from, head, copied, once)
		s.mark(copied)
		advance(head)
		s.mark(aligned)
		s.while(d, x86.JLS, last, func() {
			line(true)
			advance(number(cacheLine))
		})
		s.do(x86.ADDQ(number(cacheLine), last))
		s.do(x86.SUBQ(d, last))
		s.do(x86.JEQ(end))
		s.short(d, from, last, end, once)
		s.mark(cached)
	}
	// The first and the last 64 bytes overlap the aligned ones between them.
	line(false)
	advance(toLineEnd())
	s.while(d, x86.JCS, last, func() {
		line(false)
		advance(number(cacheLine))
	})
	s.do(x86.SUBQ(d, last))
	advance(last)
	line(false)
	s.mark(end)
}
