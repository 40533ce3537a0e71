package arrayio

import (
	"errors"
	"fmt"
	"math"

	"github.com/trine-hpc/trine/arrayio/internal/npy"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/files/mtx"
	"github.com/trine-hpc/trine/internal/files/teamfile"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/storage"
)

// A pattern is real, as in SciPy: its duplicates add up and its mirror images
// can be negative.
var fieldTypes = map[mtx.Field]string{mtx.Real: "float64", mtx.Pattern: "float64", mtx.Integer: "int64", mtx.Complex: "complex128"}

func readMtx[T runtime.Element](in *teamfile.Input, m layout.Mapping) *dist.Array[T] {
	f, ranks := collective.Must(mtx.Open(in)), in.Ranks()
	collective.Check(f.CheckBeforeExpanding(raw.Size[T]()))
	shape := arrayShape(m, ranks, f.Shape())
	if f.Vector && !takesAxes(m, ranks, 1) && takesAxes(m, ranks, 2) {
		shape = []int{f.Rows, 1}
	}
	l := collective.Must(layout.New(m, ranks, shape...))
	from := l
	if l.Replicas() > 1 { // an entry goes to one rank only
		from = collective.Must(contiguousLayout(ranks, l.Order(), shape))
	}
	owner := func(row, col int) int { return from.Owner(row, col) }
	if len(shape) == 1 {
		owner = func(row, col int) int { return from.Owner(row + col) } // one of them is 0
	}
	return newFilledArray(in.Team, l, from, func(v storage.View[T]) {
		if !l.SameStorage(from) { // a new array is zero, but a temporary is not
			clear(v.Data())
		}
		collective.Check(f.Scan(owner, newAssembler(f.Header, v, from.Part(in.Rank())).take))
	})
}

// An assembler adds entries into one rank's part.
type assembler[T runtime.Element] struct {
	view     storage.View[T]
	indices  []layout.Indices
	symmetry mtx.Symmetry
	integral bool
	given    []uint64 // a bit for each element that the file has listed, if it could list both triangles
}

func newAssembler[T runtime.Element](h mtx.Header, v storage.View[T], part layout.Part) *assembler[T] {
	a := &assembler[T]{view: v, symmetry: h.Symmetry, integral: npy.TypeOf[T]().Kind == 'i'}
	for k := range v.Axes() {
		a.indices = append(a.indices, part.Indices(k))
	}
	if h.Coordinate && h.Symmetry != mtx.General {
		a.given = make([]uint64, len(v.Data())/64+1)
	}
	return a
}

func (a *assembler[T]) offset(row, col int) int {
	if len(a.indices) == 1 {
		i, _ := a.indices[0].Local(row + col)
		return a.view.Offset(i)
	}
	i, _ := a.indices[0].Local(row)
	j, _ := a.indices[1].Local(col)
	return a.view.Offset(i, j)
}

var errRounded = errors.New("a real so large has lost its last digits; write it as a plain integer, or read the file as float64")

func (a *assembler[T]) take(e mtx.Entry) error {
	at := a.offset(e.Row, e.Col)
	switch bit := uint64(1) << (at % 64); {
	case a.given == nil:
	case !e.Mirror:
		a.given[at/64] |= bit
	case a.given[at/64]&bit != 0:
		return a.symmetry.BothTriangles(e)
	}
	var x T
	n := number{e.Value, e.Int, e.Exact}
	err := store(&x, n)
	if err == nil && a.integral && !n.exact && math.Abs(real(n.value)) >= 1<<53 {
		err = errRounded
	}
	if err == nil && !add(&a.view.Data()[at], x) {
		return fmt.Errorf("entry (%d,%d) is a duplicate, and %w", e.Row+1, e.Col+1, errSum)
	}
	if err != nil {
		return fmt.Errorf("entry (%d,%d): %w", e.Row+1, e.Col+1, conversionError[T](n, err))
	}
	return nil
}
