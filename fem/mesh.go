package fem

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"iter"
	"sync"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/option"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/internal/mesh/domain"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A Mesh is a checked mesh whose nodes are divided among the ranks of a team. Nodes count
// from 0, in the order of their tags. It never changes, and serves any number of problems.
type Mesh struct {
	team     *team.Team
	number   int
	purpose  purpose
	whole    *domain.Domain
	topology mesh.Topology
	owners   []int32      // of each node
	unjoined func() error // the result of checkJoined, computed once
}

var errNoMesh = errors.New("there is no mesh; get one from fem.ReadMesh or fem.Box")

// ReadMesh reads a Gmsh file, or builds "square:N" or "cube:N". It refuses degenerate and
// tangled cells, and a mesh on which no problem would fit in memory, and has METIS divide the
// nodes. Only rank 0 needs to see the file.
//
// Collective.
func ReadMesh(t *runtime.Team, name string, options ...Option) (*Mesh, error) {
	grid, _ := mesh.Builtin(name) // for a file, the zero Grid has no size
	o := collective.Begin("fem.ReadMesh", (*team.Team)(t))
	return newMesh(o, name, grid.Size(), func() (*mesh.Mesh, error) { return mesh.Open(name) }, options)
}

// Box is like "square:N" or "cube:N", and has their groups, but takes a size and a number of
// cells for each of 2 or 3 axes. Nodes and cells are numbered with x varying fastest.
//
// Collective.
func Box(t *runtime.Team, size []float64, cells []int, options ...Option) (*Mesh, error) {
	grid, err := mesh.Box(size, cells)
	o := collective.Begin("fem.Box", (*team.Team)(t)).Refuse(err)
	name := fmt.Sprintf("a box of size %v with %v cells", size, cells)
	return newMesh(o, name, grid.Size(), func() (*mesh.Mesh, error) { return grid.Build() }, options)
}

