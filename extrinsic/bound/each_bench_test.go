package bound_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/extrinsic/bound"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/models/serial"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// BenchmarkEach times each element or column, on one rank.
func BenchmarkEach(b *testing.B) {
	require.NoError(b, mpi.Init())
	defer func() { require.NoError(b, mpi.Finalize()) }()
	t := (*runtime.Team)(runtime.Must(team.New(mpi.World())))
	bindEach(b)
	optimised := &bound.Interface{File: each.File, Text: each.Text, Names: each.Names, Sources: each.Sources}
	time := func(name string, calls int, call func() error) {
		b.Run(fmt.Sprint(name, "/", calls), func(b *testing.B) {
			require.NoError(b, call())
			for b.Loop() {
				runtime.Check(call())
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*calls), "ns/call")
		})
	}
	blend, adjust := optimised.Routine("blend"), optimised.Routine("adjust")
	p, q := extrinsic.Piece[float64]("p", extrinsic.In), extrinsic.Piece[float64]("q", extrinsic.Out)
	twice := extrinsic.Each("twice", func(f *serial.Frame) error { q.Set(f, 2*p.Get(f)); return nil }, p, q)
	for _, n := range []int{1, 1000, 1 << 20} {
		x, y := runtime.Must(global.Full(t, line, []int{n}, 1.0)), runtime.Must(global.Full(t, line, []int{n}, 0.0))
		time("elemental", n, func() error { return blend.Call(t, bound.Array(x), bound.Array(x), bound.Arg{}, bound.Array(y)) })
		time("elemental into a new array", n, func() error {
			var made *runtime.Array[float64]
			defer func() { made.Free() }()
			return blend.Call(t, bound.Array(x), bound.Array(x), bound.Arg{}, bound.Made(nil, &made))
		})
		time("elemental in Go", n, func() error { return twice.Call(t, p.Is(x), q.Is(y)) })
	}
	const levels, columns = 64, 1 << 14
	depth, passes := runtime.Must(global.Full(t, line, []int{columns}, int32(levels))), runtime.Must(global.Full(t, line, []int{columns}, int32(0)))
	for _, order := range []layout.Order{layout.ColumnMajor, layout.RowMajor} {
		temp := runtime.Must(global.Full(t, layout.Dist(layout.Whole, layout.Block).Ordered(order), []int{levels, columns}, 1.0))
		time(order.String(), columns, func() error { return adjust.Call(t, bound.Array(temp), bound.Array(depth), bound.Array(passes)) })
	}
}
