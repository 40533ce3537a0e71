package kernel

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/cpu"
)

// guard is the bytes before and after a target, which must not change.
const guard = 2 * cacheLine

// A trial holds noise as a source, and as the target of each path.
type trial struct {
	*rand.Rand
	noise, plain, vector []byte
}

func newTrial(t *testing.T) *trial {
	if !cpu.X86.HasAVX2 {
		t.Skip("this processor has no AVX2")
	}
	const size = 1 << 20
	r := &trial{rand.New(rand.NewPCG(5, 6)), make([]byte, size), make([]byte, size), make([]byte, size)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(r.noise)
	return r
}

// agree reports whether both paths leave the same in a target of so many bytes, and round it. The target starts a cache line.
func (r *trial) agree(size int, run func(c *Copier, dst, src unsafe.Pointer)) bool {
	plain, vector := r.plain[:size+2*guard], r.vector[:size+2*guard]
	for i, target := range [][]byte{plain, vector} {
		copy(target, r.noise[len(r.noise)-len(target):])
		run(&Copier{Portable: i == 0}, unsafe.Pointer(&target[guard]), unsafe.Pointer(&r.noise[0]))
	}
	return bytes.Equal(plain, vector)
}

// start is aligned, or else anywhere in a cache line, or at a multiple of size.
func (r *trial) start(size int) int {
	return []int{0, r.IntN(cacheLine), r.IntN(cacheLine) / size * size}[r.IntN(3)]
}

func TestBothPathsCopyStripsAlike(t *testing.T) {
	r := newTrial(t)
	try := func(size, count int) {
		s := strip{bytes: size, count: count, fetchAhead: r.IntN(2) == 0, step: line{size + r.IntN(2)*r.IntN(70), r.IntN(3*size + 1)}}
		span := count * s.step.dst
		if r.IntN(4) == 0 {
			s.line, s.step = s.plus(count-1, s.step), line{}.plus(-1, s.step)
		}
		second := (span/cacheLine + 2) * cacheLine
		lines, stream := []line{{r.start(size), r.IntN(99)}, {second + r.start(size), r.IntN(99)}}, r.IntN(2) == 0
		require.True(t, r.agree(2*second, func(c *Copier, dst, src unsafe.Pointer) {
			c.copyLines(dst, src, lines, []strip{s}, stream)
		}), "%+v on %v, stream %v", s, lines, stream)
	}
	for range 12 {
		for size := 1; size <= 1200; size++ {
			try(size, 1+r.IntN(9))
		}
		for count := 1; count <= 100; count++ {
			for _, size := range []int{1, 2, 4, 8, 16, 1 + r.IntN(cacheLine)} {
				try(size, count)
			}
		}
	}
}

func TestATableCopiesWhatItsStripsDo(t *testing.T) {
	r, table := newTrial(t), new(table)
	for round := range 3000 {
		size, sources, periods := 4<<r.IntN(3), 1+r.IntN(3), 1+r.IntN(1+round%20)
		var strips []strip
		period := 0
		for range 1 + r.IntN(4) {
			s := strip{line: line{period, r.IntN(999)}, bytes: size * (1 + r.IntN(1+round%40)), count: periods, transfer: r.IntN(sources)}
			strips, period = append(strips, s), period+s.bytes
		}
		for i := range strips {
			strips[i].step = line{period, r.IntN(999)}
		}
		pitch := (periods*period/cacheLine + 2) * cacheLine
		lines, stream := make([]line, 3*sources), r.IntN(2) == 0
		for i := range lines {
			if lines[i] = (line{lines[i%3].dst, r.IntN(9999)}); i < 3 {
				lines[i].dst = i*pitch + r.start(size)
			}
		}
		table.elements, table.sources = periods*period/size, sources
		table.fill(strips, size)
		require.True(t, r.agree(3*pitch, func(c *Copier, dst, src unsafe.Pointer) {
			if c.Portable {
				c.copyLines(dst, src, lines[:3], strips, false)
			} else {
				pickLinesAVX2(dst, src, lines[:3], table, size, stream)
			}
		}), "round %d", round)
	}
}

func TestBothPathsTurnTilesAlike(t *testing.T) {
	r := newTrial(t)
	for _, size := range []int{1, 4, 8, 16} {
		for m := range 36 {
			for n := range 36 {
				start, pitch := line{r.start(size), r.start(size)}, line{n*size + r.IntN(9), m*size + r.IntN(9)}
				stream := r.IntN(2) == 0
				if r.IntN(2) == 0 {
					start.dst, pitch.dst = 0, (pitch.dst+cacheLine-1)&-cacheLine
				}
				require.True(t, r.agree(start.dst+m*pitch.dst, func(c *Copier, dst, src unsafe.Pointer) {
					c.Rectangle(unsafe.Add(dst, start.dst), unsafe.Add(src, start.src), Loop{n, size, pitch.src}, Loop{m, pitch.dst, size}, size, stream)
				}), "%dx%d of %d bytes", m, n, size)
			}
		}
	}
}
