package team

import (
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
)

const maxRoutes = 64

// A Route is the two sides of a copy between teams, laid out on the ranks of a team
// that contains both.
type Route struct {
	Element  string
	To, From *layout.Layout
	digest   uint64
}

// A Side is what one rank knows of an array of some other team. It is zero on a
// rank outside that team.
type Side struct {
	Team   *Team
	Layout *layout.Layout
	Array  agree.Hash // which array or section it is
}

// A sideSummary is a Side as the other ranks see it. It is zero on a rank outside the side's team.
type sideSummary struct {
	ranks, rank int // in the side's team
	hash        int // of that team, the array and its layout
}

func (s Side) summary() sideSummary {
	if s.Team == nil {
		return sideSummary{}
	}
	return sideSummary{s.Team.comm.Size(), s.Team.comm.Rank(), int(s.Array.Layout(s.Layout).Int(int(s.Team.tasking.id)))}
}

// Route agrees on err and on the sides. A rank that is in no task names no element
// type. A recent route costs one allreduce. Collective, inside an operation.
func (t *Team) Route(element string, to, from Side, err error) (*Route, error) {
	mine := agree.Of(element).Int(t.comm.Rank())
	for _, s := range [...]sideSummary{to.summary(), from.summary()} {
		mine = mine.Int(s.ranks).Int(s.rank).Int(s.hash)
	}
	if err != nil {
		mine = mine.Text("failed")
	}
	// All ranks keep the same routes, so they all find this one or all miss it.
	digest := []uint64{uint64(mine)}
	if err := mpi.Allreduce(t.comm, digest, mpi.Sum); err != nil {
		return nil, err
	}
	routes := t.tasking.routes
	if k := slices.IndexFunc(routes, func(r *Route) bool { return r.digest == digest[0] }); k >= 0 {
		route := routes[k]
		t.tasking.routes = append(slices.Delete(routes, k, k+1), route)
		return route, nil
	}
	if err := t.voter.Vote(0, err, nil); err != nil {
		return nil, err
	}
	route := &Route{digest: digest[0]}
	if route.Element, err = t.commonElement(element); err != nil {
		return nil, err
	}
	if route.From, err = t.embed("source", from); err != nil {
		return nil, err
	}
	if route.To, err = t.embed("target", to); err != nil {
		return nil, err
	}
	if !slices.Equal(route.To.Shape(), route.From.Shape()) {
		return nil, fmt.Errorf("the target has shape %s but the source has %s", human.Shape(route.To.Shape()), human.Shape(route.From.Shape()))
	}
	if len(routes) == maxRoutes {
		routes = slices.Delete(routes, 0, 1)
	}
	t.tasking.routes = append(routes, route)
	return route, nil
}

func (t *Team) commonElement(mine string) (common string, err error) {
	names, lengths, err := mpi.Allgatherv(t.comm, []byte(mine))
	first := 0
	for rank, n := range lengths {
		name := string(names[:n])
		names = names[n:]
		if common == "" {
			common, first = name, rank
		} else if name != "" && name != common {
			return "", fmt.Errorf("%w: rank %d transfers %s but rank %d transfers %s; convert one side first",
				agree.ErrMismatch, first, common, rank, name)
		}
	}
	return common, err
}

// embed returns a side's layout on t's ranks. Only the side's own ranks know it.
func (t *Team) embed(role string, s Side) (*layout.Layout, error) {
	all, err := Allgather(t, s.summary())
	if err != nil {
		return nil, err
	}
	ranks, err := members(role, all)
	if err != nil {
		return nil, err
	}
	var side struct {
		Mapping string
		Shape   []int
	}
	if t.comm.Rank() == ranks[0] {
		var l *layout.Layout
		if l, err = hidden.Of(s.Layout).Renumber(t.comm.Size(), ranks); err == nil {
			side.Mapping, side.Shape = l.Mapping().String(), l.Shape()
		}
	}
	if err := t.voter.Vote(0, err, nil); err != nil {
		return nil, err
	}
	if side, err = Broadcast(t, side, ranks[0]); err != nil {
		return nil, err
	}
	m, err := layout.Parse(side.Mapping)
	if err != nil {
		return nil, err
	}
	return layout.New(m, t.comm.Size(), side.Shape...)
}

// members returns the ranks that passed a side, in the order of the side's team.
func members(role string, all []sideSummary) ([]int, error) {
	var passed, ranks []int
	var first sideSummary
	for rank, s := range all {
		if s.ranks == 0 {
			continue
		}
		passed = append(passed, rank)
		if ranks == nil {
			first, ranks = s, slices.Repeat([]int{-1}, s.ranks)
		}
		if s.ranks != first.ranks || s.hash != first.hash || ranks[s.rank] >= 0 {
			return nil, fmt.Errorf("%w: ranks %d and %d passed different arrays as the %s; "+
				"the ranks of one team pass the same array, and all others pass nil", agree.ErrMismatch, passed[0], rank, role)
		}
		ranks[s.rank] = rank
	}
	switch {
	case passed == nil:
		return nil, fmt.Errorf("%w: no rank passed a %s; the ranks of its team must", agree.ErrMismatch, role)
	case len(passed) < len(ranks):
		return nil, fmt.Errorf("%w: the %s belongs to a team of %d, but only %s passed it; "+
			"all of that team must, over a team that contains them all", agree.ErrMismatch, role, len(ranks), RankList(passed))
	}
	return ranks, nil
}
