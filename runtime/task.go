package runtime

import (
	"fmt"

	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
)

// A Task is GLOBAL code for some of a team's ranks: HPF's ON block.
type Task struct {
	Name  string            // for error messages
	Ranks []int             // of the parent team; the task numbers them from 0, in this order
	Body  func(*Team) error // gets a team of those ranks, which is closed when it returns
}

// RunTasks runs the tasks at once and returns when all have ended: HPF's
// TASK_REGION. They cannot share a rank, and ranks in none wait. A body may call
// [Must], and run tasks of its own. Meanwhile t refuses every collective operation
// but [Transfer].
//
// The error is that of the first task to fail, and names it and its ranks as t
// counts them. Other tasks get it from their next Transfer, or else run to their end.
//
// Collective: all ranks pass the same names and ranks.
func (t *Team) RunTasks(tasks ...Task) error {
	inner := make([]team.Task, len(tasks))
	for k, task := range tasks {
		inner[k] = team.Task{Name: task.Name, Ranks: task.Ranks}
		if task.Body != nil {
			inner[k].Body = func(t *team.Team) error { return task.Body((*Team)(t)) }
		}
	}
	return t.inner().RunTasks("Team.RunTasks", inner, dist.JoinTransfer)
}

// Resident returns the array or section as one of a task's team, without a copy:
// HPF's RESIDENT. The task must be running within the array's team, on ranks that
// include all of [layout.Layout.Home].
//
// Not collective.
func (a *Array[T]) Resident(task *Team) (*Array[T], error) {
	resident, err := a.inner().Resident(task.inner())
	if err != nil {
		return nil, fmt.Errorf("Array.Resident: %w", err)
	}
	return (*Array[T])(resident), nil
}

// Transfer sets dst to src, which has the same shape but may belong to another
// team. Both teams lie within over; they may overlap, be over itself, or have been
// closed. The arrays may have any mappings and be sections, and each element moves
// once, from its owner to its owner.
//
//	err := runtime.Transfer(parent, nil, wind)   // in one task
//	err := runtime.Transfer(parent, stress, nil) // in the other
//
// Collective over over: all ranks of an array's team pass it, and the rest pass
// nil. While over runs tasks, all of them must call it, and ranks in no task take
// part by themselves. If a task has failed or returned, the others get an error.
func Transfer[T Element](over *Team, dst, src *Array[T]) error {
	return over.inner().Across("runtime.Transfer", func() error {
		return dist.Transfer(over.inner(), dst.inner(), src.inner())
	})
}
