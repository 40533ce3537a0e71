package fem

import (
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/mesh"
	"github.com/trine-hpc/trine/runtime"
)

// Box is like "square:N" or "cube:N", and has their groups, but takes a size and a number of
// cells for each of 2 or 3 axes. Nodes and cells are numbered with x varying fastest.
//
// Collective.
func Box(t *runtime.Team, size []float64, cells []int) (*Mesh, error) {
	counts, err := boxSize(size, cells)
	return newMesh(t, "fem.Box", fmt.Sprintf("a box of size %v with %v cells", size, cells), counts, func() (*mesh.Mesh, error) {
		if err != nil {
			return nil, err
		}
		return box(size, cells)
	})
}

const maxBoxNodes = 1 << 28

// boxSize checks the arguments of Box.
func boxSize(size []float64, cells []int) (mesh.Size, error) {
	dim := len(size)
	if dim != len(cells) || dim < 2 || dim > 3 {
		return mesh.Size{}, fmt.Errorf("there are %d sizes and %d numbers of cells; give 2 of each, or 3", dim, len(cells))
	}
	nodes, total := 1.0, 1
	for k, n := range cells {
		if nodes *= float64(n) + 1; n < 1 || !(size[k] > 0 && size[k] < math.Inf(1)) {
			return mesh.Size{}, fmt.Errorf("axis %d has size %v and %d cells; both must be positive and finite", k, size[k], n)
		} else if nodes > maxBoxNodes {
			return mesh.Size{}, fmt.Errorf("%s cells are too many; the limit is %d nodes", human.Shape(cells), maxBoxNodes)
		}
		total *= n
	}
	return mesh.Size{Dim: dim, Nodes: int(nodes), Cells: total}, nil
}

// box repeats the elements of a mesh of one cell.
func box(size []float64, cells []int) (*mesh.Mesh, error) {
	dim := len(size)
	unit, err := mesh.Open([]string{2: "square:1", 3: "cube:1"}[dim])
	if err != nil {
		return nil, err
	}
	m := &mesh.Mesh{Name: "box " + human.Shape(cells), Dim: dim, Groups: unit.Groups, Regular: true}
	n, extent := [3]int(append(slices.Clone(cells), 0)), vector(append(slices.Clone(size), 0))
	eachIndex([3]int{}, n, func(at [3]int) {
		for k, i := range at {
			m.Coords = append(m.Coords, extent[k]*(float64(i)/float64(max(n[k], 1))))
		}
		m.NodeTags = append(m.NodeTags, int64(m.NumNodes()))
	})
	tag := int64(0)
	for _, one := range unit.Blocks {
		b := mesh.Block{Kind: one.Kind, Groups: one.Groups}
		var first, last [3]int
		for k := range dim { // a side stays at its own end of an axis
			if slices.ContainsFunc(one.Nodes, func(node int32) bool { return unit.Node(node)[k] == 1 }) {
				last[k] = n[k] - 1
			}
			if !slices.ContainsFunc(one.Nodes, func(node int32) bool { return unit.Node(node)[k] == 0 }) {
				first[k] = n[k] - 1
			}
		}
		eachIndex(first, last, func(at [3]int) {
			for _, node := range one.Nodes {
				p := unit.Node(node)
				b.Nodes = append(b.Nodes, int32(at[0]+int(p[0])+(n[0]+1)*(at[1]+int(p[1])+(n[1]+1)*(at[2]+int(p[2])))))
			}
			tag++
			b.Tags = append(b.Tags, tag)
		})
		m.Blocks = append(m.Blocks, b)
	}
	return m, nil
}

func eachIndex(first, last [3]int, visit func([3]int)) {
	for z := first[2]; z <= last[2]; z++ {
		for y := first[1]; y <= last[1]; y++ {
			for x := first[0]; x <= last[0]; x++ {
				visit([3]int{x, y, z})
			}
		}
	}
}