// newMesh calls build on rank 0. The expected size has no cells unless it is known beforehand.
func newMesh(o *collective.Operation, name string, expected mesh.Size, build func() (*mesh.Mesh, error), options []Option) (*Mesh, error) {
	m := &Mesh{team: o.Team}
	err := o.With("%s", name).Options(option.Apply(&m.purpose, option.General, options)).Run(func() {
		checkMemory := func(size mesh.Size) { m.purpose.checkMemory(o, name, size, m.purpose.components(size.Dim)) }
		if expected.Cells > 0 {
			checkMemory(expected)
		}
		whole := new(mesh.Mesh)
		var err error
		if m.rank() == 0 {
			whole, err = build()
		}
		shareInputError(o, err)
		size := whole.Size()
		broadcastValue(o, &size, 0)
		checkMemory(size)
		broadcastMesh(o, whole)
		m.whole = collective.Must(domain.New(whole))
		m.partitionAndMatch(o)
		m.unjoined = sync.OnceValue(func() error { return m.checkJoined() })
		m.number = m.team.NextArray()
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

// partitionAndMatch checks the cells. It then does the two jobs that need the whole mesh in one
// place, on two ranks at once: dividing the nodes, and matching the facets. Collective.
func (m *Mesh) partitionAndMatch(o *collective.Operation) {
	c := o.Comm()
	reversed, err := m.whole.Orientations(m.localCellRange())
	shareInputError(o, err)
	reversed, _, err = mpi.Allgatherv(c, reversed)
	collective.Check(err)

	last := c.Size() - 1
	if c.Rank() == 0 {
		m.owners, err = mesh.Partition(m.whole.Mesh, c.Size())
	}
	if c.Rank() == last && err == nil {
		m.topology, err = m.whole.Topology(reversed)
	}
	shareInputError(o, err)
	broadcastSlice(c, &m.owners, 0)
	broadcastSlice(c, &m.topology.Bodies, last)
	broadcastBlocks(o, &m.topology.Boundary, last)
	broadcastValue(o, &m.topology.Nonconforming, last)
}

// Dim returns 2 or 3. Not collective.
func (m *Mesh) Dim() int { return m.whole.Dim }

// Nodes returns how many nodes there are. Not collective.
func (m *Mesh) Nodes() int { return m.whole.NumNodes() }

// Cells returns how many elements have the mesh's own dimension. Not collective.
func (m *Mesh) Cells() int { return m.whole.NumCells() }

// Node returns where a node is. Not collective.
func (m *Mesh) Node(i int) (x, y, z float64) {
	p := m.whole.Coords[3*i:][:3]
	return p[0], p[1], p[2]
}

// String returns a line such as "square:2: 9 nodes, 4 quadrilaterals". Not collective.
func (m *Mesh) String() string {
	counts := map[mesh.Kind]int{}
	for _, b := range m.whole.Cells() {
		counts[b.Kind] += b.Len()
	}
	text := fmt.Sprintf("%s: %d nodes", m.whole.Name, m.Nodes())
	for _, kind := range []mesh.Kind{mesh.Triangle, mesh.Quadrilateral, mesh.Tetrahedron, mesh.Hexahedron} {
		if counts[kind] > 0 {
			text += ", " + human.Count(counts[kind], kind.String(), kind.Plural())
		}
	}
	return text
}

func (m *Mesh) rank() int { return m.team.Comm().Rank() }

// localCellRange returns the cells that a BLOCK mapping would give this rank.
func (m *Mesh) localCellRange() (lo, hi int) {
	ranks := m.team.Comm().Size()
	each := (m.Cells() + ranks - 1) / ranks
	return m.rank() * each, (m.rank() + 1) * each
}

// localCells yields the cells of [Mesh.localCellRange], placed.
func (m *Mesh) localCells() iter.Seq[*domain.Cell] {
	return func(yield func(*domain.Cell) bool) {
		for c := range m.whole.CellRange(m.localCellRange()) {
			c.Place(m.whole.Local, c.Nodes)
			if !yield(c) {
				return
			}
		}
	}
}

// broadcastMesh copies rank 0's mesh to the others. Collective.
func broadcastMesh(o *collective.Operation, m *mesh.Mesh) {
	header := *m
	header.Coords, header.NodeTags, header.Blocks = nil, nil, nil
	broadcastValue(o, &header, 0)
	if o.Comm().Rank() != 0 {
		*m = header
	}
	broadcastSlice(o.Comm(), &m.Coords, 0)
	broadcastSlice(o.Comm(), &m.NodeTags, 0)
	broadcastBlocks(o, &m.Blocks, 0)
}

// broadcastBlocks gives all ranks the blocks that root has. Collective.
func broadcastBlocks(o *collective.Operation, blocks *[]mesh.Block, root int) {
	var headers []mesh.Block
	for _, b := range *blocks {
		headers = append(headers, mesh.Block{Kind: b.Kind, Groups: b.Groups})
	}
	broadcastValue(o, &headers, root)
	if o.Comm().Rank() != root {
		*blocks = headers
	}
	for i := range *blocks {
		broadcastSlice(o.Comm(), &(*blocks)[i].Nodes, root)
		broadcastSlice(o.Comm(), &(*blocks)[i].Tags, root)
	}
}

// broadcastValue gives all ranks a small value that root has. It must be zero on the others. Collective.
func broadcastValue[T any](o *collective.Operation, value *T, root int) {
	var encoded bytes.Buffer
	var err error
	if o.Comm().Rank() == root {
		err = gob.NewEncoder(&encoded).Encode(value)
	}
	data := encoded.Bytes()
	broadcastSlice(o.Comm(), &data, root)
	if o.Comm().Rank() != root && len(data) > 0 { // there is none if root has failed
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(value)
	}
	o.Share(err)
}

// broadcastSlice gives all ranks the values that root has. Collective.
func broadcastSlice[T mpi.Element](c *mpi.Comm, values *[]T, root int) {
	n := []int{len(*values)}
	collective.Check(mpi.Bcast(c, n, root))
	if c.Rank() != root {
		*values = make([]T, n[0])
	}
	collective.Check(mpi.Bcast(c, *values, root))
}
