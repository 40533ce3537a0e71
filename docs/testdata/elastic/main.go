package main

import (
	"github.com/trine-hpc/trine/elastic"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

const n, steps = 8, 3

var rows = layout.Dist(layout.Block, layout.Whole)

func wanted(step int) int { return 1 + step }

type state struct {
	u    *runtime.Array[float64]
	step int
}

func main() { elastic.Main(2, solve) }

func solve(t *runtime.Team, s *state) error {
	if s.u == nil {
		s.u = runtime.Must(runtime.NewArray[float64](t, rows, n, n))
	}
	for ; s.step < steps; s.step++ {
		if ranks := wanted(s.step); ranks != t.Size() {
			return elastic.Resize(t, ranks)
		}
		t.Printf("%d", s.u.Layout().Ranks())
	}
	return nil
}
