package fit

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"
)

const (
	maxSegments = 4
	minSizes    = 3 // in a segment but the last, since few sizes may be too large for the caches
	resamples   = 200
	// A relative error below this does not justify another segment.
	negligible = 0.01
)

// A Sample is the positive times of one size, one from each round of a calibration.
type Sample struct {
	Bytes   float64
	Seconds []float64
}

// Piecewise fits the medians of samples, whose sizes ascend and which have equally many
// rounds. It measures errors on a logarithmic scale, and chooses the number of segments by BIC.
func Piecewise(samples []Sample) Curve {
	var c Curve
	for _, s := range samples {
		c.Bytes, c.Seconds = append(c.Bytes, s.Bytes), append(c.Seconds, roundToFourDigits(quantile(s.Seconds, 0.5)))
	}
	lo := 0
	for _, hi := range breakpoints(c.Bytes, c.Seconds) {
		c.Segments = append(c.Segments, fitSegment(samples[lo:hi], c.Bytes[lo:hi], c.Seconds[lo:hi]))
		lo = hi
	}
	return c
}

// breakpoints returns where each segment ends.
func breakpoints(x, t []float64) (ends []int) {
	type segmentation struct {
		residual float64
		ends     []int
	}
	n, lowest := len(x), math.Inf(1)
	best := map[int]segmentation{0: {}} // for each count of leading sizes, with the number of segments so far
	for segments := 1; segments <= maxSegments; segments++ {
		next := map[int]segmentation{}
		for hi := 1; hi <= n; hi++ {
			for lo := range hi {
				if before, possible := best[lo]; possible && (hi-lo >= minSizes || hi == n) {
					residual := before.residual + fitLine(x[lo:hi], t[lo:hi]).residual
					if other, exists := next[hi]; !exists || residual < other.residual {
						next[hi] = segmentation{residual, append(slices.Clip(before.ends), hi)}
					}
				}
			}
		}
		best = next
		if whole, possible := best[n]; possible {
			count := float64(n)
			bic := count*math.Log(max(whole.residual/count, negligible*negligible)) + 3*float64(segments)*math.Log(count)
			if bic < lowest {
				lowest, ends = bic, whole.ends
			}
		}
	}
	return ends
}

type model struct{ alpha, beta, residual float64 }

func (m model) at(x float64) float64 { return m.alpha + m.beta*x }

// fitLine returns the best model in which neither coefficient is negative.
func fitLine(x, t []float64) model {
	weights, logs := make([]float64, len(t)), make([]float64, len(t))
	for i := range t {
		weights[i] = (t[0] / t[i]) * (t[0] / t[i])
	}
	best := model{residual: math.Inf(1)}
	try := func(alpha, beta float64) {
		// Least squares on relative errors is biased low, since an underestimate is never off by
		// more than 100%. Centring the logarithms removes the bias.
		for i := range x {
			logs[i] = math.Log(t[i] / (alpha + beta*x[i]))
		}
		mean, variance := stat.PopMeanVariance(logs, nil)
		m := model{alpha * math.Exp(mean), beta * math.Exp(mean), variance * float64(len(x))}
		if alpha >= 0 && beta >= 0 && m.at(x[0]) > 0 && m.residual < best.residual {
			best = m
		}
	}
	try(stat.LinearRegression(x, t, weights, true))
	try(stat.Mean(t, weights), 0)
	try(stat.LinearRegression(x, t, weights, false))
	return best
}

// fitSegment fits a line, with intervals by the bootstrap. That resamples whole rounds, since
// a disturbance slows a whole round.
func fitSegment(samples []Sample, x, t []float64) Segment {
	m, rounds := fitLine(x, t), len(samples[0].Seconds)
	random := rand.New(rand.NewPCG(1, 2))
	var alphas, betas, ratios []float64
	drawn, times, medians := make([]int, rounds), make([]float64, rounds), make([]float64, len(x))
	for range resamples {
		for r := range drawn {
			drawn[r] = random.IntN(rounds)
		}
		for i, s := range samples {
			for r, round := range drawn {
				times[r] = s.Seconds[round]
			}
			medians[i] = quantile(times, 0.5)
		}
		other := fitLine(x, medians)
		alphas, betas = append(alphas, other.alpha), append(betas, other.beta)
		// A new timing has its own scatter, on top of the line's error.
		for i, s := range samples {
			ratios = append(ratios, s.Seconds[random.IntN(rounds)]/other.at(x[i]))
		}
	}
	scatter := interval(1, ratios)
	return Segment{x[0], x[len(x)-1], interval(m.alpha, alphas), interval(m.beta, betas), scatter.Low, scatter.High}
}

func interval(mid float64, values []float64) Range {
	return Range{roundToFourDigits(min(quantile(values, 0.05), mid)), roundToFourDigits(mid), roundToFourDigits(max(quantile(values, 0.95), mid))}
}

// quantile interpolates between ranks, so that 0.5 gives the usual median.
func quantile(values []float64, fraction float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	whole, part := math.Modf(fraction * float64(len(sorted)-1))
	i := int(whole)
	return sorted[i] + part*(sorted[min(i+1, len(sorted)-1)]-sorted[i])
}

// roundToFourDigits keeps a stored curve readable.
func roundToFourDigits(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 4, 64), 64) // it parses its own output
	return x
}
