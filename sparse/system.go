package sparse

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/solver/krylov"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// A system is an operator on a team, as the [krylov.System] of one operation. Its methods are collective.
type system struct {
	reducer
	settings
	op       *collective.Operation
	operator Operator
	matrix   *Matrix        // the operator, if it is one
	layout   *layout.Layout // of the work vectors

	arrays   []*dist.Array[float64] // the work vectors, by ID, which serve one solve after another
	used     int                    // how many of them the current solve has
	sampling []*krylov.Vector       // for the magnitudes of a user's operator
	bar      *progress.Bar
}

// run has the ranks agree on a solve's arguments, and then does the work.
func (s *system) run(ctx context.Context, o *collective.Operation, x, b *runtime.Array[float64], work func()) error {
	return o.Context(ctx).Writes("x", inner(x)).Reads("b", inner(b)).Run(func() {
		s.op, s.reducer = o, reducer{comm: o.Comm(), ctx: ctx}
		s.layout = s.workLayout(x.Layout())
		work()
	})
}

// workLayout returns that of the matrix's rows, or else one like x's with no shadows or replicas.
func (s *system) workLayout(x *layout.Layout) *layout.Layout {
	if s.matrix != nil {
		s.matrix.requireSquare()
		return s.matrix.rows
	}
	if x.Replicas() == 1 && !hidden.Of(x).IsSection() {
		return collective.Must(layout.New(x.Mapping().Shadow().Periodic(), s.comm.Size(), x.Shape()...))
	}
	require(x.Axes() > 0, "x has no axes")
	formats := make([]layout.Format, x.Axes())
	for k := range formats {
		formats[k] = layout.Whole
	}
	formats[len(formats)-1] = layout.Block
	return collective.Must(layout.New(layout.Dist(formats...), s.comm.Size(), x.Shape()...))
}

// Vectors returns n more work vectors.
func (s *system) Vectors(n int) []*krylov.Vector {
	first := s.used
	s.used += n
	s.allocate(s.used)
	vectors := make([]*krylov.Vector, n)
	for k := range vectors {
		vectors[k] = &krylov.Vector{Data: collective.Elements(s.arrays[first+k]), ID: first + k}
	}
	return vectors
}

// allocate makes arrays until there are n.
func (s *system) allocate(n int) {
	if n <= len(s.arrays) {
		return
	}
	err := checkRoom(s.op.Team, s.layout, n)
	var borrowed []*dist.Array[float64]
	for err == nil && len(s.arrays)+len(borrowed) < n {
		var a *dist.Array[float64]
		a, err = collective.Borrow[float64](s.op, s.layout)
		borrowed = append(borrowed, a)
	}
	s.op.Share(err)
	for _, memory := range borrowed {
		// A user's operator sees this array, and must neither remap nor keep it.
		a := dist.Over(s.op.Team, s.layout, memory.View())
		a.Pin(1)
		s.op.Defer(func() { a.Free() })
		s.arrays = append(s.arrays, a)
	}
}

// load copies a user's array into a work vector.
func (s *system) load(v *krylov.Vector, from *runtime.Array[float64]) {
	collective.Assign(s.op, s.arrays[v.ID], inner(from))
}

// store is the reverse of load.
func (s *system) store(to *runtime.Array[float64], v *krylov.Vector) {
	collective.Assign(s.op, inner(to), s.arrays[v.ID])
}

// Multiply applies the operator, and returns this rank's share of y·x.
func (s *system) Multiply(y, x *krylov.Vector) float64 {
	if s.matrix != nil {
		return s.matrix.multiply(y.Data, x.Data, x.Data)
	}
	s.call("the operator", s.operator, y, x)
	return floats.Dot(y.Data, x.Data)
}

// samples is how many products estimate the magnitudes of an operator that is not a Matrix.
// With six, it is rare for even one row in a million to seem ten times too small.
const samples = 6

// Magnitudes sets y to |a||x|. Of a user's operator, it takes each row's largest product with
// x times random factors, in which the terms cannot always cancel.
func (s *system) Magnitudes(y, x *krylov.Vector) {
	if s.matrix != nil {
		s.matrix.magnitudes(y.Data, x.Data)
		return
	}
	if s.sampling == nil {
		s.sampling = s.Vectors(2)
	}
	in, out := s.sampling[0], s.sampling[1]
	random := rand.NewPCG(1, uint64(s.comm.Rank()))
	clear(y.Data)
	for range samples {
		for i, value := range x.Data {
			u := float64(int64(random.Uint64())) * 0x1p-64 // within ±1/2
			in.Data[i] = value * (u + math.Copysign(0.5, u))
		}
		s.call("the operator", s.operator, out, in)
		for i, value := range out.Data {
			y.Data[i] = max(y.Data[i], math.Abs(value))
		}
	}
}

// call applies an operator, which may be a user's. The role names it in an error.
func (s *system) call(role string, o Operator, y, x *krylov.Vector) {
	clear(y.Data) // so that an operator which leaves some unset never sees stale memory
	err := s.op.Team.Yield(role, func() error {
		return o.Apply((*runtime.Array[float64])(s.arrays[y.ID]), (*runtime.Array[float64])(s.arrays[x.ID]))
	})
	require(err == nil, "%s: %w", role, err)
}

// Canceled reports whether any rank's context had ended by the last sum.
func (s *system) Canceled() bool { return s.canceled }

const barLength = 1000

// Progress moves the bar, and shows the watchdog that the solve is not stuck.
func (s *system) Progress(done float64) {
	s.op.Team.Beat()
	s.bar.Set(int64(barLength * done))
}
