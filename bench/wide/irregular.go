package main

import (
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// irregular times packing, sorting and vector subscripts on n*n elements.
func irregular(b bench, n int) {
	x, r := matrix(b, columns, n, 1, same), matrix(b, columns, n, 4, same)
	random := matrix(b, columns, n, 5, func(v float64) bool { return v < 0.5 })
	index := matrix(b, columns, n, 6, func(v float64) int64 { return int64(v * float64(n*n)) })
	bin := matrix(b, columns, n, 6, func(v float64) int64 { return int64(v * 1000) })
	packed := runtime.Must(runtime.NewArray[float64](b.Team, layout.Dist(layout.Block), n*n))
	bins := runtime.Must(runtime.NewArray[float64](b.Team, layout.Dist(layout.Block), 1000))
	out := digestOf(r)

	b.row("pack", func() error { _, err := global.Pack(packed, x, random); return err }, func() float64 { return runtime.Must(global.Sum(packed)) })
	b.row("sort", func() error { return global.Sort(r, x) }, out)
	b.row("sort along 0", func() error { return global.Sort(r, x, global.Along(0)) }, out)
	s := runtime.Must(global.NewSchedule(x, []*runtime.Array[int64]{index}))
	b.row("gather once", func() error {
		return global.Gather(r, x, runtime.Must(global.NewSchedule(x, []*runtime.Array[int64]{index})))
	}, out)
	b.row("gather again", func() error { return global.Gather(r, x, s) }, out)
	runtime.Check(global.Fill(r, 0))
	b.row("scatter again", func() error { return global.Scatter(r, x, s, global.Add) }, out)
	b.row("histogram once", func() error {
		return global.Scatter(bins, x, runtime.Must(global.NewSchedule(bins, []*runtime.Array[int64]{bin})), global.Add)
	}, digestOf(bins))
}
