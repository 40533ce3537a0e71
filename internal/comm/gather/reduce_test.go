package gather

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestClocksAreAligned(t *testing.T) {
	const behind, day = 5_000_000, 1_700_000_000_000_000_000
	// The other rank answers after a delay out, and the answer takes another back.
	measure := func(dayError int64, delays ...[2]int64) int64 {
		o, now := newOffset(), int64(9_000_000)
		for _, d := range delays {
			there, back := now+d[0], now+d[0]+d[1]
			o.observe(reading{now, day + now}, reading{there - behind, day + there + dayError}, reading{back, day + back})
			now = back
		}
		return o.best()
	}
	assert.EqualValues(t, behind, measure(0, [2]int64{4_000_000, 10}), "one host, however slow")
	assert.EqualValues(t, behind, measure(3e9, [2]int64{900, 20}, [2]int64{20, 700}), "a host whose time of day is wrong")
}
