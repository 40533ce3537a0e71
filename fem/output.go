package fem

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/internal/mesh/plot"
	"github.com/trine-hpc/trine/internal/mesh/vtu"
)

// WriteVTU saves the mesh for ParaView. Nodes have "u" or "displacement", and the "rank" that
// owns them; cells have "flux", or "stress" and "von_mises". Rank 0 writes the file, which
// appears whole or not at all. Collective.
func (s *Solution) WriteVTU(path string) error {
	return s.operate("fem.Solution.WriteVTU", "to "+path, func(u *nodal) {
		points := []mesh.Field{{Name: "u", Components: u.width, Values: u.values}}
		var cells []mesh.Field
		if u.elastic {
			stresses := u.gather(u.stresses())
			points[0].Name = "displacement"
			cells = []mesh.Field{{Name: "von_mises", Components: 1, Values: vonMises(stresses)}, {Name: "stress", Components: 6, Values: stresses}}
		} else {
			cells = []mesh.Field{{Name: "flux", Components: 3, Values: u.gather(u.fluxes())}}
		}
		u.write(path, func(w io.Writer) error {
			ranks := make([]float64, len(u.owners))
			for i, owner := range u.owners {
				ranks[i] = float64(owner)
			}
			return vtu.Write(w, u.whole, append(points, mesh.Field{Name: "rank", Components: 1, Values: ranks}), cells)
		})
	})
}

// WritePNG draws u or, for elasticity, the von Mises stress on the displaced mesh. Of a solid it
// shows the surface. Rank 0 writes the file, which appears whole or not at all. Collective.
func (s *Solution) WritePNG(path string) error {
	return s.operate("fem.Solution.WritePNG", "to "+path, func(u *nodal) {
		if !u.elastic {
			u.write(path, func(w io.Writer) error { return plot.Write(w, u.whole, u.values, plot.Options{Title: "u"}) })
			return
		}
		equivalents := u.gather(vonMises(u.stresses()))
		u.write(path, func(w io.Writer) error {
			return plot.Write(w, u.whole, u.atNodes(equivalents), plot.Options{Title: "von Mises stress", Displacement: u.values})
		})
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
	for c := range m.allCells() {
		for _, node := range c.nodes {
			counts[node]++
			means[node] += (values[c.number] - means[node]) / counts[node]
		}
	}
	return means
}

// write has rank 0 make a file. Collective.
func (m *Mesh) write(path string, content func(io.Writer) error) {
	var err error
	if m.rank() == 0 {
		if err = replace(path, content); err != nil {
			err = fmt.Errorf("cannot write %q: %w", path, err)
		}
	}
	settle(m.team, err)
}

func replace(path string, content func(io.Writer) error) error {
	pending, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer pending.Discard()
	w := bufio.NewWriterSize(pending, 1<<20)
	if err := cmp.Or(content(w), w.Flush()); err != nil {
		return err
	}
	return pending.Commit()
}
