package redistribute

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/assign"
	"github.com/trine-hpc/trine/internal/index"
	"github.com/trine-hpc/trine/layout"
)

const (
	// MaxExactRanks is the most ranks that [Relabel] places by exact linear assignment.
	MaxExactRanks = 1024

	maxRelabelRanks = 1 << 18
	// samples is how many of a part's elements the heuristic looks up.
	samples = 6
)

// Relabel returns the target with its parts dealt to other ranks, so that the least
// data moves from the source. The result lists the ranks with [layout.Mapping.On]. If
// nothing can be saved, it is to itself.
//
// A target with ON keeps to the ranks that it lists, and a SERIAL one to its owner.
// Up to [MaxExactRanks] such ranks, the result is the best there is, and of equals
// one that leaves the most ranks in place. Beyond that, parts go greedily to the
// ranks that hold samples of them, which never moves more than to would. The limit
// is 262,144 ranks.
//
// Not collective, and needs no MPI: all ranks get the same result.
func Relabel(from, to *layout.Layout) (*layout.Layout, error) {
	targets, err := RelabelTogether(Move{from, to, 1})
	if err != nil {
		return nil, err
	}
	return targets[0], nil
}

// A Move is one array's change of layout.
type Move struct {
	From, To     *layout.Layout
	ElementBytes int // 0 for a template
}

// RelabelTogether is [Relabel] for arrays that must stay aligned. It relabels all
// their targets alike, so that the fewest bytes move in all. The targets must list
// the same ranks, as those aligned with one template do.
//
// Not collective, and needs no MPI.
func RelabelTogether(moves ...Move) ([]*layout.Layout, error) {
	if len(moves) == 0 {
		return nil, nil
	}
	ranks, err := relabelled(moves)
	if err != nil {
		return nil, fmt.Errorf("redistribute: %w", err)
	}
	targets := make([]*layout.Layout, len(moves))
	for i, m := range moves {
		if targets[i] = m.To; ranks != nil {
			if targets[i], err = layout.New(m.To.Mapping().On(ranks...), m.To.Ranks(), m.To.Shape()...); err != nil {
				return nil, err
			}
		}
	}
	return targets, nil
}

// relabelled returns the targets' new list of ranks, or nil to leave them as they are.
func relabelled(moves []Move) ([]int, error) {
	if err := checkMoves(moves); err != nil {
		return nil, err
	}
	seats := seatsOf(moves[0].To)
	moves = slices.DeleteFunc(slices.Clone(moves), func(m Move) bool { return m.ElementBytes == 0 || m.To.Size() == 0 })
	solve := exactly
	if len(seats) > MaxExactRanks {
		solve = greedily
	}
	ranks := solve(moves, seats)
	for i, seat := range ranks {
		ranks[i] = seats[seat]
	}
	if slices.Equal(ranks, seats) {
		return nil, nil
	}
	return ranks, nil
}

func checkMoves(moves []Move) error {
	bytes := 0.0
	for _, m := range moves {
		if err := conform(m.From, m.To); err != nil {
			return err
		}
		switch first := moves[0].To; {
		case m.To.Ranks() > maxRelabelRanks:
			return fmt.Errorf("the layouts are for %d ranks; the limit for relabelling is %d", m.To.Ranks(), maxRelabelRanks)
		case m.ElementBytes < 0:
			return fmt.Errorf("an element cannot have %d bytes", m.ElementBytes)
		case m.To.IsSection():
			return errors.New("a section has the ranks of its array; relabel that instead")
		case m.To.Ranks() != first.Ranks() || !slices.Equal(seatsOf(m.To), seatsOf(first)):
			return fmt.Errorf("the targets %v and %v list different ranks, so they cannot be relabelled together", first, m.To)
		}
		bytes += float64(m.ElementBytes) * float64(m.To.Size()) * float64(m.To.Replicas())
	}
	if bytes > assign.MaxWeight {
		return errors.New("the targets hold more than 2^60 bytes, the limit for relabelling")
	}
	return nil
}

// seatsOf returns the ranks that l may use, in the order in which they fill its grid.
func seatsOf(l *layout.Layout) []int {
	if listed := l.Mapping().Ranks(); listed != nil {
		return listed
	}
	if l.Template().Mapping().IsSerial() {
		return []int{0}
	}
	all := make([]int, l.Ranks())
	for rank := range all {
		all[rank] = rank
	}
	return all
}

// exactly returns, for the part at each seat, the seat whose rank should take it.
func exactly(moves []Move, seats []int) []int {
	weights := make([][]int, len(seats))
	for i := range weights {
		weights[i] = make([]int, len(seats))
	}
	for _, m := range moves {
		from, to := newCut(m.From, seats), newCut(m.To, seats)
		tables := make([][]int, m.To.Axes())
		for k := range tables {
			for _, t := range to.sets[k] {
				for _, s := range from.sets[k] {
					tables[k] = append(tables[k], index.Shared(s, t))
				}
			}
		}
		for i, row := range weights {
			for j := range row {
				if to.replica[i] < 0 || from.replica[j] < 0 {
					continue
				}
				bytes := m.ElementBytes
				for k, table := range tables {
					bytes *= table[to.place[k][i]*len(from.sets[k])+from.place[k][j]]
				}
				row[j] += bytes
			}
		}
	}
	return assign.Exact(weights)
}

// greedily is exactly for many ranks. It weighs only the pairs of parts that share
// a sample of either.
func greedily(moves []Move, seats []int) []int {
	var keys []int
	cuts := make([][2]*cut, len(moves))
	for i, m := range moves {
		from, to := newCut(m.From, seats), newCut(m.To, seats)
		to.sample(from, func(part, holder int) { keys = append(keys, part*len(seats)+holder) })
		from.sample(to, func(holder, part int) { keys = append(keys, part*len(seats)+holder) })
		slices.Sort(keys)
		cuts[i], keys = [2]*cut{from, to}, slices.Compact(keys)
	}
	weigh := func(part, holder int) (bytes int) {
		for i, c := range cuts {
			bytes += moves[i].ElementBytes * c[0].shared(holder, c[1], part)
		}
		return bytes
	}
	diagonal, pairs := make([]int, len(seats)), make([]assign.Pair, len(keys))
	for i := range diagonal {
		diagonal[i] = weigh(i, i)
	}
	for i, key := range keys {
		part, holder := key/len(seats), key%len(seats)
		pairs[i] = assign.Pair{Row: part, Column: holder, Weight: weigh(part, holder)}
	}
	return assign.Greedy(diagonal, pairs)
}

// sample calls found with each part of c and some parts of other that it meets.
func (c *cut) sample(other *cut, found func(part, met int)) {
	copies := map[division][]int{}
	for i, replica := range other.replica {
		if replica >= 0 {
			d := divisionOf(other.layout.Part(other.ranks[i]))
			copies[d] = append(copies[d], i)
		}
	}
	element := make([]int, len(c.sets))
	for i, rank := range c.ranks {
		if c.layout.Part(rank).Size() == 0 {
			continue
		}
		// Parts that meet the same others should not all pick the same few.
		dice := uint64(i)
		roll := func(n int) int {
			dice = dice*6364136223846793005 + 1442695040888963407
			return int((dice ^ dice>>32) % uint64(n))
		}
		for range samples {
			for k := range element {
				s := c.sets[k][c.place[k][i]]
				element[k] = s.At(roll(s.Len()))
			}
			if met := copies[divisionOf(other.layout.Part(other.layout.Owner(element...)))]; len(met) > 0 {
				found(i, met[roll(len(met))])
			}
		}
	}
}
