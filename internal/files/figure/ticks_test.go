package figure

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTicksAreRoundAndTellCloseValuesApart(t *testing.T) {
	for s, want := range map[[2]float64]string{
		{-0.1, 0.3}:       "0 0.25 -0.05 0.05 0.1 0.15 0.2",
		{-0.93, 0.93}:     "-0.8 0 0.8 -0.4 0.4",
		{2 * math.Pi, 0}:  "0 3 6 1 2 4 5",
		{1e6, 1e6 + 1e-2}: "1000000 1000000.005 1000000.01",
		{1, 1 + 1e-13}:    "1 1.0000000000001",
		{-1e308, 1e308}:   "-1e+308 1e+308",
		{3, 3}:            "3",
	} {
		var labels []string
		for _, tick := range Ticks(s[0], s[1], 7) {
			if !tick.IsMinor() {
				labels = append(labels, tick.Label)
			}
		}
		assert.Equal(t, want, strings.Join(labels, " "))
	}
}

func TestEachLabelLiesAtItsValue(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		from := r.NormFloat64() * math.Pow10(r.IntN(280)-135)
		to := from * (1 + r.NormFloat64()*math.Pow10(3-r.IntN(12)))
		labels := 0
		for _, tick := range Ticks(from, to, 7) {
			if !tick.IsMinor() {
				labels++
				value, err := strconv.ParseFloat(tick.Label, 64)
				require.NoError(t, err)
				if math.Abs(to/from-1) > 1e-9 && math.Abs(to-from) < 1e150 {
					require.InDelta(t, tick.Value, (value-from)/(to-from), 1e-3, "%v to %v", from, to)
				}
			}
		}
		require.GreaterOrEqual(t, labels, 2, "%v to %v", from, to)
	}
}
