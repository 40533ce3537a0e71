package fft

import (
	"sync"
	"unsafe"

	"github.com/trine-hpc/trine/fft/internal/fftw"
	"github.com/trine-hpc/trine/fft/internal/scale"
	"github.com/trine-hpc/trine/internal/base/cores"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/layout"
)

// FFTW sees only contiguous, aligned lines, and has one plan for each length. So a line's
// transform has the same bits wherever it lies, and whichever rank does it.

const (
	rowBytes  = 512       // that a tile's lines take side by side, where they are not contiguous
	tileBytes = 48 << 10  // at least, so that short lines share the cost of a call
	mostBytes = 512 << 10 // in a tile of long lines
)

var (
	workerBytes = 256 << 10 // the least that repays waking a thread
	streamBytes = kernel.StreamBytes
)

// A piece is memory that holds a box of a sweep's part, or with none all of it.
type piece struct {
	kernel.Side
	*box
}

// A tile is neighbouring lines, of which the first starts at an index.
type tile struct {
	at            kernel.Vector
	across, count int
}

// A worker has the memory that one goroutine needs.
type worker struct {
	copier         kernel.Copier
	in, out, plane []byte
}

var workers = sync.Pool{New: func() any { return new(worker) }}

// room returns scratch memory that starts on a cache line.
func room(buffer *[]byte, bytes int) unsafe.Pointer {
	if len(*buffer) < bytes {
		*buffer = make([]byte, max(bytes, 64<<10)) // large objects are page-aligned
	}
	return unsafe.Pointer(&(*buffer)[0])
}

// run does a rank's part of the sweep, which is not empty, on its share of the cores.
func (s *sweep) run(part layout.Part, dst, src []piece) {
	first, last := &s.passes[0], &s.passes[len(s.passes)-1]
	extent := ones
	for k := range s.from.Axes() {
		extent[k] = part.Indices(k).Len()
	}
	bytes := part.Size() / first.In.Count * first.Out.Count * first.Out.Size
	stream := bytes >= streamBytes

	// A unit of work is a plane, or else a tile.
	across, width := last.axis, extent[last.axis]
	if first == last {
		across = first.across(&extent, &dst[0], &src[0])
		width = first.width(&dst[0], &src[0])
	}
	counts, units := extent, 1
	counts[first.axis], counts[across] = 1, (extent[across]+width-1)/width
	for _, n := range counts {
		units *= n
	}
	work := func(lo, hi int) {
		w := workers.Get().(*worker)
		defer workers.Put(w)
		for unit := lo; unit < hi; unit++ {
			t := tile{across: across}
			t.at[across] = unit % counts[across] * width
			for k, rest := 0, unit/counts[across]; rest > 0; k++ {
				if k != across {
					t.at[k], rest = rest%counts[k], rest/counts[k]
				}
			}
			if first == last {
				t.count = min(width, extent[across]-t.at[across])
				w.transform(first, &t, dst, src, stream)
			} else {
				w.transformPlane(first, last, t.at, dst, src, stream)
			}
		}
	}
	n := max(min(cores.Share(), units, bytes/workerBytes), 1)
	var group sync.WaitGroup
	for k := 1; k < n; k++ {
		group.Go(func() { work(units*k/n, units*(k+1)/n) })
	}
	work(0, units/n)
	group.Wait()
}

// across returns the axis along which a tile's lines are neighbours: the one that memory runs along, unless that is the lines' own.
func (p *pass) across(extent *kernel.Vector, dst, src *piece) int {
	side, best := src, (p.axis+1)%len(extent)
	if src.Stride[p.axis] == p.In.Size {
		side = dst
	}
	for k, n := range extent {
		stride, least := side.Stride[k], side.Stride[best]
		if k != p.axis && n > 1 && (extent[best] == 1 || max(stride, -stride) < max(least, -least)) {
			best = k
		}
	}
	return best
}

// width returns the number of lines in a tile.
func (p *pass) width(dst, src *piece) int {
	pitch, size := max(p.In.Pitch, p.Out.Pitch), min(p.In.Size, p.Out.Size)
	lines := max(tileBytes/pitch, 1)
	if src.Stride[p.axis] != p.In.Size || dst.Stride[p.axis] != p.Out.Size {
		side := rowBytes / size
		for side*pitch > mostBytes && (side*size > 64 || side > 1 && side*pitch > 32*mostBytes) {
			side /= 2
		}
		lines = max(lines/side, 1) * side
	}
	return (lines + p.Batch - 1) / p.Batch * p.Batch
}

