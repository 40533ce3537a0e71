package call

import (
	"bytes"
	"errors"
	"math/bits"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/memory/access"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/storage"
)

// A write to an input would reach the caller's array only if that was passed in place. Views
// refuse it. Raw memory cannot, and comparing all of it would cost as much as many a body, so
// a sample is compared: it catches code that uses an input as workspace.

var errInputWritten = errors.New("it is an input, but the procedure writes it; " +
	"declare it INOUT, or InCopy if the caller's array must stay as it is")

const sampled = 16

// An inputSample protects an In array while the body runs.
type inputSample[T storage.Element] struct {
	guard   access.Guard
	offsets [sampled]int
	before  [sampled]T
}

// steps are the fractional parts of the square roots of primes, by axis. Their multiples
// spread evenly over a box, and never fall into step with its extents.
var steps = [layout.MaxAxes]uint64{
	0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
	0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b,
}

// begin makes the view read-only, and notes the sample.
func (w *inputSample[T]) begin(name string, v *storage.View[T]) {
	if w.guard.Write == nil {
		w.guard.Write = fault.Thrown{Err: Blame(name, errInputWritten)}
	}
	hidden.Set(v, &w.guard)
	if v.Size() == 0 {
		return
	}
	for i := range w.offsets {
		w.offsets[i] = v.Origin()
	}
	for k := range v.Axes() {
		extent, stride := uint64(v.Extent(k)), v.Stride(k)
		for i := range w.offsets {
			index, _ := bits.Mul64(uint64(i)*steps[k], extent)
			w.offsets[i] += int(index) * stride
		}
	}
	w.sample(v.Data(), &w.before)
}

func (w *inputSample[T]) sample(data []T, values *[sampled]T) {
	for i, offset := range w.offsets {
		values[i] = data[offset]
	}
}

// end returns an error if the sample has changed.
func (w *inputSample[T]) end(v *storage.View[T]) error {
	if v.Size() == 0 {
		return nil
	}
	var after [sampled]T
	if w.sample(v.Data(), &after); !bytes.Equal(raw.Cast[byte](after[:]), raw.Cast[byte](w.before[:])) {
		return errInputWritten
	}
	return nil
}
