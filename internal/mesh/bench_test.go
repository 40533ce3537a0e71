package mesh_test

import (
	"flag"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/internal/mesh/plot"
	"github.com/trine-hpc/trine/internal/mesh/vtu"
)

var spec = flag.String("mesh", "cube:55:tet", "the mesh for BenchmarkSteps")

func BenchmarkSteps(b *testing.B) {
	m, err := mesh.Open(*spec)
	require.NoError(b, err)
	b.Logf("%d nodes, %d cells", m.NumNodes(), m.NumCells())
	g, values := m.Graph(), m.Coords[:m.NumNodes()]
	step := func(name string, run func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, run())
			}
		})
	}
	step("open", func() error { _, err := mesh.Open(*spec); return err })
	step("boundary", func() error { m.Boundary(); return nil })
	step("graph", func() error { m.Graph(); return nil })
	step("8 parts", func() error { _, err := g.Partition(8); return err })
	step("1024 parts", func() error { _, err := g.Partition(1024); return err })
	step("vtu", func() error {
		return vtu.Write(io.Discard, m, []mesh.Field{{Name: "u", Components: 1, Values: values}}, nil)
	})
	step("plot", func() error { return plot.Write(io.Discard, m, values, plot.Options{}) })
}
