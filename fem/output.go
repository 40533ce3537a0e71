package fem

import (
	"fmt"
	"io"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/internal/mesh/plot"
	"github.com/trine-hpc/trine/internal/mesh/vtu"
)

// WriteVTU saves the mesh for ParaView. Nodes have "u" or "displacement", and the "rank" that
// owns them; cells have "flux", or "stress" and "von_mises". Rank 0 writes the file, which
// appears whole or not at all. Collective.
func (s *Solution) WriteVTU(path string) error {
	return s.run("fem.Solution.WriteVTU", path, func(o *collective.Operation, u *nodalField) {
		onNodes, onCells := u.equation.fields(o, u)
		writeOnRoot(o, path, func(w io.Writer) error {
			ranks := make([]float64, len(u.owners))
			for i, owner := range u.owners {
				ranks[i] = float64(owner)
			}
			return vtu.Write(w, u.whole.Mesh, []mesh.Field{onNodes, {Name: "rank", Components: 1, Values: ranks}}, onCells)
		})
	})
}

// WritePNG draws u or, for elasticity, the von Mises stress on the displaced mesh. Of a solid it
// shows the surface. Rank 0 writes the file, which appears whole or not at all. Collective.
func (s *Solution) WritePNG(path string) error {
	return s.run("fem.Solution.WritePNG", path, func(o *collective.Operation, u *nodalField) {
		values, options := u.equation.picture(o, u)
		writeOnRoot(o, path, func(w io.Writer) error { return plot.Write(w, u.whole.Mesh, values, options) })
	})
}

// gather joins the ranks' values on rank 0. Collective.
func (m *Mesh) gather(mine []float64) []float64 {
	counts := make([]int, m.team.Comm().Size())
	counts[0] = len(mine)
	return exchange.Send(exchange.ByCounts(m.team.Exchange(), counts), nil, mine)
}

// atNodes gives each node the mean of its cells' values.
func (m *Mesh) atNodes(values []float64) []float64 {
	means, counts := make([]float64, m.Nodes()), make([]float64, m.Nodes())
	for c := range m.whole.AllCells() {
		for _, node := range c.Nodes {
			counts[node]++
			means[node] += (values[c.Number] - means[node]) / counts[node]
		}
	}
	return means
}

// writeOnRoot has rank 0 make a file. Collective.
func writeOnRoot(o *collective.Operation, path string, content func(io.Writer) error) {
	var err error
	if o.Comm().Rank() == 0 {
		if err = replace(path, content); err != nil {
			err = fmt.Errorf("cannot write %q: %w", path, err)
		}
	}
	shareInputError(o, err)
}

func replace(path string, content func(io.Writer) error) error {
	pending, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer pending.Discard()
	if err := content(pending); err != nil {
		return err
	}
	return pending.Commit()
}
