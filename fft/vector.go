package fft

import (
	"math"
	"math/cmplx"

	"github.com/trine-hpc/trine/fft/internal/fftw"
	"github.com/trine-hpc/trine/fft/internal/scale"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/storage"
)

// A fold lets all ranks work on one long line. Taken as a column-major matrix, its transform is
// that of the rows, a factor for each element, and that of the columns, read out in row-major order.
type fold struct {
	columns, rows *layout.Layout // the matrix before and after
	in, out       *layout.Layout // vectors with the same memory
}

var (
	leastFolded = 1 << 15 // elements
	leastSide   = 8
)

// fold returns nil unless the field is a long vector, whose length has factors to suit.
func (j *job) fold(field *layout.Layout) *fold {
	n, ranks := field.Size(), field.Ranks()
	// A real vector is folded as a complex one, which is twice the work.
	if field.Axes() > 1 || n < leastFolded || j.kind >= fftw.Cosine || j.real && ranks == 1 {
		return nil
	}
	rows := int(math.Sqrt(float64(n)))
	for n%rows != 0 {
		rows--
	}
	if rows < leastSide {
		return nil
	}
	columns := n / rows
	on := func(m layout.Mapping, shape ...int) *layout.Layout {
		return collective.Must(layout.New(m, ranks, shape...))
	}
	return &fold{
		on(layout.Dist(layout.Whole, layout.Block), rows, columns),
		on(layout.Dist(layout.Block, layout.Whole).Ordered(layout.RowMajor), rows, columns),
		on(layout.Dist(layout.BlockOf((columns+ranks-1)/ranks*rows)), n),
		on(layout.Dist(layout.BlockOf((rows+ranks-1)/ranks*columns)), n),
	}
}

// transformVector follows a route that folds. Collective.
func transformVector[C, D, S Number](o *collective.Operation, r *route, dst *dist.Array[D], src *dist.Array[S]) {
	f := r.fold
	both := func(out, in *dist.Array[C]) {
		matrix := func(a *dist.Array[C], l *layout.Layout) storage.View[C] {
			return collective.Must(storage.WrapPart(collective.Elements(a), o.Part(l)))
		}
		transform[C](o, r, matrix(out, f.rows), matrix(in, f.columns))
	}
	// start returns the first n elements' layout.
	start := func(l *layout.Layout, n int) *layout.Layout { return collective.Must(l.Section(layout.Span(0, n, 1))) }
	n := f.in.Size()
	in, complexIn := any(src).(*dist.Array[C])
	out, complexOut := any(dst).(*dist.Array[C])
	if complexIn && complexOut {
		in = collective.Fetch(o, in, f.in, collective.Dense)
		collective.Store(o, out, f.out, collective.Dense, collective.Overwrite, func(out *dist.Array[C]) { both(out, in) })
		return
	}
	in, out = collective.Temporary[C](o, f.in), collective.Temporary[C](o, f.out)
	given := collective.Elements(collective.Fetch(o, src, start(f.in, src.Layout().Size()), collective.Dense))
	first, _, _ := o.Part(f.in).Indices(0).Bounds()
	if values := collective.Elements(in); complexIn {
		// The real part of the result then counts each coefficient with its conjugate, which 0 and n/2 lack.
		clear(values[copy(raw.Cast[S](values), given):])
		doubled := values[min(max(1-first, 0), len(values)):min(max((n+1)/2-first, 0), len(values))]
		multiply(raw.Cast[byte](doubled), 2, isSingle[C]())
	} else {
		pairs := raw.Cast[[2]S](values)
		for i, x := range given {
			pairs[i] = [2]S{x}
		}
	}
	both(out, in)
	collective.Store(o, dst, start(f.out, dst.Layout().Size()), collective.Dense, collective.Overwrite, func(p *dist.Array[D]) {
		if values := collective.Elements(p); complexOut {
			copy(values, raw.Cast[D](collective.Elements(out)))
		} else {
			for i, pair := range raw.Cast[[2]D](collective.Elements(out)) {
				values[i] = pair[0]
			}
		}
	})
}

// A twiddle has the factors of a fold's elements. Each is a product of entries in two short tables.
type twiddle struct {
	coarse, fine []complex128
	shift        int
	n, first     int // the elements, and the rank's first row
}

func newTwiddle(part layout.Part, inverse bool) *twiddle {
	t, turn := &twiddle{n: part.Layout().Size()}, -2*math.Pi
	if inverse {
		turn = -turn
	}
	t.first, _, _ = part.Indices(0).Bounds()
	for 1<<(2*t.shift) < t.n {
		t.shift++
	}
	for i := range 1 << t.shift {
		t.coarse = append(t.coarse, cmplx.Rect(1, turn*(float64(i<<t.shift)/float64(t.n))))
		t.fine = append(t.fine, cmplx.Rect(1, turn*(float64(i)/float64(t.n))))
	}
	return t
}

func (t *twiddle) root(power int) complex128 {
	return t.coarse[power>>t.shift] * t.fine[power&(1<<t.shift-1)]
}

// apply multiplies element k of one of the rank's rows by the root of unity to the power of k times the row's number.
func (t *twiddle) apply(line []byte, row int, single bool) {
	var each [64]complex128
	row += t.first
	double, narrow := raw.Cast[complex128](line), []complex64(nil)
	if single {
		double, narrow = nil, raw.Cast[complex64](line)
	}
	n := len(double) + len(narrow)
	for k := range min(len(each), n) {
		each[k] = t.root(row * k)
	}
	stretch := func(k, n int) (int, int) { return min(k, n), min(k+len(each), n) }
	for k := 0; k < n; k += len(each) {
		lo, hi := stretch(k, len(double))
		first, end := stretch(k, len(narrow))
		scale.Rotate(double[lo:hi], narrow[first:end], t.root(row*k), each[:])
	}
}
