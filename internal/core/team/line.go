package team

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/mpi"
)

// A line is this rank's row or column of a processor grid.
type line struct {
	parent *mpi.Comm
	places [][2]int // of every rank: the first rank of its line, and its position in that
	comm   *mpi.Comm
	// The last layout and axis that it was asked for, which spare working out the places.
	layout layout.ID
	axis   int
}

// CommAlong returns the part of parent, the team's NativeComm or BodyComm, that divides an axis of l with this
// rank. Grids that are alike share one, and the team frees it. Collective over parent the first time.
func (t *Team) CommAlong(parent *mpi.Comm, l *layout.Layout, axis int) (*mpi.Comm, error) {
	if l == nil || l.Ranks() != parent.Size() || axis < 0 || axis >= l.Axes() {
		return nil, fmt.Errorf("there is no axis %d of %v on this team; pass the layout of an argument, and an axis from 0", axis, l)
	}
	i := slices.IndexFunc(t.lines, func(x *line) bool { return x.parent == parent && x.layout == l.ID() && x.axis == axis })
	if i >= 0 {
		return t.lines[i].comm, nil
	}
	places := placesAlong(l, axis)
	if i = slices.IndexFunc(t.lines, func(x *line) bool { return x.parent == parent && slices.Equal(x.places, places) }); i < 0 {
		own := places[parent.Rank()]
		comm, err := parent.Split(own[0], own[1])
		if err == nil && parent == t.native {
			err = comm.AbortOnError()
			fault.ReportErrors(comm)
		}
		if err != nil {
			return nil, errors.Join(err, comm.Free())
		}
		i, t.lines = len(t.lines), append(t.lines, &line{parent: parent, places: places, comm: comm})
	}
	t.lines[i].layout, t.lines[i].axis = l.ID(), axis
	return t.lines[i].comm, nil
}

// placesAlong leaves a rank that has no part on its own.
func placesAlong(l *layout.Layout, axis int) [][2]int {
	inner, places, divisions := hidden.Of(l), make([][2]int, l.Ranks()), make([]int, l.Axes())
	last, reversed := inner.Divisions()[axis]-1, slices.ContainsFunc(l.Alignment(), func(s layout.Subscript) bool { return s.Axis == axis && s.Stride < 0 })
	for rank := range places {
		part := l.Part(rank)
		if places[rank] = [2]int{rank, 0}; part.Replica() < 0 {
			continue
		}
		for k := range divisions {
			divisions[k] = inner.Division(part, k)
		}
		position := divisions[axis]
		if divisions[axis] = 0; reversed {
			position, divisions[axis] = last-position, last
		}
		places[rank] = [2]int{inner.Holder(part.Replica(), divisions...), position}
	}
	return places
}

// CommsOf returns parent, and all that CommAlong has made of it, in the same order on all ranks.
func (t *Team) CommsOf(parent *mpi.Comm) []*mpi.Comm {
	comms := []*mpi.Comm{parent}
	for _, x := range t.lines {
		if x.parent == parent {
			comms = append(comms, x.comm)
		}
	}
	return comms
}
