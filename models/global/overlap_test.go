package global_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestOperandsKeepTheirMappingsAndMayOverlap(t *testing.T) {
	runtest.Run(t, []int{1, 3}, func(t *testing.T, team *runtime.Team) {
		p, count := newProgram(t, team, 0), func(i []int) int64 { return int64(i[0]) }
		a := runtime.Must(global.FromFunc(team, layout.Dist(layout.Block), []int{10}, count))
		b := runtime.Must(global.FromFunc(team, layout.Dist(layout.Cyclic(1)), []int{10}, count))
		before := a.String() + b.String()
		gives(p, "0 2 4 6 8 10 12 14 16 18", func(dst integers) error { return global.Zip(dst, a, b, func(x, y int64) int64 { return x + y }) })
		assert.Equal(t, before, a.String()+b.String())
		for _, v := range []integers{a, b} {
			p.ok(global.Copy(runtime.Must(v.Section(layout.Span(1, 10, 1))), runtime.Must(v.Section(layout.Span(0, 9, 1)))))
			holds(p, v, "0 0 1 2 3 4 5 6 7 8")
		}

		flags := runtime.Must(global.FromFunc(team, layout.Dist(layout.Block), []int{5}, func(i []int) bool { return i[0] == 0 }))
		later, earlier := runtime.Must(flags.Section(layout.Span(1, 5, 1))), runtime.Must(flags.Section(layout.Span(0, 4, 1)))
		p.ok(global.Unpack(later, vector(team, true), earlier))
		holds(p, flags, "T T F F F")
	})
}
