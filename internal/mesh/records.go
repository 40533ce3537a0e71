package mesh

import (
	"cmp"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/memory/shm"
)

// Nodes and elements, which both formats write alike.

func (r *reader) checkCount(n int64, items string) {
	if n > maxItems {
		r.fail("the mesh has %d %s; the limit is %d", n, items, maxItems)
	}
}

// checkMemory fails before the kernel would kill the process. It counts what has been read, not what the file claims.
func (r *reader) checkMemory() {
	const itemBytes = 100 // of a node or an element, at the reader's peak
	if items := len(r.nodeTags) + r.count; items%1024 == 0 && items*itemBytes > shm.HostLimit().Bytes {
		r.fail("reading the mesh this far needs about %s in one process, but %v; use a coarser mesh or more memory", human.Bytes(items*itemBytes), shm.HostLimit())
	}
}

func (r *reader) readNodeTag() {
	r.nodeTags = append(r.nodeTags, r.size("a node's tag"))
	r.checkCount(int64(len(r.nodeTags)), "nodes")
	r.checkMemory()
}

func (r *reader) readCoordinates() {
	for range 3 {
		x := r.float("a coordinate")
		if math.IsNaN(x) || math.IsInf(x, 0) {
			r.fail("node %d has the coordinate %v", r.nodeTags[len(r.coords)/3], x)
		}
		r.coords = append(r.coords, x)
	}
}

// sortNodes puts the nodes in the order of their tags.
func (r *reader) sortNodes() {
	if r.err != nil {
		return
	}
	if !slices.IsSorted(r.nodeTags) {
		order := index.UpTo[int32](len(r.nodeTags))
		slices.SortFunc(order, func(i, j int32) int { return cmp.Compare(r.nodeTags[i], r.nodeTags[j]) })
		r.nodeTags, r.coords = pick(r.nodeTags, r.coords, order)
	}
	for i := 1; i < len(r.nodeTags); i++ {
		if r.nodeTags[i] == r.nodeTags[i-1] {
			r.fail("the $%s that ends here defines node %d twice", r.section, r.nodeTags[i])
			return
		}
	}
}

// pick returns the tags and the coordinates of some nodes.
func pick(tags []int64, coords []float64, nodes []int32) ([]int64, []float64) {
	t, c := make([]int64, 0, len(nodes)), make([]float64, 0, 3*len(nodes))
	for _, i := range nodes {
		t, c = append(t, tags[i]), append(c, coords[3*i:3*i+3]...)
	}
	return t, c
}

func (r *reader) findNode(tag int64) (int, bool) {
	// Tags are mostly consecutive.
	if len(r.nodeTags) > 0 {
		if i := tag - r.nodeTags[0]; i >= 0 && i < int64(len(r.nodeTags)) && r.nodeTags[i] == tag {
			return int(i), true
		}
	}
	return slices.BinarySearch(r.nodeTags, tag)
}

func (r *reader) readKind() Kind {
	const (
		remedy      = "remove Recombine to get tetrahedra, or set Mesh.SubdivisionAlgorithm = 2 to get hexahedra"
		secondOrder = "mesh with -order 1 (Mesh.ElementOrder = 1)"
	)
	switch code := r.int("an element type"); {
	case code == 15:
		return Point
	case code >= 1 && code <= 5:
		return [...]Kind{Line, Triangle, Quadrilateral, Tetrahedron, Hexahedron}[code-1]
	case code == 6:
		r.fail("prisms (element type 6) are not supported; %s", remedy)
	case code == 7:
		r.fail("pyramids (element type 7) are not supported; remove Recombine (and set Mesh.RecombineAll = 0) to get tetrahedra")
	case code >= 8 && code <= 19:
		r.fail("second-order elements (type %d) are not supported; %s", code, secondOrder)
	default:
		r.fail("element type %d is not a first-order point, line, triangle, quadrilateral, tetrahedron or hexahedron; %s", code, secondOrder)
	}
	return Point
}

// readElement reads the nodes that end an element's record.
func (r *reader) readElement(kind Kind, tag int64, set int32) {
	var buffer [maxNodes]int32
	nodes, collapsed := buffer[:0], false
	for range kind.Nodes() {
		nodeTag := r.size("a node's tag")
		node, ok := r.findNode(nodeTag)
		if !ok {
			r.fail("element %d uses node %d, which is not in $Nodes", tag, nodeTag)
			return
		}
		if slices.Contains(nodes, int32(node)) {
			// Gmsh may give the pole of a sphere a line with no length, which means nothing.
			collapsed = true
			if kind != Line {
				r.fail("element %d, a %v, uses node %d twice", tag, kind, nodeTag)
			}
		}
		nodes = append(nodes, int32(node))
	}
	r.end()
	r.count++
	r.checkCount(int64(r.count), "elements")
	r.checkMemory()
	if !collapsed {
		b := &r.elements[kind]
		b.Kind, b.Nodes, b.Tags = kind, append(b.Nodes, nodes...), append(b.Tags, tag)
		r.sets[kind] = append(r.sets[kind], set)
	}
}
