package profile

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func record(t testing.TB) {
	was := On
	On, recorder.stack, recorder.table, recorder.timeline, recorder.overlapped = true, nil, table{}, timeline{}, false
	t.Cleanup(func() { On = was })
	Start()
}

func requireSum(t *testing.T, r Record) {
	var rows, segments Times
	for _, row := range r.Rows {
		rows.Add(row.Time)
	}
	for _, s := range r.Segments {
		segments.Add(s.Time)
	}
	require.Equal(t, r.End-r.Start, rows.Sum())
	require.Equal(t, rows, segments)
}

func TestRecursionIsCountedOnce(t *testing.T) {
	record(t)
	var descend func(int)
	descend = func(depth int) {
		defer Call("deep", "GLOBAL").End()
		if Wait().End(); depth > 1 {
			descend(depth - 1)
		}
	}
	descend(50)
	r := Read(10)
	requireSum(t, r)
	assert.Equal(t, 50, r.Rows[1].Calls)
	assert.Equal(t, r.Rows[1].Time.Sum(), r.Rows[1].Inclusive)
	assert.False(t, r.Overlapped)
}

func TestSpansOfGoroutinesMayCross(t *testing.T) {
	record(t)
	first, second := Call("a", "LOCAL"), Call("b", "LOCAL")
	first.End()
	second.End()
	r := Read(MaxSegments)
	requireSum(t, r)
	assert.True(t, r.Overlapped)
	assert.Len(t, recorder.stack, 1)
}

func TestEndlessNamesShareARow(t *testing.T) {
	record(t)
	for i := range 3 * MaxRows {
		Call(fmt.Sprint("p", i), "LOCAL").End()
	}
	r := Read(MaxSegments)
	requireSum(t, r)
	require.Len(t, r.Rows, MaxRows+1)
	assert.Equal(t, Overflow, r.Rows[MaxRows].Key)
	assert.Equal(t, 2*MaxRows+1, r.Rows[MaxRows].Calls)
}

func TestALongRunAllocatesNothing(t *testing.T) {
	record(t)
	many := func() {
		for range 2 * MaxSegments {
			call, argument := Call("p", "LOCAL"), Pass("p", "u")
			Move().End()
			argument.End()
			call.End()
		}
	}
	assert.Zero(t, testing.AllocsPerRun(4, many))
	requireSum(t, Read(MaxSegments))
}

// The spans are those of a LOCAL call with one array whose shadows are exchanged.
func BenchmarkSpansOfACall(b *testing.B) {
	for _, on := range []bool{false, true} {
		b.Run(fmt.Sprint("on=", on), func(b *testing.B) {
			record(b)
			On = on
			for range b.N {
				call := Call("p", "LOCAL")
				Wait().End()
				argument, move := Pass("p", "u"), Move()
				Wait().End()
				move.End()
				argument.End()
				Body().End()
				Wait().End()
				call.End()
			}
		})
	}
}
