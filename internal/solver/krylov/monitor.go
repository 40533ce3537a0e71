package krylov

import (
	"math"
	"math/rand/v2"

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

// A monitor measures the residuals of one system, and estimates the errors of its iterates.
type monitor struct {
	ranks             Reducer
	b, weights        []float64
	uneven            bool
	normB, weightedB  float64 // ‖b‖₂ and ‖w·b‖₂
	largestWeight     float64
	referenceResidual float64 // the weighted residual of the solver's reference iterate
	random            *rand.Rand
	amplification     float64 // the most that x has changed for each unit of weighted residual
	largestX          float64 // ‖x‖∞ at the last change
	sumOfEntries      float64 // |1ᵀ·a·1| if that determines the constant component of x, or 0
}

// newMonitor scales b, which is not zero, by a power of two that it returns, so that a solver's
// inner products neither overflow nor vanish. It scales the weights likewise, which are nil
// unless the rows are uneven. The monitor keeps both.
func newMonitor(ranks Reducer, rows RowSizes, b, weights []float64) (m *monitor, scale float64) {
	m = &monitor{ranks: ranks, b: b, weights: weights, uneven: rows.Uneven(), random: rand.New(rand.NewPCG(1, 2))}
	var exponent float64
	if m.uneven {
		// The products are then like that of b with weights·b.
		exponent = math.Inf(-1)
		for i, value := range b {
			exponent = max(exponent, math.Logb(value)+math.Logb(weights[i])/2)
		}
		exponent = ranks.Max(exponent)[0]
	} else {
		exponent = math.Logb(Largest(ranks, b))
	}
	scale = math.Ldexp(1, -int(max(min(exponent, 1000), -1000)))
	floats.Scale(scale, b)
	m.normB = norm(ranks, b, nil)
	m.weightedB = m.normB
	if m.uneven {
		length := norm(ranks, b, weights)
		floats.Scale(1/length, weights)
		m.weightedB, m.largestWeight = 1, 1/rows.Smallest/length
	}
	return m, scale
}

// noteRowSums takes a·1. Sums of one sign, as from Dirichlet or Robin conditions, determine the
// constant component of x. Sums that are only rounding leave it free.
func (m *monitor) noteRowSums(sums []float64, rows RowSizes) {
	const rounding, oneSign = 1e-14, 0.9
	largest := Largest(m.ranks, sums)
	totals := m.ranks.Sum(floats.Sum(sums), floats.Norm(sums, 1))
	if net := math.Abs(totals[0]); largest > rounding*rows.Largest && net > oneSign*totals[1] {
		m.sumOfEntries = net
	}
}

func (m *monitor) weightedResidual(r []float64) float64 {
	return norm(m.ranks, r, m.weights) / m.weightedB
}

// noteChange notes how far x, with some weighted residual, has come from the reference.
func (m *monitor) noteChange(x, reference []float64, weighted float64) {
	gained := m.referenceResidual
	if weighted < gained {
		gained -= weighted
	}
	var change, size float64
	for i, value := range x {
		change, size = larger(change, value-reference[i]), larger(size, value)
	}
	all := m.ranks.Max(change, size)
	change, m.largestX = all[0], all[1]
	if m.largestX > 0 && gained > 0 {
		m.amplification = max(m.amplification, change/m.largestX/gained)
	}
}

// measure takes a residual, its [monitor.weightedResidual], and |a||x|, to which it adds |b|.
func (m *monitor) measure(r []float64, weighted float64, magnitudes []float64) measures {
	found := measures{residual: weighted, weighted: weighted, worstWeighted: weighted, forward: m.amplification * weighted}
	for i, b := range m.b {
		magnitudes[i] += math.Abs(b)
		if math.Abs(r[i]) > found.backward*magnitudes[i] {
			found.backward = min(math.Abs(r[i])/magnitudes[i], 1)
		}
	}
	found.backward = m.ranks.Max(found.backward)[0]
	if m.sumOfEntries > 0 && m.largestX > 0 {
		// If constants are nearly in the null space, the iterations may never meet an error in that
		// direction, but the sum of the residual shows it.
		found.forward = max(found.forward, math.Abs(m.ranks.Sum(floats.Sum(r))[0])/m.sumOfEntries/m.largestX)
	}
	found.rounding = 4 * epsilon * norm(m.ranks, magnitudes, m.weights) / m.weightedB
	if m.uneven {
		length, least := norm(m.ranks, r, nil), epsilon/8*norm(m.ranks, magnitudes, nil)
		found.residual, found.attainable = length/m.normB, least/m.normB
		found.worstWeighted = max(length, least) * m.largestWeight / m.weightedB
	}
	return found
}

// A selection picks the rows of a residual for a correction.
type selection struct {
	backward float64 // the least backward error of a row
	fraction float64 // the least that its residual is of the largest
	// perturbed adds random errors like those of rounding. Without them, a row in which
	// rounding has lost the small terms could have no residual at all.
	perturbed bool
}

// goal returns the relative residual at which a correction stops, unless it stagnates first.
// Any one direction has only a small share of random errors, so they are followed further.
func (rows selection) goal() float64 {
	if rows.perturbed {
		return correctionGoal * correctionGoal
	}
	return correctionGoal
}

// selectRows sets dst to some rows of r, given the magnitudes that [monitor.measure] left, which
// dst may be. It scales them to a weighted residual of 1, and returns what that was.
func (m *monitor) selectRows(dst, r, magnitudes []float64, rows selection) (weighted float64) {
	least := rows.fraction * Largest(m.ranks, r)
	for i, value := range r {
		if math.Abs(value) < max(least, rows.backward*magnitudes[i]) {
			value = 0
		}
		if rows.perturbed {
			value += (m.random.Float64() - 0.5) * epsilon / 2 * magnitudes[i]
		}
		dst[i] = value
	}
	if weighted = m.weightedResidual(dst); weighted > 0 {
		for i := range dst {
			dst[i] /= weighted
		}
	}
	return weighted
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
func norm(t Reducer, v, weights []float64) float64 {
	scaledBy := func(factor float64) float64 {
		if weights == nil && factor == 1 {
			return math.Sqrt(t.Sum(floats.Dot(v, v))[0])
		}
		sum := 0.0
		for i, value := range v {
			if weights != nil {
				value *= weights[i]
			}
			value *= factor
			sum += value * value
		}
		return math.Sqrt(t.Sum(sum)[0]) / factor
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
