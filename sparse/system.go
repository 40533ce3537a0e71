package sparse

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/comm/progress"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/solver/krylov"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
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
	collective.Require(x.Axes() > 0, "x has no axes")
	formats := append(slices.Repeat([]layout.Format{layout.Whole}, x.Axes()-1), layout.Block)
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
	collective.Require(err == nil, "%s: %w", role, err)
}

// Canceled reports whether any rank's context had ended by the last sum.
func (s *system) Canceled() bool { return s.canceled }

const barLength = 1000

// Progress moves the bar, and shows the watchdog that the solve is not stuck.
func (s *system) Progress(done float64) {
	s.op.Team.Beat()
	s.bar.Set(int64(barLength * done))
}

// A reducer combines a few numbers over the ranks. Its methods are collective, and a result
// lasts until the next call.
type reducer struct {
	comm     *mpi.Comm
	ctx      context.Context
	canceled bool
	terms    []float64
}

// Max returns the largest of each term.
func (r *reducer) Max(terms ...float64) []float64 {
	r.terms = append(r.terms[:0], terms...)
	collective.Check(mpi.Allreduce(r.comm, r.terms, mpi.Max))
	return r.terms
}

// Sum adds up each term. The ranks learn by the same message whether any has been canceled.
func (r *reducer) Sum(terms ...float64) []float64 {
	r.terms = append(append(r.terms[:0], terms...), 0)
	if r.ctx.Err() != nil {
		r.terms[len(terms)] = 1
	}
	collective.Check(mpi.Allreduce(r.comm, r.terms, mpi.Sum))
	r.canceled = r.terms[len(terms)] > 0
	return r.terms[:len(terms)]
}
