package fault_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/local"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/runtime/runtest"
)

func TestEachMismatchOnEachRank(t *testing.T) {
	k, x := integer("k"), extrinsic.Array[float64]("x", extrinsic.In, line)
	procedures := map[string]*extrinsic.Procedure{
		"go_nothing": extrinsic.Local("go_nothing", func(*local.Frame) error { return nil }, k, x),
		"c_nothing":  extrinsic.NativeLocal(routine("c_nothing"), k, x),
		"f_nothing":  extrinsic.NativeLocal(routine("f_nothing"), k, x),
	}
	runtest.Run(t, []int{ranks}, func(t *testing.T, team *runtime.Team) {
		vector := func(m layout.Mapping, n int) *runtime.Array[float64] {
			return runtime.Must(runtime.NewArray[float64](team, m, n))
		}
		usual, longer, dealt := vector(line, 5), vector(line, 6), vector(layout.Dist(layout.Cyclic(2)), 5)
		for _, name := range []string{"go_nothing", "c_nothing", "f_nothing"} {
			call := func(n int, a *runtime.Array[float64]) func() error {
				return func() error { return procedures[name].Call(team, k.Is(n), x.Is(a)) }
			}
			const oneLine, twoLines = `both at mismatch_test.go:\d+`, `the first at mismatch_test.go:\d+, the second at mismatch_test.go:\d+`
			common := "the call " + name + `\(k = 1, x = array 1 \(float64 5 \(BLOCK\)\)\)`
			for _, odd := range []struct {
				do          func() error
				side, lines string
			}{
				{func() error { return global.Fill(usual, 1) }, `global.Fill on array 1 .*`, twoLines},
				{call(2, usual), `the call \w+\(k = 2, .*`, oneLine},
				{call(1, longer), `the call .*float64 6 \(BLOCK\).*`, oneLine},
				{call(1, dealt), `the call .*float64 5 \(CYCLIC\(2\)\).*`, oneLine},
			} {
				for culprit := range ranks {
					do, first, second := call(1, usual), common, odd.side
					if team.Rank() == culprit {
						do = odd.do
					}
					if culprit == 0 {
						first, second = second, first
					}
					err := do()
					assert.ErrorIs(t, err, runtime.ErrMismatch)
					assert.Regexp(t, fmt.Sprintf(`rank 0 is at %s but rank %d is at %s; all ranks must .* \(%s\)$`, first, max(culprit, 1), second, odd.lines), err)
				}
			}
			assert.NoError(t, call(1, usual)(), "the team is still in step")
		}
	})
}
