package dist

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/hidden"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/storage"
)

// Resident returns a as an array of a task's team, over the same memory. It keeps
// a's number and region, so overlaps are still seen.
func (a *Array[T]) Resident(task *team.Team) (*Array[T], error) {
	if err := a.Usable(a.Team()); err != nil {
		return nil, err
	}
	if task == nil {
		return nil, errors.New("the team is nil")
	}
	ranks, inside := task.Inside(a.team)
	if !inside {
		return nil, errors.New("the team is not that of a task running within the array's team; use runtime.Transfer")
	}
	if outside := slices.DeleteFunc(a.Layout().Home(), func(rank int) bool { return ranks[rank] >= 0 }); len(outside) > 0 {
		return nil, fmt.Errorf("%s has elements on %s of its team, outside the task; "+
			"run the task on its Layout().Home(), or use runtime.Transfer", a.Describe(), team.RankList(outside))
	}
	l, err := hidden.Of(a.Layout()).Renumber(task.Comm().Size(), ranks)
	if err != nil {
		return nil, err
	}
	resident := *a
	resident.team, resident.layout, resident.lent = task, l, true
	resident.dummy, resident.parent, resident.node, resident.moves = true, nil, nil, a.owner.moves
	if part := resident.Part(); part.Size() == 0 {
		// An empty part's extents depend on the grid, which may have shrunk.
		resident.view, err = storage.WrapPart(make([]T, part.StoredSize()), part)
	}
	return &resident, err
}
