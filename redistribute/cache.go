package redistribute

import (
	"slices"

	"github.com/trine-hpc/trine/internal/memory/kernel"
	"github.com/trine-hpc/trine/layout"
)

// The bounds of a mover's cache. The latest plan is kept whatever its size.
const (
	maxPlans     = 64
	maxTransfers = 1 << 18
)

type planKey struct {
	op       string
	from, to layout.ID
	shift    kernel.Shift
}

type cachedPlan struct {
	key  planKey
	plan *Plan
}

// planCache holds plans, the most recently used last.
type planCache struct {
	entries   []cachedPlan
	transfers int
}

func (p *Plan) transfers() int { return len(p.local) + len(p.sends) + len(p.receives) }

func (c *planCache) find(key planKey) *Plan {
	for i := len(c.entries) - 1; i >= 0; i-- {
		if c.entries[i].key == key {
			found := c.entries[i]
			copy(c.entries[i:], c.entries[i+1:])
			c.entries[len(c.entries)-1] = found
			return found.plan
		}
	}
	return nil
}

func (c *planCache) add(key planKey, p *Plan) *Plan {
	c.transfers += p.transfers()
	for len(c.entries) >= maxPlans || len(c.entries) > 0 && c.transfers > maxTransfers {
		c.transfers -= c.entries[0].plan.transfers()
		c.entries = slices.Delete(c.entries, 0, 1)
	}
	c.entries = append(c.entries, cachedPlan{key, p})
	return p
}
