package redistribute

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/hungarian"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/layout"
)

const (
	// MaxExactRanks is the most ranks that [Relabel] places by exact linear assignment.
	MaxExactRanks = 1024

	maxRelabelRanks = 1 << 18
)

// Relabel returns the target with its parts given to other ranks, so that the least
// data moves from the source. The result lists the ranks with [layout.Mapping.On]. If
// nothing can be saved, it is to itself.
//
// A target with ON keeps to the ranks that it lists, and a SERIAL one to its owner.
// Up to [MaxExactRanks] such ranks, the result is the best there is, and of equals
// one that leaves the most ranks in place. Beyond that, parts go greedily to the
// ranks that hold samples of them, which never moves more than to would. The limits
// are 262,144 ranks and that of [Price] on blocks.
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
	ranksInOrder := ranksOf(moves[0].To)
	var arrays []weightedArray
	for _, m := range moves {
		if m.ElementBytes > 0 && m.To.Size() > 0 {
			c, err := cross(m.From, m.To)
			if err != nil {
				return nil, err
			}
			arrays = append(arrays, weightedArray{c, m.ElementBytes})
		}
	}
	var ranks []int
	var err error
	if len(ranksInOrder) > MaxExactRanks {
		ranks = assignGreedily(arrays, ranksInOrder)
	} else if ranks, err = assignExactly(arrays, ranksInOrder); err != nil {
		return nil, err
	}
	for i, position := range ranks {
		ranks[i] = ranksInOrder[position]
	}
	if slices.Equal(ranks, ranksInOrder) {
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
		case hidden.Of(m.To).IsSection():
			return errors.New("a section has the ranks of its array; relabel that instead")
		case m.To.Ranks() != first.Ranks() || !slices.Equal(ranksOf(m.To), ranksOf(first)):
			return fmt.Errorf("the targets %v and %v list different ranks, so they cannot be relabelled together", first, m.To)
		}
		bytes += float64(m.ElementBytes) * float64(m.To.Size()) * float64(m.To.Replicas())
	}
	if bytes > hungarian.MaxWeight {
		return errors.New("the targets hold more than 2^60 bytes, the limit for relabelling")
	}
	return nil
}

// ranksOf returns the ranks that l may use, in the order in which they fill its grid.
func ranksOf(l *layout.Layout) []int {
	if listed := l.Mapping().Ranks(); listed != nil {
		return listed
	}
	if l.Template().Mapping().IsSerial() {
		return []int{0}
	}
	return index.UpTo[int](l.Ranks())
}
