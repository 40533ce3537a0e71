package redistribute

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/layout"
)

// maxSteps bounds the work on one axis. Only a longer axis can hit it, distributed
// cyclically on both sides with periods that have few factors in common.
const maxSteps = 1 << 25

// maxVisits bounds the cheaper steps of counting what each pair of divisions shares.
const maxVisits = 1 << 29

// A crossing compares all the parts of two layouts, axis by axis.
type crossing struct {
	from, to *layout.Layout
	axes     []index.Crossing
	known    map[[3]int]int // by axis and two divisions, the counts that took a scan
}

// cross takes conforming layouts of an array that is not empty.
func cross(from, to *layout.Layout) (*crossing, error) {
	c := &crossing{from, to, make([]index.Crossing, from.Axes()), map[[3]int]int{}}
	for k := range c.axes {
		if c.axes[k] = index.Cross(partition(from, k), partition(to, k)); c.axes[k].Steps() > maxSteps {
			return nil, fmt.Errorf("along axis %d, %v and %v repeat together only after %d blocks; the limit is %d",
				k, from, to, c.axes[k].Steps(), maxSteps)
		}
	}
	return c, nil
}

// tally calls found with each pair of divisions that meet along an axis.
func (c *crossing) tally(axis int, found func(source, target, shared int)) error {
	if n := c.axes[axis].Visits(); n > maxVisits {
		return fmt.Errorf("along axis %d, comparing %v with %v takes %d steps; the limit is %d", axis, c.from, c.to, n, maxVisits)
	}
	c.axes[axis].Tally(found)
	return nil
}

func partition(l *layout.Layout, axis int) *index.Partition {
	sets := make([]index.Set, hidden.Of(l).Divisions()[axis])
	for division := range sets {
		sets[division] = index.Set(hidden.Of(l).Indices(axis, division))
	}
	return index.NewPartition(sets, l.Extent(axis))
}

// shared counts the elements that one rank holds before the move and another after it.
func (c *crossing) shared(before, after int) int {
	source, target := c.from.Part(before), c.to.Part(after)
	if source.Replica() < 0 || target.Replica() < 0 {
		return 0
	}
	n := 1
	for k := 0; k < len(c.axes) && n > 0; k++ {
		s, t := index.Set(source.Indices(k)), index.Set(target.Indices(k))
		if s.IsInterval() || t.IsInterval() {
			n *= index.Shared(s, t)
			continue
		}
		key := [3]int{k, divisionOf(source, k), divisionOf(target, k)}
		count, known := c.known[key]
		if !known {
			count = index.Shared(s, t)
			c.known[key] = count
		}
		n *= count
	}
	return n
}
