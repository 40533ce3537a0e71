package converge

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

const epsilon = 0x1p-52

// A Team combines numbers over the ranks that share a system. A result lasts until the next call.
type Team interface {
	Sum(terms ...float64) []float64
	Max(terms ...float64) []float64
}

// Measures describe an x. With r = b - a·x, m = |a||x| + |b| and the rows' weights w:
type Measures struct {
	Residual   float64 // ‖r‖₂/‖b‖₂
	Scaled     float64 // ‖w·r‖₂/‖w·b‖₂
	Strict     float64 // that, if every row had the largest weight and at least its rounding
	Rounding   float64 // how much of Scaled the rounding of m may explain
	Attainable float64 // the least Residual that rounding may allow, if the rows are uneven
	Backward   float64 // the largest |r|/m of a row
	Error      float64 // ‖error‖∞/‖x‖∞, if x goes on changing with the residual as it has, or from its level
}

// atRounding reports whether the residual can fall no further. A solver that gave up near
// that level has found the level to be higher.
func (m Measures) atRounding(reached bool) bool {
	return m.Scaled <= m.Rounding || !reached && m.Scaled <= 16*m.Rounding && !math.IsInf(m.Rounding, 0)
}

// A Gauge measures the iterates of one system. Its methods are collective if its team is.
type Gauge struct {
	team            Team
	b, weights      []float64
	uneven          bool
	normB, weighted float64
	heaviest        float64 // of the weights
	marked          float64 // the scaled residual of the mark
	random          *rand.Rand
	gain            float64 // the most that x has changed for each unit of scaled residual
	largest         float64 // ‖x‖∞ at the last move
	support         float64 // the sum of the matrix's entries if that holds the level of x, or 0
}

// Normalise scales b, which is not zero, by a power of two that it returns, so that a solver's
// inner products neither overflow nor vanish. It scales the weights likewise, which are nil
// unless the rows are uneven. The gauge keeps both. It is collective if t is.
func Normalise(t Team, rows RowSizes, b, weights []float64) (g *Gauge, scale float64) {
	g = &Gauge{team: t, b: b, weights: weights, uneven: rows.Uneven(), random: rand.New(rand.NewPCG(1, 2))}
	var exponent float64
	if g.uneven {
		// The products are then like that of b with weights·b.
		exponent = math.Inf(-1)
		for i, value := range b {
			exponent = max(exponent, math.Logb(value)+math.Logb(weights[i])/2)
		}
		exponent = t.Max(exponent)[0]
	} else {
		exponent = math.Logb(Largest(t, b))
	}
	scale = math.Ldexp(1, -int(max(min(exponent, 1000), -1000)))
	floats.Scale(scale, b)
	g.normB = norm(t, b, nil)
	if g.weighted = g.normB; g.uneven {
		length := norm(t, b, weights)
		floats.Scale(1/length, weights)
		g.weighted, g.heaviest = 1, 1/rows.Smallest/length
	}
	return g, scale
}

// NoteRowSums takes a·1. Sums of one sign are what holds a body in place, such as its springs or
// fixed neighbours. Rows that sum to rounding alone leave the level of x free.
func (g *Gauge) NoteRowSums(sums []float64, rows RowSizes) {
	const rounding, oneSign = 1e-14, 0.9
	largest := Largest(g.team, sums)
	totals := g.team.Sum(floats.Sum(sums), floats.Norm(sums, 1))
	if net := math.Abs(totals[0]); largest > rounding*rows.Largest && net > oneSign*totals[1] {
		g.support = net
	}
}

// Unit returns ‖w·b‖₂.
func (g *Gauge) Unit() float64 { return g.weighted }

// Scaled returns [Measures.Scaled] for a residual.
func (g *Gauge) Scaled(r []float64) float64 { return norm(g.team, r, g.weights) / g.weighted }

// WantsMark reports whether an iterate on the way to a goal should be kept as the mark, from
// which the last changes of x are measured. Not collective.
func (g *Gauge) WantsMark(scaled, goal float64) bool {
	const window = 1000
	return scaled > goal && scaled <= window*goal && g.marked > window*goal
}

// Marked notes the scaled residual of a new mark. Not collective.
func (g *Gauge) Marked(scaled float64) { g.marked = scaled }

// Moved notes how far x, with some scaled residual, has come from the mark.
func (g *Gauge) Moved(x, mark []float64, scaled float64) {
	gained := g.marked
	if scaled < gained {
		gained -= scaled
	}
	var change, size float64
	for i, value := range x {
		change, size = larger(change, value-mark[i]), larger(size, value)
	}
	all := g.team.Max(change, size)
	if g.largest = all[1]; all[1] > 0 && gained > 0 {
		g.gain = max(g.gain, all[0]/all[1]/gained)
	}
}

// Measure takes a residual, what [Gauge.Scaled] gave for it, and |a||x|, to which it adds |b|.
func (g *Gauge) Measure(r []float64, scaled float64, magnitudes []float64) Measures {
	m := Measures{Residual: scaled, Scaled: scaled, Strict: scaled, Error: g.gain * scaled}
	for i, b := range g.b {
		size := magnitudes[i] + math.Abs(b)
		if magnitudes[i] = size; math.Abs(r[i]) > m.Backward*size {
			m.Backward = min(math.Abs(r[i])/size, 1)
		}
	}
	m.Backward = g.team.Max(m.Backward)[0]
	if g.support > 0 && g.largest > 0 {
		// The iterations may never meet the level of a body that is barely held, but the net force shows it.
		m.Error = max(m.Error, math.Abs(g.team.Sum(floats.Sum(r))[0])/g.support/g.largest)
	}
	m.Rounding = 4 * epsilon * norm(g.team, magnitudes, g.weights) / g.weighted
	if g.uneven {
		length, least := norm(g.team, r, nil), epsilon/8*norm(g.team, magnitudes, nil)
		m.Residual, m.Attainable = length/g.normB, least/g.normB
		m.Strict = max(length, least) * g.heaviest / g.weighted
	}
	return m
}

// A Choice picks the rows of a residual for a correction.
type Choice struct {
	Backward float64 // the least backward error of a row
	Share    float64 // the least share that its residual is of the largest
	// Perturbed adds random errors like those of rounding. Without them, a row in which
	// rounding has lost the small terms could have no residual at all.
	Perturbed bool
}

// Goal returns the relative residual at which a correction stops, unless it stagnates first.
// Any one direction has only a small share of random errors, so they are followed further.
func (c Choice) Goal() float64 {
	if c.Perturbed {
		return CorrectionGoal * CorrectionGoal
	}
	return CorrectionGoal
}

// Select sets dst to some rows of r, given the magnitudes that [Gauge.Measure] left, which dst
// may be. It scales them to a scaled residual of 1, and returns what that was.
func (g *Gauge) Select(dst, r, magnitudes []float64, rows Choice) (scaled float64) {
	least := rows.Share * Largest(g.team, r)
	for i, value := range r {
		if math.Abs(value) < max(least, rows.Backward*magnitudes[i]) {
			value = 0
		}
		if rows.Perturbed {
			value += (g.random.Float64() - 0.5) * epsilon / 2 * magnitudes[i]
		}
		dst[i] = value
	}
	if scaled = g.Scaled(dst); scaled > 0 {
		for i := range dst {
			dst[i] /= scaled
		}
	}
	return scaled
}

// Largest returns ‖v‖∞, which is infinite if v has a NaN. It is collective if t is.
func Largest(t Team, v []float64) float64 {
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
func norm(t Team, v, weights []float64) float64 {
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
