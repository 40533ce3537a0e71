package calibrate

import (
	"slices"
	"time"

	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/costs/fit"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

// A group is ranks that run benchmarks together while the others sleep. Rank 0 is in all.
type group struct {
	members    []int         // ascending
	team       *runtime.Team // nil on the others
	benchmarks []func()
}

func (c *calibration) group(members []int) *group {
	members = slices.Sorted(slices.Values(members))
	if i := slices.IndexFunc(c.groups, func(g *group) bool { return slices.Equal(g.members, members) }); i >= 0 {
		return c.groups[i]
	}
	g, color := &group{members: members}, -1
	if slices.Contains(members, c.team.Rank()) {
		color = 0
	}
	g.team = c.split(c.team, color)
	c.groups = append(c.groups, g)
	return g
}

// onMembers runs work on a group's members. The other ranks sleep, since a rank that waits
// in MPI spins, and would slow a member that shares its core.
func (c *calibration) onMembers(g *group, work func()) {
	comm := c.team.Comm()
	var err error
	if g.team != nil {
		err = collective.Attempt(work)
	} else {
		for wake := collective.Must(mpi.Irecv[byte](comm, nil, 0, 0)); !collective.Must(wake.Test()); {
			time.Sleep(time.Millisecond)
		}
	}
	for rank := 1; comm.Rank() == 0 && rank < comm.Size(); rank++ {
		if _, member := slices.BinarySearch(g.members, rank); !member {
			collective.Check(mpi.Send[byte](comm, nil, rank, 0))
		}
	}
	c.op.Share(err)
	c.elapsed()
}

// agree runs work that may stop on only some members, and then stops on all. Collective over the group.
func (g *group) agree(work func()) { collective.Check(g.team.Agree(collective.Attempt(work))) }

// time returns the seconds for each of some calls, on the slowest member. Collective over the group.
func (g *group) time(calls int, work func()) float64 {
	collective.Check(g.team.Comm().Barrier())
	start := time.Now()
	for range calls {
		work()
	}
	seconds := []float64{time.Since(start).Seconds() / float64(calls)}
	collective.Check(mpi.Allreduce(g.team.Comm(), seconds, mpi.Max))
	return seconds[0]
}

// calls returns how many calls of the given duration fill one timing. Not collective.
func (c *calibration) calls(seconds float64) int { return int(min(c.span/seconds, 1000)) + 1 }

// warmUp returns how many calls go before a timing. It takes a dozen passes or more to evict
// the last benchmark's data from a cache. Calls that are too slow for that many do not fit in it anyway. Not collective.
func (c *calibration) warmUp(seconds float64) int {
	const fewest, most, spans = 2, 24, 100
	return int(max(min(spans*c.span/seconds, most), fewest)) + c.calls(seconds)/4
}

// A series is one curve's benchmarks.
type series struct {
	curve  *fit.Curve
	sizes  []int
	passes int     // in a round
	parts  float64 // how many of the operation one call makes
	// prepare returns the call for about that many bytes, and how many it really takes.
	prepare func(bytes int) (work func(), actual int)
}

// add plans a series, up to the size at which a call takes too long. Collective over the group.
func (c *calibration) add(g *group, s series) {
	const longest, fewest = 0.05, 3
	last := -1
	for i, bytes := range s.sizes {
		work, bytes := s.prepare(bytes)
		if bytes <= last {
			continue
		}
		work()
		seconds := min(g.time(1, work), g.time(1, work))
		if seconds > longest && i >= fewest {
			return
		}
		warm, calls, record := c.warmUp(seconds), c.calls(seconds), c.sample(s.curve, float64(bytes))
		for range s.passes {
			g.benchmarks = append(g.benchmarks, func() {
				for range warm {
					work()
				}
				record(g.time(calls, work) / s.parts)
			})
		}
		last = bytes
	}
}

// geometricSizes returns a geometric sequence of multiples of 8, from about least up to most.
func geometricSizes(least, most int, step float64) (sizes []int) {
	for bytes := float64(most); bytes >= float64(least); bytes /= step {
		sizes = append(sizes, int(bytes)/8*8)
	}
	slices.Reverse(sizes)
	return slices.Compact(sizes)
}

// distinct returns the counts that are at least a bound, ascending and without repeats.
func distinct(least int, counts ...int) []int {
	slices.Sort(counts)
	return slices.DeleteFunc(slices.Compact(counts), func(n int) bool { return n < least })
}
