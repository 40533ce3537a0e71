package index

import (
	"cmp"
	"slices"
)

// A Partition is the sets that share out an axis, with a table of who owns each
// run of one period. Two partitions can be compared without trying each pair of sets.
type Partition struct {
	Sets           []Set
	extent, period int
	runs           []ownedRun
	owners         int // sets that are not empty
}

type ownedRun struct{ lo, hi, owner int }

// NewPartition takes sets that hold each index below extent once, and repeat
// with one period, if any.
func NewPartition(sets []Set, extent int) *Partition {
	p := &Partition{Sets: sets, extent: extent}
	for _, s := range sets {
		p.period = max(p.period, s.period)
		p.owners += min(s.end-s.lo, 1)
	}
	p.period = min(cmp.Or(p.period, extent), extent)
	for owner, s := range sets {
		for lo, hi := s.Next(0); lo < min(hi, p.period); lo, hi = s.Next(hi) {
			p.runs = append(p.runs, ownedRun{lo, min(hi, p.period), owner})
		}
	}
	slices.SortFunc(p.runs, func(a, b ownedRun) int { return a.lo - b.lo })
	return p
}

// locate returns which period an index is in, and which run of that.
func (p *Partition) locate(i int) (period, run int) {
	run, _ = slices.BinarySearchFunc(p.runs, i%p.period, func(r ownedRun, offset int) int { return r.hi - 1 - offset })
	return i / p.period, run
}

// A Crossing compares two partitions of one axis, over a period of both. It walks
// the runs of the one that has fewer there, and looks them up in the other.
type Crossing struct {
	coarse, fine *Partition
	swapped      bool // coarse is the second
	period       int
}

// Cross returns the crossing of two partitions. Their extent must not be 0.
func Cross(first, second *Partition) Crossing {
	c := Crossing{first, second, false, first.extent}
	if n := first.period / GCD(first.period, second.period); n <= first.extent/second.period {
		c.period = n * second.period
	}
	if c.runsOf(second) < c.runsOf(first) {
		c.coarse, c.fine, c.swapped = second, first, true
	}
	return c
}

func (c Crossing) runsOf(p *Partition) int {
	period, run := p.locate(c.period - 1)
	return period*len(p.runs) + run + 1
}

// Steps returns the number of runs that [Crossing.Pairs] and [Crossing.Tally] walk.
func (c Crossing) Steps() int { return c.runsOf(c.coarse) }

// Visits bounds the runs of the other partition that [Crossing.Tally] counts.
func (c Crossing) Visits() int {
	if all, each := c.runsOf(c.fine), 2*len(c.fine.runs); all/each < c.Steps() {
		return all
	}
	return c.Steps() * 2 * len(c.fine.runs)
}

// Pairs counts the pairs of sets, one from each partition, that share an index.
func (c Crossing) Pairs() (pairs int) {
	runs, met := c.fine.runs, make([]int, len(c.fine.Sets))
	var spans [][2]int // of the fine runs
	for number, s := range c.coarse.Sets {
		spans = spans[:0]
		for lo, hi := s.Next(0); lo < min(hi, c.period); lo, hi = s.Next(hi) {
			firstPeriod, first := c.fine.locate(lo)
			lastPeriod, last := c.fine.locate(min(hi, c.period) - 1)
			end := min((lastPeriod-firstPeriod)*len(runs)+last+1, first+len(runs))
			if spans = append(spans, [2]int{first, min(end, len(runs))}); end > len(runs) {
				spans = append(spans, [2]int{0, end - len(runs)})
			}
		}
		slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
		done, found := 0, 0
		for _, span := range spans {
			from := max(span[0], done)
			if done = max(span[1], done); len(runs) == c.fine.owners {
				found += done - from
				continue
			}
			for i := from; i < done && found < c.fine.owners; i++ {
				if owner := runs[i].owner; met[owner] != number+1 {
					met[owner], found = number+1, found+1
				}
			}
		}
		pairs += found
	}
	return pairs
}

// Tally calls found for each pair that [Crossing.Pairs] counts, with the numbers of
// the two sets and how many indices they share.
func (c Crossing) Tally(found func(first, second, shared int)) {
	t := tally{c.fine, make([]int, len(c.fine.Sets)), nil}
	whole, rest := c.fine.extent/c.period, c.fine.extent%c.period
	for number, s := range c.coarse.Sets {
		for lo, hi := s.Next(0); lo < min(hi, c.period); lo, hi = s.Next(hi) {
			t.add(lo, min(hi, c.period), whole)
			t.add(lo, min(hi, rest), 1)
		}
		for _, owner := range t.met {
			if c.swapped {
				found(owner, number, t.counts[owner])
			} else {
				found(number, owner, t.counts[owner])
			}
			t.counts[owner] = 0
		}
		t.met = t.met[:0]
	}
}

// A tally counts indices by their owners.
type tally struct {
	*Partition
	counts, met []int
}

// add counts each index in [lo,hi) that many times.
func (t *tally) add(lo, hi, times int) {
	if lo >= hi {
		return
	}
	if periods := (hi - lo) / t.period; periods > 0 {
		for _, r := range t.runs {
			t.count(r.owner, (r.hi-r.lo)*periods*times)
		}
		hi -= periods * t.period
	}
	for period, run := t.locate(lo); lo < hi; run++ {
		if run == len(t.runs) {
			period, run = period+1, 0
		}
		end := min(period*t.period+t.runs[run].hi, hi)
		t.count(t.runs[run].owner, (end-lo)*times)
		lo = end
	}
}

func (t *tally) count(owner, n int) {
	if t.counts[owner] == 0 {
		t.met = append(t.met, owner)
	}
	t.counts[owner] += n
}
