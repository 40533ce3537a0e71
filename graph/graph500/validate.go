package graph500

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/trine-hpc/trine/graph"
	"github.com/trine-hpc/trine/internal/comm/shuffle"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/files/teamfile"
	"github.com/trine-hpc/trine/mpi"
)

// A validator checks searches against the input tuples, never against the built graph.
// Vertices are distributed cyclically, as a graph's values are. Its methods are collective.
type validator struct {
	team            *team.Team
	router          *shuffle.Router
	rank, ranks     int
	vertices        int
	starts          []int    // by position, of the tuples that begin with it
	seconds         []uint32 // the address of each tuple's other end
	shuffler        *shuffle.Shuffler[end]
	parents, depths []int64 // by position, of the search being checked

	rule      int // the first that this rank has seen broken
	violation error
}

// An end is what a tuple's second vertex learns of its first.
type end struct {
	vertex uint32
	depth  int32
}

func newValidator(t *team.Team, vertices int, tuples []tuple, techniques graph.Techniques) *validator {
	v := &validator{team: t, rank: t.Comm().Rank(), ranks: t.Comm().Size(), vertices: vertices}
	v.router = shuffle.NewRouter(t.Exchange(), shuffle.Settings{
		Shift: bits.Len(uint((vertices - 1) / v.ranks)), Group: techniques.GroupSize, Workers: team.Threads(), LockFree: true})
	v.shuffler = shuffle.New[end](v.router)
	x := shuffle.New[uint32](v.router)
	source := func(r shuffle.Records[uint32], lo int) int {
		for i, e := range tuples[lo:][:r.Len()] {
			r.To[i], r.Values[i] = v.address(e[0]), v.address(e[1])
		}
		return r.Len()
	}
	v.starts = make([]int, (vertices+v.ranks-1-v.rank)/v.ranks+1)
	x.Run(len(tuples), source, func(r shuffle.Records[uint32]) {
		for _, position := range r.To {
			v.starts[position]++
		}
	})
	for i := range v.starts[1:] {
		v.starts[i+1] += v.starts[i]
	}
	v.seconds = make([]uint32, v.starts[len(v.starts)-1])
	x.Run(len(tuples), source, func(r shuffle.Records[uint32]) {
		for i, position := range r.To {
			v.starts[position]--
			v.seconds[v.starts[position]] = r.Values[i]
		}
	})
	return v
}

func (v *validator) address(vertex uint32) uint32 {
	return v.router.Address(int(vertex%uint32(v.ranks)), vertex/uint32(v.ranks))
}

func (v *validator) vertex(position int) int64 { return int64(position*v.ranks + v.rank) }

func (v *validator) row(position int) []uint32 {
	return v.seconds[v.starts[position]:v.starts[position+1]]
}

func (v *validator) noteViolation(rule int, format string, args ...any) {
	if v.violation == nil || rule < v.rule {
		v.rule, v.violation = rule, fmt.Errorf("rule %d is broken: %w", rule, fmt.Errorf(format, args...))
	}
}

// firstViolation returns the lowest rule that any rank has seen broken.
func (v *validator) firstViolation() error {
	_, err := teamfile.FirstFault(v.team, v.rule, v.violation)
	return err
}

