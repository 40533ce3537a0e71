package mesh

import (
	"fmt"
	"math"
	"slices"

	"github.com/trine-hpc/trine/internal/mesh/metis"
)

// With fewer nodes than this for each part, METIS leaves parts empty and may print
// complaints on standard output.
const minPartNodes = 16

// Partition returns each node's owner in [0, parts), with about as many nodes in each
// part and few edges between parts. A part is empty only if there are more parts than
// nodes. The result is the same in every run with the same build of METIS, which is
// loaded on first use and is not needed for one part.
func Partition(m *Mesh, parts int) ([]int32, error) {
	if parts == 1 {
		return make([]int32, m.NumNodes()), nil
	}
	return m.Graph().Partition(parts)
}

// Partition is [Partition] for a graph that is already built.
func (g Graph) Partition(parts int) ([]int32, error) {
	if parts < 1 || parts > math.MaxInt32 {
		return nil, fmt.Errorf("a mesh cannot be divided into %d parts", parts)
	}
	n := g.Len()
	owner, metisParts := make([]int32, n), 1
	if parts < n {
		metisParts = max(min(parts, n/minPartNodes), 1)
	}
	if metisParts > 1 {
		var err error
		if owner, err = metis.Partition(g.Start, g.Adjacent, metisParts); err != nil {
			return nil, err
		}
	}
	members := BucketSort(metisParts, func(yield func(int32, int32) bool) {
		for node, part := range owner {
			if !yield(part, int32(node)) {
				return
			}
		}
	})
	distinctStarts := slices.Compact(members.start[:metisParts+1]) // an empty part repeats a start
	if metisParts == parts && len(distinctStarts) == parts+1 {
		return owner, nil
	}
	// Nodes listed part by part are near their neighbours in the list, so even slices of the list make good parts.
	for i, node := range members.items {
		owner[node] = int32(i * min(parts, n) / n)
	}
	return owner, nil
}
