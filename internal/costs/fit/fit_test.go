package fit

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type piece struct{ upTo, alpha, beta float64 }

// planted is like an MPI with two switches of protocol.
var planted = []piece{{4096, 0.4e-6, 0.5e-9}, {65536, 3e-6, 0.3e-9}, {math.Inf(1), 25e-6, 0.1e-9}}

func draw(random *rand.Rand, pieces []piece, bytes float64) float64 {
	for bytes > pieces[0].upTo {
		pieces = pieces[1:]
	}
	return (pieces[0].alpha + pieces[0].beta*bytes) * math.Exp(0.03*random.NormFloat64())
}

func measure(random *rand.Rand, pieces []piece, step float64, rounds int) (samples []Sample) {
	for bytes := 0.0; bytes <= 4<<20; bytes = math.Ceil(max(8, bytes*step)) {
		s := Sample{Bytes: bytes}
		for range rounds {
			s.Seconds = append(s.Seconds, draw(random, pieces, bytes))
		}
		samples = append(samples, s)
	}
	return samples
}

func TestPlantedParametersAreRecovered(t *testing.T) {
	const step = 1.3
	for seed := range uint64(8) {
		pieces := planted[seed%3:]
		c := Piecewise(measure(rand.New(rand.NewPCG(seed, 0)), pieces, step, 30))
		require.NoError(t, c.Check())
		require.Len(t, c.Segments, len(pieces), "seed %d", seed)
		for i, s := range c.Segments {
			assert.InEpsilon(t, pieces[i].alpha, s.Alpha.Mid, 0.1, "seed %d, segment %d", seed, i)
			assert.InEpsilon(t, pieces[i].beta, s.Beta.Mid, 0.1, "seed %d, segment %d", seed, i)
			if i > 0 {
				assert.LessOrEqual(t, c.Segments[i-1].To, pieces[i-1].upTo*step)
				assert.Greater(t, s.From, pieces[i-1].upTo/step)
			}
		}
	}
}

func TestIntervalsCoverNineInTen(t *testing.T) {
	for _, rounds := range []int{7, 30} {
		random := rand.New(rand.NewPCG(7, uint64(rounds)))
		var times, parameters []bool
		for range 20 {
			c := Piecewise(measure(random, planted, 1.6, rounds))
			for _, bytes := range c.Bytes {
				for r, i := c.At(bytes), 0; i < 10; i++ {
					fresh := draw(random, planted, bytes)
					times = append(times, r.Low <= fresh && fresh <= r.High)
				}
			}
			for i, s := range c.Segments {
				if p := planted[min(i, 2)]; len(c.Segments) == len(planted) {
					parameters = append(parameters, s.Alpha.Low <= p.alpha && p.alpha <= s.Alpha.High, s.Beta.Low <= p.beta && p.beta <= s.Beta.High)
				}
			}
		}
		assert.InDelta(t, 0.9, shareTrue(times), 0.03, "%d rounds", rounds)
		assert.InDelta(t, 0.9, shareTrue(parameters), 0.08, "%d rounds", rounds)
	}
}

func shareTrue(list []bool) (share float64) {
	for _, yes := range list {
		if yes {
			share += 1 / float64(len(list))
		}
	}
	return share
}

func TestCoefficientsAreNeverNegative(t *testing.T) {
	for _, seconds := range [][]float64{{1}, {3, 2}, {1, 4, 9, 16, 25}, {5, 4, 3, 2, 1}} {
		var samples []Sample
		for i, s := range seconds {
			samples = append(samples, Sample{float64(i + 1), []float64{s}})
		}
		c := Piecewise(samples)
		assert.NoError(t, c.Check(), seconds)
	}
}

func TestCurveBridgesGapsAndKeepsItsLastRate(t *testing.T) {
	c := Curve{Segments: []Segment{
		{From: 8, To: 99, Alpha: Exactly(1), Below: 1, Above: 1},
		{From: 399, To: 1000, Alpha: Exactly(4), Below: 0.5, Above: 2},
	}}
	assert.Equal(t, Exactly(1), c.At(0))
	assert.InDelta(t, 2, c.At(199).Mid, 1e-12)
	assert.Equal(t, Range{6, 12, 24}, c.At(3000))
}

func TestTheLastSizesMayLeaveTheCache(t *testing.T) {
	for outside := 1; outside <= 4; outside++ {
		random := rand.New(rand.NewPCG(3, uint64(outside)))
		var samples []Sample
		for i := range 12 {
			bytes, rate := math.Round(400*math.Pow(2.9, float64(i))), 30e-12
			if i >= 12-outside {
				rate *= 4
			}
			samples = append(samples, Sample{bytes, []float64{(4e-6 + rate*bytes) * math.Exp(0.1*random.NormFloat64())}})
		}
		c := Piecewise(samples)
		require.NoError(t, c.Check())
		assert.InEpsilon(t, 120e-12*c.Largest(), c.At(c.Largest()).Mid, 0.25, "%d sizes outside", outside)
	}
}

func TestScatterDoesNotLowerAFit(t *testing.T) {
	var samples []Sample
	for i := range 12 {
		bytes := math.Ldexp(1000, i)
		samples = append(samples, Sample{bytes, []float64{1e-9 * bytes * []float64{1.5, 1 / 1.5}[i%2]}})
	}
	c := Piecewise(samples)
	assert.InEpsilon(t, 64e-6, c.At(64000).Mid, 0.1)
}