// validate applies the five rules, and returns the number of tuples in the root's component.
func (v *validator) validate(root int64, parents, depths []int64) (tuples int, err error) {
	v.parents, v.depths, v.violation = parents, depths, nil
	for position, parent := range parents {
		switch vertex, depth := v.vertex(position), depths[position]; {
		case parent < -1 || parent >= int64(v.vertices):
			v.noteViolation(1, "the parent of vertex %d is %d, which is no vertex", vertex, parent)
		case (vertex == root) != (parent == vertex):
			v.noteViolation(1, "the parent of vertex %d is %d, but the root, %d, and only the root is its own", vertex, parent, root)
		case (parent < 0) != (depth == -1) || (vertex == root) != (depth == 0) || depth < -1 || depth >= int64(v.vertices):
			v.noteViolation(2, "vertex %d has the parent %d and the level %d", vertex, parent, depth)
		}
	}
	if err := v.firstViolation(); err != nil {
		return 0, err
	}
	// Levels that fall by one to the root also rule out cycles.
	v.fetch(parents, depths, func(position uint32, depth int64) {
		if vertex := v.vertex(int(position)); vertex != root && depth != depths[position]-1 {
			v.noteViolation(2, "vertex %d is on level %d, and its parent %d on level %d", vertex, depths[position], parents[position], depth)
		}
	})
	if v.firstViolation() != nil {
		v.checkAncestors(root)
		return 0, v.firstViolation()
	}
	return v.checkTuples(root), v.firstViolation()
}

// fetch gives take, for each position with a vertex that is not -1, that vertex's element of table.
func (v *validator) fetch(vertices, table []int64, take func(position uint32, value int64)) {
	var questions shuffle.Records[uint32]
	for position, vertex := range vertices {
		if vertex >= 0 {
			questions.Add(v.address(uint32(vertex)), uint32(position))
		}
	}
	for k, value := range shuffle.Lookup(v.router, questions.To, func(position uint32) int64 { return table[position] }) {
		take(questions.Values[k], value)
	}
}

// checkAncestors follows the parents by pointer jumping, to see whether all lead to the root.
func (v *validator) checkAncestors(root int64) {
	ancestors := slices.Clone(v.parents)
	for range bits.Len(uint(v.vertices)) {
		v.fetch(ancestors, ancestors, func(position uint32, ancestor int64) { ancestors[position] = ancestor })
	}
	for position, ancestor := range ancestors {
		if v.parents[position] >= 0 && ancestor != root {
			v.noteViolation(1, "the parents of vertex %d do not lead to the root", v.vertex(position))
		}
	}
}

func (v *validator) checkTuples(root int64) int {
	linked := make([]bool, len(v.parents)) // to the parent, by a tuple
	found := make([]end, len(v.parents))   // the parent and own depth, in one cache line
	for position, parent := range v.parents {
		found[position] = end{uint32(parent), int32(v.depths[position])}
	}
	v.shuffler.Run(len(v.seconds), func(r shuffle.Records[end], lo int) int {
		position, _ := slices.BinarySearch(v.starts, lo+1)
		for n := 0; n < r.Len(); position++ {
			first := end{uint32(v.vertex(position - 1)), int32(v.depths[position-1])}
			for stop := min(v.starts[position]-lo, r.Len()); n < stop; n++ {
				r.Values[n] = first
			}
		}
		return copy(r.To, v.seconds[lo:])
	}, func(r shuffle.Records[end]) {
		for i, position := range r.To {
			first, depth := r.Values[i], found[position].depth
			switch gap := first.depth - depth; {
			case (first.depth < 0) != (depth < 0):
				v.noteViolation(4, "vertices %d and %d share an edge, but only one is in the tree", first.vertex, v.vertex(int(position)))
			case gap < -1 || gap > 1:
				v.noteViolation(3, "vertices %d and %d share an edge, but are on levels %d and %d", first.vertex, v.vertex(int(position)), first.depth, depth)
			case found[position].vertex == first.vertex:
				linked[position] = true
			}
		}
	})
	tuples := []int{0}
	for position, parent := range v.parents {
		if parent < 0 {
			continue
		}
		tuples[0] += len(v.row(position))
		if vertex := v.vertex(position); vertex != root && !linked[position] && !slices.Contains(v.row(position), v.address(uint32(parent))) {
			v.noteViolation(5, "vertex %d has no edge to its parent %d", vertex, parent)
		}
	}
	collective.Check(mpi.Allreduce(v.team.Comm(), tuples, mpi.Sum))
	return tuples[0]
}
