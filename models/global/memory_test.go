package global_test

import (
	"math"
	"math/rand/v2"
	goruntime "runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/memory/shm"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

const sharePerRank = 12_000 // elements

// A usage is the most that any rank allocated for an operation, in its shares of one array.
type usage struct {
	operation string
	shares    float64
}

// usages runs operations on a shape whose long axis is cyclic. The other has the given width.
func usages(t *testing.T, team *runtime.Team, long, width int) (all []usage) {
	short, size := 1-long, sharePerRank*team.Size()
	shape, formats := []int{width, width}, []layout.Format{layout.Whole, layout.Whole}
	shape[long], formats[long] = size/width, layout.Cyclic(100)
	m, line := layout.Dist(formats...), layout.Dist(layout.Block)
	random := func(m layout.Mapping, shape ...int) integers {
		return runtime.Must(global.Random(team, m, shape, 1, func(r *rand.Rand) int64 { return r.Int64N(int64(size)) }))
	}
	a, b, equal := random(m, shape...), random(m, shape...), runtime.Must(global.Full(team, m, shape, int64(0)))
	flat, lines, few := random(line, size), random(line, shape[long]), random(line, width)
	turned := random(layout.Dist(formats[1], formats[0]), shape[1], shape[0])
	mask := runtime.Must(global.Random(team, m, shape, 2, func(r *rand.Rand) bool { return r.IntN(9) > 0 }))
	measure := func(name string, f func() error) {
		var before, after goruntime.MemStats
		// Two collections empty the pools, so that every call pays for its scratch space.
		goruntime.GC()
		goruntime.GC()
		goruntime.ReadMemStats(&before)
		require.NoError(t, f())
		goruntime.ReadMemStats(&after)
		bytes := runtime.Must(global.Full(team, line, []int{team.Size()}, 0.0))
		bytes.Local().Fill(float64(after.TotalAlloc - before.TotalAlloc))
		all = append(all, usage{name, runtime.Must(global.Max(bytes)) / (8 * sharePerRank)})
	}
	var s *global.Schedule
	measure("ToSlice", func() error { return errorOf(global.ToSlice(a, 0)) })
	measure("Locate", func() error { return errorOf(global.Locate(a, global.Maximum, global.Where(mask))) })
	measure("ReduceAlong the short axis", func() error { return global.ReduceAlong(lines, a, short, global.Add) })
	measure("LocateAlong the long axis", func() error { return global.LocateAlong(few, a, long, global.Maximum) })
	measure("Spread", func() error { return global.Spread(b, lines, short) })
	measure("Scan", func() error { return global.Scan(b, a, global.Add) })
	measure("Scan along the long axis", func() error { return global.Scan(b, a, global.Add, global.Along(long)) })
	measure("Sort", func() error { return global.Sort(b, a) })
	measure("Sort along the long axis", func() error { return global.Sort(b, a, global.Along(long)) })
	measure("Grade of equal keys", func() error { return global.Grade(b, equal) })
	measure("CShift", func() error { return global.CShift(b, a, long, 150) })
	if width < 3 { // three lines are shifted whole on 4 ranks, which is far cheaper than in parts on 8
		measure("CShift by lines", func() error { return global.CShift(b, a, long, 150, global.Shifts(few)) })
	}
	measure("Reshape", func() error { return global.Reshape(turned, a) })
	measure("Reshape with padding", func() error { return global.Reshape(b, few, global.Pad(few)) })
	measure("Transpose", func() error { return global.Transpose(turned, a) })
	measure("Pack", func() error { return errorOf(global.Pack(flat, a, mask)) })
	measure("Unpack", func() error { return global.Unpack(b, flat, mask) })
	measure("NewSchedule", func() (err error) { s, err = global.NewSchedule(a, []integers{a}); return err })
	measure("Gather", func() error { return global.Gather(b, a, s) })
	measure("Scatter", func() error { return global.Scatter(b, a, s, global.Add) })
	return all
}

// With four more ranks and four more shares, a rank that gathered would allocate four more.
func TestNoOperationGathersAWholeArray(t *testing.T) {
	runtest.Run(t, []int{8}, func(t *testing.T, team *runtime.Team) {
		shm.MinBytes = math.MaxInt // so that all memory is Go's, and is counted
		half := runtime.Must(team.Split(team.Rank() / 4))
		for _, c := range [][2]int{{0, 1}, {0, 3}, {1, 2}} {
			small, large := usages(t, half, c[0], c[1]), usages(t, team, c[0], c[1])
			assert.Greater(t, large[0].shares-small[0].shares, 3.5, "the count must notice that ToSlice gathers")
			for i, u := range large[1:] {
				assert.Less(t, u.shares-small[i+1].shares, 2.0, "%s, with axis %d long and a width of %d", u.operation, c[0], c[1])
			}
		}
	})
}
