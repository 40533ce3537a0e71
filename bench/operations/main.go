// Operations times package global, and puts the table in docs/performance.md. Run it from the
// top of the repository:
//
//	make bench-parts
package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/trine-hpc/trine/internal/timing"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

type operation struct {
	name string
	run  func() error
}

func only[T any](_ T, err error) error { return err }

func operations(t *runtime.Team, columns int) []operation {
	const rows = 2000
	m, shape, size := layout.Dist(layout.Whole, layout.Block), []int{rows, columns}, rows*columns
	a := runtime.Must(global.Random(t, m, shape, 1, (*rand.Rand).Float64))
	mask := runtime.Must(global.Random(t, m, shape, 2, func(r *rand.Rand) bool { return r.IntN(2) == 0 }))
	indices := runtime.Must(global.Random(t, m, shape, 3, func(r *rand.Rand) int64 { return r.Int64N(int64(size)) }))
	b := runtime.Must(global.Full(t, m, shape, 0.0))
	flat := runtime.Must(global.Full(t, layout.Dist(layout.Block), []int{size}, 0.0))
	line := runtime.Must(global.Full(t, layout.Dist(layout.Block), []int{rows}, 0.0))
	var schedule *global.Schedule
	return []operation{
		{"`Copy`", func() error { return global.Copy(b, a) }},
		{"`Map`", func() error { return global.Map(b, a, func(x float64) float64 { return 2 * x }) }},
		{"`Sum`", func() error { return only(global.Sum(a)) }},
		{"masked `Sum`", func() error { return only(global.Sum(a, global.Where(mask))) }},
		{"`Exact`", func() error { return only(global.Sum(a, global.Exact)) }},
		{"`ReduceAlong`", func() error { return global.ReduceAlong(line, a, 1, global.Add) }},
		{"`Scan`", func() error { return global.Scan(b, a, global.Add) }},
		{"`Reshape`", func() error { return global.Reshape(flat, a) }},
		{"`Pack`", func() error { return only(global.Pack(flat, a, mask)) }},
		{"`NewSchedule`", func() (err error) {
			schedule, err = global.NewSchedule(a, []*runtime.Array[int64]{indices})
			return err
		}},
		{"`Gather`", func() error { return global.Gather(b, a, schedule) }},
		{"`Scatter`", func() error { return global.Scatter(b, a, schedule, global.Add) }},
		{"`Sort`", func() error { return global.Sort(b, a) }},
	}
}

func main() {
	runtime.Main(func(t *runtime.Team) error {
		var heading, rows string
		for _, millions := range []int{2, 20} {
			heading, rows = "| Elements |", rows+fmt.Sprintf("| %d million |", millions)
			for _, o := range operations(t, 500*millions) {
				seconds := min(runtime.Must(timing.Slowest(t, o.run)), runtime.Must(timing.Slowest(t, o.run)))
				heading, rows = heading+" "+o.name+" |", rows+fmt.Sprintf(" %.3g |", 1e3*seconds*float64(t.Size())/float64(millions))
			}
			rows += "\n"
		}
		table := fmt.Sprintf("%s\n|%s\n%s\nOn %s.\n", heading, strings.Repeat("--:|", strings.Count(heading, "|")-1), rows, timing.Processor())
		if t.Printf("%s", table); t.Rank() != 0 {
			return nil
		}
		return timing.Publish("docs/performance.md", "operations", table)
	})
}
