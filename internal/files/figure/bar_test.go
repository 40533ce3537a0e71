package figure

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheBarTellsCloseValuesApart(t *testing.T) {
	for s, want := range map[[2]float64]string{
		{-0.1, 0.3}:       "-0.1 0 0.1 0.2 0.3",
		{1e6, 1e6 + 1e-2}: "1000000 1000000.0025 1000000.005 1000000.0075 1000000.01",
		{-1e308, 1e308}:   "-1e+308 -5e+307 0 5e+307 1e+308",
		{3, 3}:            "3",
	} {
		var labels []string
		for _, tick := range valueTicks(s[0], s[1]) {
			labels = append(labels, tick.Label)
		}
		assert.Equal(t, want, strings.Join(labels, " "))
	}
}
