package krylov

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

const epsilon = 0x1p-52

// measures describe an x. With r = b - a·x, m = |a||x| + |b| and the rows' weights w:
type measures struct {
	residual      float64 // ‖r‖₂/‖b‖₂
	weighted      float64 // ‖w·r‖₂/‖w·b‖₂
	worstWeighted float64 // that, if every row had the largest weight and at least its rounding
	rounding      float64 // how much of the weighted residual the rounding of m may explain
	attainable    float64 // the least residual that rounding may allow, if the rows are uneven
	backward      float64 // the componentwise backward error: the largest |r|/m of a row
	forward       float64 // an estimate of ‖error‖∞/‖x‖∞
}

// atRounding reports whether the residual can fall no further.
func (m measures) atRounding() bool { return m.weighted <= m.rounding }

// nearRounding is atRounding for a solver that has given up, and so has found that level to be higher.
func (m measures) nearRounding() bool {
	return m.atRounding() || m.weighted <= 16*m.rounding && !math.IsInf(m.rounding, 0)
}

// findResidual puts b - a·x in the method's scratch vector, and sets s.weighted.
func (s *solver) findResidual() {
	r := s.method.scratch()
	s.Multiply(r, s.x)
	floats.SubTo(r.Data, s.b.Data, r.Data)
	s.weighted, s.measured = s.norm(r.Data, s.weights)/s.weightedB, false
}

// findMagnitudes sets m to |a||x| + |b|.
func (s *solver) findMagnitudes(m *Vector) {
	s.Magnitudes(m, s.x)
	for i, b := range s.b.Data {
		m.Data[i] += math.Abs(b)
	}
}

// measure follows findResidual, and makes x the reference.
func (s *solver) measure() {
	s.noteChange()
	s.findMagnitudes(s.reference)
	r, magnitudes, weighted := s.method.scratch().Data, s.reference.Data, s.weighted
	m := measures{residual: weighted, weighted: weighted, worstWeighted: weighted, forward: s.amplification * weighted}
	for i, magnitude := range magnitudes {
		if math.Abs(r[i]) > m.backward*magnitude {
			m.backward = min(math.Abs(r[i])/magnitude, 1)
		}
	}
	m.backward = s.Max(m.backward)[0]
	if s.sumOfEntries > 0 && s.largestX > 0 {
		// If constants are nearly in the null space, the iterations may never meet an error in that
		// direction, but the sum of the residual shows it.
		m.forward = max(m.forward, math.Abs(s.Sum(floats.Sum(r))[0])/s.sumOfEntries/s.largestX)
	}
	m.rounding = 4 * epsilon * s.norm(magnitudes, s.weights) / s.weightedB
	if s.rows.Uneven() {
		length, least := s.norm(r, nil), epsilon/8*s.norm(magnitudes, nil)
		m.residual, m.attainable = length/s.normB, least/s.normB
		m.worstWeighted = max(length, least) * s.largestWeight / s.weightedB
	}
	if s.preconditioned && weighted > 0 && m.atRounding() {
		// A nearly exact preconditioner gets here in one step, which shows nothing of the error.
		m.forward = max(m.forward, s.preconditionedSize(s.method.scratch())/s.preconditionedSize(s.b))
	}
	s.measures, s.measured = m, true
	s.setReference(weighted)
}

// noteChange notes how far x has come from the reference.
func (s *solver) noteChange() {
	gained := s.referenceResidual
	if s.weighted < gained {
		gained -= s.weighted
	}
	var change, size float64
	for i, value := range s.x.Data {
		change, size = larger(change, value-s.reference.Data[i]), larger(size, value)
	}
	all := s.Max(change, size)
	change, s.largestX = all[0], all[1]
	if s.largestX > 0 && gained > 0 {
		s.amplification = max(s.amplification, change/s.largestX/gained)
	}
}

// preconditionedSize overwrites the reference.
func (s *solver) preconditionedSize(v *Vector) float64 {
	s.precondition(s.reference, v)
	return Largest(s, s.reference.Data)
}

// setReference makes x, which has that weighted residual, the reference.
func (s *solver) setReference(weighted float64) {
	copy(s.reference.Data, s.x.Data)
	s.referenceResidual = weighted
}

// Largest returns ‖v‖∞, which is infinite if v has a NaN.
func Largest(t Reducer, v []float64) float64 {
	largest := 0.0
	for _, value := range v {
		largest = larger(largest, value)
	}
	return t.Max(largest)[0]
}

// larger counts a NaN as infinite, since MPI's maximum may lose one.
func larger(largest, value float64) float64 {
	if value = math.Abs(value); value <= largest {
		return largest
	} else if math.IsNaN(value) {
		return math.Inf(1)
	}
	return value
}

// norm returns ‖weights·v‖₂, even where its square is out of range.
func (s *solver) norm(v, weights []float64) float64 {
	scaledBy := func(factor float64) float64 {
		if weights == nil && factor == 1 {
			return math.Sqrt(s.Sum(floats.Dot(v, v))[0])
		}
		sum := 0.0
		for i, value := range v {
			if weights != nil {
				value *= weights[i]
			}
			value *= factor
			sum += value * value
		}
		return math.Sqrt(s.Sum(sum)[0]) / factor
	}
	switch length := scaledBy(1); {
	case length < 0x1p-450:
		return scaledBy(0x1p600)
	case math.IsInf(length, 1):
		return scaledBy(0x1p-600)
	default:
		return length
	}
}
