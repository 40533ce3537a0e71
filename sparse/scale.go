package sparse

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/internal/solver/converge"
)

// weigh finds the sizes of the rows and, if they are uneven, gives each its weight.
func (s *solver) weigh() {
	if s.matrix != nil && s.matrix.rowSizes != nil && !s.matrix.rowSizes.Uneven() {
		s.rows = *s.matrix.rowSizes
		return
	}
	sizes := s.mark
	s.magnitudes(sizes, s.method.scratch().ones())
	rows := converge.RangeOf(s, sizes.data)
	if s.rows = rows; s.matrix != nil {
		s.matrix.rowSizes = &rows
	}
	if !rows.Uneven() {
		return
	}
	s.weights = s.vectors(s.layout, 1)[0]
	copy(s.weights.data, sizes.data)
	rows.Invert(s.weights.data)
	if s.preconditioner == nil {
		s.equilibrate()
	}
}

// ones fills the vector with them, and returns it.
func (v *vector) ones() *vector {
	for i := range v.data {
		v.data[i] = 1
	}
	return v
}

// equilibrate scales the rows in place of a preconditioner. Without that, no Krylov method
// resolves the small ones.
func (s *solver) equilibrate() {
	s.merged = &Preconditioner{scale: slices.Clone(s.weights.data)}
	if s.matrix == nil || !s.symmetricOnly {
		return
	}
	for i := range s.merged.scale { // the diagonal undoes a scaling of the columns too
		if inverse := 1 / s.matrix.own.Diagonal(i); inverse > 0 && finite(inverse) {
			s.merged.scale[i] = inverse
		}
	}
}

// normalise sets up the gauge, and scales x and b by a power of two, which it returns.
func (s *solver) normalise() (scale float64) {
	var weights []float64
	if s.weights != nil {
		weights = s.weights.data
	}
	s.gauge, scale = converge.Normalise(s, s.rows, s.b.data, weights)
	s.multiply(s.mark, s.method.scratch().ones())
	s.gauge.NoteRowSums(s.mark.data, s.rows)
	floats.Scale(scale, s.x.data)
	return scale
}

// samples is how many products estimate the magnitudes of an operator that is not a Matrix.
// With six, it is rare for even one row in a million to seem ten times too small.
const samples = 6

// magnitudes sets y to |a||x|. Of a user's operator, it takes each row's largest product with
// x times random factors, in which the terms cannot always cancel.
func (s *solver) magnitudes(y, x *vector) {
	if s.matrix != nil {
		s.matrix.magnitudes(y.data, x.data)
		return
	}
	if s.sampling == nil {
		s.sampling = s.vectors(s.layout, 2)
	}
	in, out := s.sampling[0], s.sampling[1]
	random := rand.NewPCG(1, uint64(s.team.Comm().Rank()))
	clear(y.data)
	for range samples {
		for i, value := range x.data {
			u := float64(int64(random.Uint64())) * 0x1p-64 // within ±1/2
			in.data[i] = value * (u + math.Copysign(0.5, u))
		}
		s.call("the operator", s.operator, out, in)
		for i, value := range out.data {
			y.data[i] = max(y.data[i], math.Abs(value))
		}
	}
}
