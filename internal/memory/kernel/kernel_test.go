package kernel

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/cpu"

	"github.com/trine-hpc/trine/internal/base/index"
)

// A piece is one processor's part of a block-cyclic array, in noisy memory.
type piece struct {
	sets   []index.Set
	memory []byte
	side   Side
}

func newPiece(r *rand.Rand, sets []index.Set, order []int, size int, aligned bool) piece {
	p := piece{sets: sets}
	p.side.Offset = r.IntN(9) * size
	stride := size * (1 + r.IntN(8)/7)
	if aligned {
		p.side.Offset, stride = 0, size
	}
	for _, k := range order {
		p.side.Stride[k] = stride
		if stride *= max(sets[k].Len(), 1) + r.IntN(2); aligned {
			stride += -stride & (cacheLine - 1)
		}
	}
	p.memory = make([]byte, p.side.Offset+stride+64)
	_, _ = rand.NewChaCha8([32]byte{byte(r.Int()), byte(r.Int())}).Read(p.memory)
	p.side.Base = unsafe.Pointer(&p.memory[0])
	return p
}

// byElement is the plain loop that the kernels must agree with.
func byElement(out []byte, dst, src piece, size, axis, d, s int) {
	if axis == len(dst.sets) {
		copy(out[d:d+size], src.memory[s:])
		return
	}
	for local := range dst.sets[axis].Len() {
		if i := dst.sets[axis].At(local); src.sets[axis].Has(i) {
			byElement(out, dst, src, size, axis+1, d+local*dst.side.Stride[axis], s+src.sets[axis].Below(i)*src.side.Stride[axis])
		}
	}
}

// Each round fills one target from the several sources that share its lines,
// or the reverse, and compares all memory, gaps included.
func TestEveryKernelMatchesAPlainLoop(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	shapes := [][]int{{70001}, {9000, 5}, {3, 9000}, {301, 290}, {37, 41, 23}, {5, 4, 3, 6, 7}}
	copiers := []*Copier{{Portable: true}, {}, {}, {Cold: true}, {Cold: true, Recalls: true, Turns: 2}}
	for round := range 400 {
		shape, size := shapes[round%len(shapes)], []int{1, 4, 8, 16}[r.IntN(4)]
		blocks := func() int { return 1 + r.IntN([]int{1, 6, 80, 900}[r.IntN(4)]) }
		long := round%7 == 0 // runs of whole cache lines, which are turned directly
		if long {
			shape, blocks = []int{141, 203, 3}[:2+r.IntN(2)], func() int { return 64 << r.IntN(3) }
		}
		cut := r.IntN(len(shape))
		mine, theirs := make([]index.Set, len(shape)), make([]index.Set, len(shape))
		for k, n := range shape {
			a, b := blocks(), blocks()
			mine[k], theirs[k] = index.Periodic(0, a, a*(1+r.IntN(2)), n), index.Periodic(0, b, b*(1+r.IntN(2)), n)
		}
		order := r.Perm(len(shape))
		one := newPiece(r, mine, order, size, long)
		if r.IntN(3) == 0 || long {
			order = r.Perm(len(shape))
		}
		var pairs [][2]piece // target and source
		procs, block, pull := 1+r.IntN(3), blocks(), r.IntN(3) > 0
		for p := range procs {
			sets := append([]index.Set{}, theirs...)
			sets[cut] = index.Periodic(p*block, block, procs*block, shape[cut])
			if other := newPiece(r, sets, order, size, long); pull {
				pairs = append(pairs, [2]piece{one, other})
			} else {
				pairs = append(pairs, [2]piece{other, one})
			}
		}
		before, want := map[unsafe.Pointer][]byte{}, map[unsafe.Pointer][]byte{}
		for _, p := range pairs {
			if dst := p[0]; want[dst.side.Base] == nil {
				before[dst.side.Base], want[dst.side.Base] = bytes.Clone(dst.memory), bytes.Clone(dst.memory)
			}
			byElement(want[p[0].side.Base], p[0], p[1], size, 0, p[0].side.Offset, p[1].side.Offset)
		}
		for mode, c := range copiers {
			list := transfers(pairs)
			if c.Recalls { // the second time, it has its tables
				c.Copy(size, false, list)
			}
			for _, p := range pairs {
				copy(p[0].memory, before[p[0].side.Base])
			}
			c.Copy(size, mode == 2, list)
			for _, p := range pairs {
				require.True(t, bytes.Equal(want[p[0].side.Base], p[0].memory), "round %d, mode %d, size %d", round, mode, size)
			}
		}
	}
	if !cpu.X86.HasAVX2 {
		t.Log("this processor has no AVX2, so only the portable kernels ran")
	}
}

func transfers(pairs [][2]piece) (list []Transfer) {
	known := map[[2]index.Set]*index.Overlap{}
next:
	for _, p := range pairs {
		t := Transfer{Dst: p[0].side, Src: p[1].side}
		t.Axes = len(p[0].sets)
		for k := range t.Axes {
			sets := [2]index.Set{p[1].sets[k], p[0].sets[k]}
			if known[sets] == nil {
				if known[sets] = index.Intersect(sets[0], sets[1]); known[sets] == nil {
					continue next
				}
			}
			t.Windows[k] = All(known[sets])
		}
		list = append(list, t)
	}
	return list
}
