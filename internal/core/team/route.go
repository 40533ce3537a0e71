package team

import (
	"cmp"
	"encoding/json"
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

// A claim is a Side as the other ranks see it: the team's size or 0, the rank in
// it, and a hash of the rest.
type claim [3]int

func (s Side) claim() claim {
	if s.Team == nil {
		return claim{}
	}
	return claim{s.Team.comm.Size(), s.Team.comm.Rank(), int(s.Array.Layout(s.Layout).Int(int(s.Team.tasking.id)))}
}

// Route agrees on err and on the sides. A rank that only stands by names no element
// type. A recent route costs one allreduce. Collective, inside an operation.
func (t *Team) Route(element string, to, from Side, err error) (*Route, error) {
	claims := [2]claim{to.claim(), from.claim()}
	mine := agree.Of(element).Int(t.comm.Rank())
	for _, n := range slices.Concat(claims[0][:], claims[1][:]) {
		mine = mine.Int(n)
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
	t.tasking.routes = append(slices.Delete(routes, 0, max(len(routes)+1-maxRoutes, 0)), route)
	return route, nil
}

func (t *Team) commonElement(mine string) (common string, err error) {
	names, lengths, err := mpi.Allgatherv(t.comm, []byte(mine))
	first := 0
	for rank, n := range lengths {
		name := string(names[:n])
		if names = names[n:]; common == "" {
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
	mine := s.claim()
	all := make([]int, len(mine)*t.comm.Size())
	if err := mpi.Allgather(t.comm, mine[:], all); err != nil {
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
	var encoded []byte
	if t.comm.Rank() == ranks[0] {
		var l *layout.Layout
		if l, err = hidden.Of(s.Layout).Renumber(t.comm.Size(), ranks); err == nil {
			side.Mapping, side.Shape = l.Mapping().String(), l.Shape()
			encoded, err = json.Marshal(side)
		}
	}
	if err := t.voter.Vote(0, err, nil); err != nil {
		return nil, err
	}
	text, err := t.voter.Text(string(encoded), ranks[0])
	if err := cmp.Or(err, json.Unmarshal([]byte(text), &side)); err != nil {
		return nil, err
	}
	m, err := layout.Parse(side.Mapping)
	if err != nil {
		return nil, err
	}
	return layout.New(m, t.comm.Size(), side.Shape...)
}

// members returns the ranks that passed a side, in the order of the side's team.
func members(role string, claims []int) ([]int, error) {
	var passed, ranks []int
	var first claim
	for rank := range len(claims) / len(first) {
		c := claim(claims[rank*len(first):])
		if c[0] == 0 {
			continue
		}
		if passed = append(passed, rank); ranks == nil {
			first, ranks = c, slices.Repeat([]int{-1}, c[0])
		}
		if c[0] != first[0] || c[2] != first[2] || ranks[c[1]] >= 0 {
			return nil, fmt.Errorf("%w: ranks %d and %d passed different arrays as the %s; "+
				"the ranks of one team pass the same array, and all others pass nil", agree.ErrMismatch, passed[0], rank, role)
		}
		ranks[c[1]] = rank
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