// transformPlane does two passes, with the plane between them in cache.
func (w *worker) transformPlane(first, second *pass, at kernel.Vector, dst, src []piece, stream bool) {
	plane := [1]piece{{Side: kernel.Side{Base: room(&w.plane, second.In.Count*first.Out.Pitch)}}}
	plane[0].Stride[first.axis], plane[0].Stride[second.axis] = first.Out.Size, first.Out.Pitch
	each := func(p *pass, across, lines int, dst, src []piece, stream bool) {
		for t, width := (tile{at: at, across: across}), p.width(&dst[0], &src[0]); t.at[across] < lines; t.at[across] += width {
			t.count = min(width, lines-t.at[across])
			w.transform(p, &t, dst, src, stream)
		}
	}
	each(first, second.axis, second.In.Count, plane[:], src, false)
	each(second, first.axis, first.Out.Count, dst, plane[:], stream)
}

// transform does a pass over a tile.
func (w *worker) transform(p *pass, t *tile, dst, src []piece, stream bool) {
	lines := (t.count + p.Batch - 1) / p.Batch * p.Batch
	in, inPitch, direct := p.inPlace(t, src, &p.In)
	out, outPitch, stored := p.inPlace(t, dst, &p.Out)
	if stored = stored && !stream; !stored {
		out, outPitch = room(&w.out, lines*p.Out.Pitch), p.Out.Pitch
	}
	// Lines from main memory come faster by a copy, which reads them in order.
	if !direct || stream || in == out || p.Kind == fftw.ToReal {
		in, inPitch = room(&w.in, lines*p.In.Pitch), p.In.Pitch
		w.move(in, p.axis, &p.In, t, src, false, false)
		clear(w.in[t.count*inPitch : lines*inPitch]) // leftovers could be denormal, and so slow
	}
	p.Execute(out, outPitch, in, inPitch, t.count)
	for i := 0; i < t.count && (p.factor != 1 || p.twiddle != nil); i++ {
		line := unsafe.Slice((*byte)(unsafe.Add(out, i*outPitch)), p.Out.Count*p.Out.Size)
		if p.twiddle != nil {
			p.twiddle.apply(line, t.at[t.across]+i, p.Single)
		} else {
			multiply(line, p.factor, p.Single)
		}
	}
	if !stored {
		w.move(out, p.axis, &p.Out, t, dst, true, stream)
	}
}

func multiply(numbers []byte, factor float64, single bool) {
	if single {
		scale.By(nil, raw.Cast[float32](numbers), factor)
	} else {
		scale.By(raw.Cast[float64](numbers), nil, factor)
	}
}

// inPlace returns the lines of a tile, if FFTW can use them where they lie.
func (p *pass) inPlace(t *tile, pieces []piece, side *fftw.Side) (start unsafe.Pointer, pitch int, ok bool) {
	all := &pieces[0]
	if pitch = all.Stride[t.across]; all.box != nil || all.Stride[p.axis] != side.Size || p.Batch > 1 && (pitch != side.Pitch || t.count%p.Batch != 0) {
		return nil, 0, false
	}
	start = all.address(&t.at)
	return start, pitch, (int(uintptr(start))|pitch)%fftw.Alignment == 0
}

func (p *piece) address(at *kernel.Vector) unsafe.Pointer {
	offset := p.Offset
	for k, i := range at {
		offset += i * p.Stride[k]
	}
	return unsafe.Add(p.Base, offset)
}

// move copies a tile between the pieces and a buffer of lines.
func (w *worker) move(buffer unsafe.Pointer, axis int, side *fftw.Side, t *tile, pieces []piece, store, stream bool) {
	for i := range pieces {
		p, lo, count, lines := &pieces[i], t.at, side.Count, t.count
		if p.box != nil {
			meets := true
			for k, i := range t.at {
				meets = meets && (k == axis || k == t.across || p.lo[k] <= i && i < p.hi[k])
			}
			lo[axis], lo[t.across] = max(p.lo[axis], 0), max(p.lo[t.across], t.at[t.across])
			count, lines = min(p.hi[axis], count)-lo[axis], min(p.hi[t.across], t.at[t.across]+lines)-lo[t.across]
			if !meets || count <= 0 || lines <= 0 {
				continue
			}
		}
		near, far := unsafe.Add(buffer, lo[axis]*side.Size+(lo[t.across]-t.at[t.across])*side.Pitch), p.address(&lo)
		along, across := kernel.Loop{Count: count, Dst: side.Size, Src: p.Stride[axis]}, kernel.Loop{Count: lines, Dst: side.Pitch, Src: p.Stride[t.across]}
		if store {
			near, far, along.Dst, along.Src, across.Dst, across.Src = far, near, along.Src, along.Dst, across.Src, across.Dst
		}
		w.copier.Rectangle(near, far, along, across, side.Size, stream)
	}
}
