// Package mesh holds unstructured meshes of first-order elements: it reads Gmsh's
// files, builds squares and cubes, finds boundaries and neighbours, and divides the
// nodes among ranks. All of it is serial, deterministic and free of MPI. Packages
// vtu and meshplot, below this one, write fields on a mesh.
package mesh

// A Mesh is nodes and the elements that join them. Nodes are indexed from 0 in the
// order of their tags. Its cells are the elements of dimension Dim; the others only
// mark places for boundary conditions and loads. Every node belongs to a cell, and no
// element appears twice. Cells keep the orientation that the file gave them, which
// may be negative.
type Mesh struct {
	Name     string    // the path or the built-in name, for messages
	Dim      int       // the highest dimension of an element: 2 or 3
	Coords   []float64 // x, y and z of each node in turn, also when Dim is 2
	NodeTags []int64   // the file's number for each node, ascending
	Blocks   []Block   // by falling dimension, so cells come first; none is empty
	Groups   []Group   // by dimension, then number
	Unused   int       // nodes of the file that no cell uses, which were left out
}

// A Block is the elements that have one kind and belong to the same groups.
type Block struct {
	Kind   Kind
	Nodes  []int32 // Kind.Nodes() node indices for each element in turn, in Gmsh's order
	Tags   []int64 // the file's number for each element
	Groups []int   // ascending indices into Mesh.Groups; may be empty
}

// A Group is one of Gmsh's physical groups. Its number, and even its name, may be
// used again in another dimension.
type Group struct {
	Dim    int
	Number int
	Name   string // empty if the file gives none
	// Detached counts the group's elements that were left out because they use a node
	// of no cell, such as a point that was not embedded in its surface. A condition
	// set on such a group would be applied only in part.
	Detached int
}

// A Field is values to be written with a mesh: Components of them for each node in
// turn, or for each cell in the order of [Mesh.Cells].
type Field struct {
	Name       string
	Components int
	Values     []float64
}

// Len returns the number of elements.
func (b Block) Len() int { return len(b.Nodes) / b.Kind.Nodes() }

// Element returns the nodes of element i, without copying them.
func (b Block) Element(i int) []int32 {
	n := b.Kind.Nodes()
	return b.Nodes[i*n : (i+1)*n : (i+1)*n]
}

// NumNodes returns the number of nodes.
func (m *Mesh) NumNodes() int { return len(m.Coords) / 3 }

// Node returns the coordinates of node i.
func (m *Mesh) Node(i int32) [3]float64 { return [3]float64(m.Coords[3*int(i):]) }

// Cells returns the blocks of dimension Dim.
func (m *Mesh) Cells() []Block {
	n := 0
	for n < len(m.Blocks) && m.Blocks[n].Kind.Dim() == m.Dim {
		n++
	}
	return m.Blocks[:n:n]
}

// NumCells returns the number of elements of dimension Dim.
func (m *Mesh) NumCells() int {
	n := 0
	for _, b := range m.Cells() {
		n += b.Len()
	}
	return n
}

/* The rest of the interface; each moves to its own file with these signatures.

type Kind uint8 // Point, Line, Triangle, Quadrilateral, Tetrahedron, Hexahedron
func (k Kind) Dim() int
func (k Kind) Nodes() int
func (k Kind) String() string // "triangle"
func (k Kind) Plural() string // "triangles"

func Open(spec string) (*Mesh, error) // a path, square:N[:tri|:quad] or cube:N[:tet|:hex]
func IsBuiltin(spec string) bool
func Read(r io.Reader, name string) (*Mesh, error)

// The unit square or cube, n cells a side. Groups of dimension Dim-1:
// square: 1 left (x=0), 2 right, 3 bottom (y=0), 4 top.
// cube:   1 left (x=0), 2 right, 3 front (y=0), 4 back, 5 bottom (z=0), 6 top.
// The cells are "domain", number 5 in the square and 7 in the cube.
func Square(n int, kind Kind) (*Mesh, error)
func Cube(n int, kind Kind) (*Mesh, error)

// FindGroups returns the indices of all groups with this name or, failing that, this
// number, in any dimension: the caller picks by Dim. The error lists the mesh's groups.
func (m *Mesh) FindGroups(nameOrNumber string) ([]int, error)
func (m *Mesh) BlocksOf(group int) []Block
func (m *Mesh) NodesOf(group int) []int32 // ascending
func (g Group) String() string            // curve 1 "left"

// Boundary returns the facets of exactly one cell, a block for each kind, with no groups; Tags
// are those of the cells. They face outward where the cell is positively oriented.
func (m *Mesh) Boundary() []Block
func (m *Mesh) BoundaryNodes() []int32 // ascending

// Graph joins the nodes that share a cell: the pattern of a scalar stiffness matrix, without its diagonal.
type Graph struct { Start []int; Adjacent []int32 } // CSR, rows ascending
func (m *Mesh) Graph() Graph
func (g Graph) Len() int
func (g Graph) Neighbours(i int) []int32
func (m *Mesh) Components() (label []int32, count int) // of each node

func (m *Mesh) Bounds() (low, high [3]float64)
// Plane returns orthonormal u and v that span the plane of a 2-D mesh (x and y if z is constant;
// two axes whenever one coordinate is); ok is false if the mesh is curved or solid.
func (m *Mesh) Plane() (u, v [3]float64, ok bool)

// Partition returns each node's owner in [0, parts). A part is empty only if parts > nodes.
// METIS is loaded on first use, and is not needed for one part.
func Partition(m *Mesh, parts int) ([]int32, error)
func (g Graph) Partition(parts int) ([]int32, error) // the same, to reuse a graph

// Package internal/mesh/vtu. Point fields of 2 components are padded to 3, for Warp By Vector.
func Write(w io.Writer, m *mesh.Mesh, points, cells []mesh.Field) error

// Package internal/mesh/meshplot. values has one entry a node.
type Options struct {
	Title        string
	Displacement []float64 // optional: 3 a node (or 2: x and y); the mesh is drawn deformed
	Scale        float64   // of the displacement; 0 chooses one that shows, and the title says which
}
func Write(w io.Writer, m *mesh.Mesh, values []float64, o Options) error
*/
