package profile

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThinningKeepsTotalsAndLongSegments(t *testing.T) {
	const events, long = 20 * MaxSegments, 1e9
	random := rand.New(rand.NewPCG(1, 2))
	var line timeline
	var want Times
	var planted Segment
	for i := range events {
		s := Segment{Start: want.Sum(), longest: random.Int64N(2000)}
		if i == events/3 {
			s.Row, s.longest = 7, long
		}
		state := State(random.IntN(3))
		s.Time[state] = s.longest
		if i == events/3 {
			planted = s
		}
		want.Add(s.Time)
		line.add(s.Start, want.Sum(), s.Row, state, false)
	}
	for _, limit := range []int{MaxSegments, 100, 1} {
		assert.LessOrEqual(t, cap(line.segments), 2*MaxSegments)
		line.thin(limit)
		require.LessOrEqual(t, len(line.segments), limit)
		var got Times
		for _, s := range line.segments {
			require.Equal(t, got.Sum(), s.Start)
			require.True(t, !s.Merged || s.Time.Sum() <= line.grain)
			got.Add(s.Time)
		}
		assert.Equal(t, want, got)
		if limit > 1 {
			assert.Contains(t, line.segments, planted)
		}
	}
	assert.Equal(t, 7, line.segments[0].Row)
}
