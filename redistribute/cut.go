package redistribute

import (
	"github.com/trine-hpc/trine/internal/index"
	"github.com/trine-hpc/trine/layout"
)

// A cut holds the parts of some ranks axis by axis, each distinct set once.
type cut struct {
	layout  *layout.Layout
	ranks   []int
	replica []int         // of each of the ranks, or -1
	sets    [][]index.Set // by axis
	place   [][]int       // by axis, each rank's among the sets
}

func newCut(l *layout.Layout, ranks []int) *cut {
	c := &cut{l, ranks, make([]int, len(ranks)), make([][]index.Set, l.Axes()), make([][]int, l.Axes())}
	for i, rank := range ranks {
		c.replica[i] = l.Part(rank).Replica()
	}
	for k, divisions := range l.Divisions() {
		c.place[k] = make([]int, len(ranks))
		counts := make([]int, divisions) // of the sets, once each division's was added
		for i, rank := range ranks {
			if c.replica[i] < 0 {
				continue
			}
			part := l.Part(rank)
			count := &counts[part.Division(k)]
			if *count == 0 {
				c.sets[k] = append(c.sets[k], index.Set(part.Indices(k)))
				*count = len(c.sets[k])
			}
			c.place[k][i] = *count - 1
		}
	}
	return c
}

// shared counts the elements in both part i of c and part j of other.
func (c *cut) shared(i int, other *cut, j int) int {
	if c.replica[i] < 0 || other.replica[j] < 0 {
		return 0
	}
	n := 1
	for k := 0; k < len(c.sets) && n > 0; k++ {
		n *= index.Shared(c.sets[k][c.place[k][i]], other.sets[k][other.place[k][j]])
	}
	return n
}

// A division names a part, whichever replica it is in.
type division [layout.MaxAxes]int32

func divisionOf(p layout.Part) (d division) {
	for k := range p.Layout().Axes() {
		d[k] = int32(p.Division(k))
	}
	return d
}
