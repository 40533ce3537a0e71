package elastic_test

import (
	"github.com/trine-hpc/trine/elastic"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

func Example() {
	type state struct {
		u    *runtime.Array[float64]
		step int
	}
	elastic.Main(0, func(t *runtime.Team, s *state) error {
		if s.u == nil {
			s.u = runtime.Must(global.Full(t, layout.Dist(layout.Block), []int{8}, 1.0))
		}
		for s.step < 4 {
			if err := global.Map(s.u, s.u, func(x float64) float64 { return 2 * x }); err != nil {
				return err
			}
			if s.step++; s.step == 2 {
				return elastic.Resize(t, 1) // the rest needs only one rank
			}
		}
		t.Printf("%v after %d steps, on %d rank\n", runtime.Must(global.Sum(s.u)), s.step, t.Size())
		return nil
	})
	// Output: 128 after 4 steps, on 1 rank
}
