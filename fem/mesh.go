package fem

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/internal/mesh/element"
	"github.com/trine-hpc/trine/internal/mesh/femsize"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A Mesh is a checked mesh whose nodes are divided among the ranks of a team. Nodes count
// from 0, in the order of their tags. It never changes, and serves any number of problems.
type Mesh struct {
	team   *team.Team
	number int
	whole  *mesh.Mesh
	axes   [3]vector // of the frame in which a plane mesh has z = 0
	framed []float64 // the coordinates in that frame
	owners []int32
	survey
	unjoined func() error // checkJoined, remembered
}

var (
	usualAxes = [3]vector{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}
	errNoMesh = errors.New("there is no mesh; get one from fem.ReadMesh or fem.Box")
)

// ReadMesh reads a Gmsh file, or builds "square:N" or "cube:N". It refuses degenerate and
// tangled cells, and a mesh on which no problem would fit in memory, and has METIS divide the
// nodes. Only rank 0 needs to see the file.
//
// Collective.
func ReadMesh(t *runtime.Team, name string) (*Mesh, error) {
	size, _ := mesh.BuiltinSize(name)
	return newMesh(t, "fem.ReadMesh", name, size, func() (*mesh.Mesh, error) { return mesh.Open(name) })
}

// newMesh takes the size of the mesh if that is known beforehand, and otherwise zero.
func newMesh(t *runtime.Team, op, details string, size mesh.Size, build func() (*mesh.Mesh, error)) (*Mesh, error) {
	m := &Mesh{team: (*team.Team)(t)}
	err := operate(m.team, op, details, nil, func() {
		checkRoom(m.team, details, femsize.Problem{Size: size})
		var err error
		var counts []int
		if m.rank() == 0 {
			if m.whole, err = build(); err == nil {
				counts = []int{m.Dim(), m.Nodes(), m.Cells()}
			}
		}
		settle(m.team, err)
		share(m.team.Comm(), &counts, 0)
		checkRoom(m.team, details, femsize.Problem{Size: mesh.Size{Dim: counts[0], Nodes: counts[1], Cells: counts[2]}})
		m.spread()
		m.frame()
		m.divide(m.orientations())
		m.closeHalves()
		m.unjoined = sync.OnceValue(func() error { return m.checkJoined() })
		m.number = m.team.NextArray()
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

// checkRoom stops all ranks if the host of any cannot hold the problem. Collective.
func checkRoom(t *team.Team, name string, p femsize.Problem) {
	if p.Nodes > 0 {
		settle(t, p.Check(t, name))
	}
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

func (m *Mesh) rank() int        { return m.team.Comm().Rank() }
func (m *Mesh) describe() string { return fmt.Sprintf("mesh #%d (%s)", m.number, m.whole.Name) }

// share gives all ranks the values that root has. Collective.
func share[T mpi.Element](c *mpi.Comm, values *[]T, root int) {
	n := []int{len(*values)}
	collective.Check(mpi.Bcast(c, n, root))
	if c.Rank() != root {
		*values = make([]T, n[0])
	}
	collective.Check(mpi.Bcast(c, *values, root))
}

// spread copies rank 0's mesh to the others. Collective.
func (m *Mesh) spread() {
	c := m.team.Comm()
	var encoded bytes.Buffer
	var err error
	if c.Rank() == 0 {
		outline := *m.whole
		outline.Coords, outline.NodeTags, outline.Blocks = nil, nil, slices.Clone(outline.Blocks)
		for i := range outline.Blocks {
			outline.Blocks[i].Nodes, outline.Blocks[i].Tags = nil, nil
		}
		err = gob.NewEncoder(&encoded).Encode(outline)
	}
	settle(m.team, err)
	data := encoded.Bytes()
	if share(c, &data, 0); c.Rank() != 0 {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&m.whole)
	}
	settle(m.team, err)
	share(c, &m.whole.Coords, 0)
	share(c, &m.whole.NodeTags, 0)
	for i := range m.whole.Blocks {
		share(c, &m.whole.Blocks[i].Nodes, 0)
		share(c, &m.whole.Blocks[i].Tags, 0)
	}
}

func (m *Mesh) frame() {
	m.axes, m.framed = usualAxes, m.whole.Coords
	if m.Dim() == 3 {
		return
	}
	u, v, flat := m.whole.Plane()
	require(flat, "%s is a curved surface, with no solid cells; if it should have them, mesh it with gmsh -3 and put its volumes in a physical group", m.whole.Name)
	m.axes, m.framed = [3]vector{u, v, element.Cross(u, v)}, make([]float64, len(m.framed))
	for i := range m.Nodes() {
		p := m.whole.Node(int32(i))
		m.framed[3*i], m.framed[3*i+1] = element.Dot(u, p), element.Dot(v, p)
	}
}

// unframe turns a direction back to the file's axes.
func (m *Mesh) unframe(d vector) (v vector) {
	for i := range v {
		v[i] = d[0]*m.axes[0][i] + d[1]*m.axes[1][i] + d[2]*m.axes[2][i]
	}
	return v
}

// inSpace turns a position back to the file's coordinates.
func (m *Mesh) inSpace(p vector) vector {
	if m.Dim() == 3 {
		return p
	}
	p[2] = element.Dot(m.axes[2], m.whole.Node(0))
	return m.unframe(p)
}

// divide does the two jobs that need the whole mesh in one place, on two ranks at once. Collective.
func (m *Mesh) divide(reversed []bool) {
	c := m.team.Comm()
	surveyor := c.Size() - 1
	var err error
	if c.Rank() == 0 {
		m.owners, err = mesh.Partition(m.whole, c.Size())
	}
	if c.Rank() == surveyor && err == nil {
		m.survey, err = m.match(reversed)
	}
	settle(m.team, err)
	share(c, &m.owners, 0)
	share(c, &m.bodies, surveyor)
	for i := range m.outside {
		share(c, &m.outside[i], surveyor)
	}
}

// A cell is one element, as a loop over them sees it.
type cell struct {
	element.Element
	number       int // among all cells
	block, index int
	nodes        []int32
}

// cells yields those numbered from lo to hi-1, not yet placed. The value is reused.
func (m *Mesh) cells(lo, hi int) iter.Seq[*cell] {
	return func(yield func(*cell) bool) {
		var c cell
		first := 0
		for k, b := range m.whole.Cells() {
			c.Reference, c.block = element.Of(b.Kind), k
			for i, end := max(lo-first, 0), min(hi-first, b.Len()); i < end; i++ {
				c.number, c.index, c.nodes = first+i, i, b.Nodes[i*c.Nodes:][:c.Nodes]
				if !yield(&c) {
					return
				}
			}
			first += b.Len()
		}
	}
}

func (m *Mesh) allCells() iter.Seq[*cell] { return m.cells(0, m.Cells()) }

// myCells yields, placed, those that a BLOCK mapping would give this rank.
func (m *Mesh) myCells() iter.Seq[*cell] {
	ranks := m.team.Comm().Size()
	each := (m.Cells() + ranks - 1) / ranks
	return func(yield func(*cell) bool) {
		for c := range m.cells(m.rank()*each, (m.rank()+1)*each) {
			if c.Place(m.framed, c.nodes); !yield(c) {
				return
			}
		}
	}
}

// nameCell returns words such as "triangle 12", with the file's number.
func (m *Mesh) nameCell(number int) (name string) {
	for c := range m.cells(number, number+1) {
		b := m.whole.Blocks[c.block]
		name = fmt.Sprintf("%v %d", b.Kind, b.Tags[c.index])
	}
	return name
}

func (m *Mesh) nameNode(node int32) string {
	return fmt.Sprintf("node %d, at %s", m.whole.NodeTags[node], m.namePlace(m.whole.Node(node)))
}

func (m *Mesh) namePlace(p vector) string {
	if m.Dim() == 2 && m.axes == usualAxes {
		return fmt.Sprintf("(%.6g, %.6g)", p[0], p[1])
	}
	return fmt.Sprintf("(%.6g, %.6g, %.6g)", p[0], p[1], p[2])
}
