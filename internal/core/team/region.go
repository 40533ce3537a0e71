package team

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/base/index"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/comm/watchdog"
	"github.com/trine-hpc/trine/internal/profile"
)

// A Task is a body and the ranks that run it.
type Task struct {
	Name  string
	Ranks []int
	Body  func(*Team) error
}

// tasking is what a team knows of task regions.
type tasking struct {
	within  *region // the one that made this team
	running atomic.Pointer[region]
	regions int        // how many it has run
	id      agree.Hash // tells it from the teams of other tasks
	routes  []*Route   // the most recently used last
}

// A region is one run of tasks. Its team stays busy throughout, so the ranks can
// communicate on it only in [region.synchronize].
type region struct {
	team     *Team
	tasks    []Task
	mine     int             // this rank's task, or -1
	child    *Team           // and its team
	watchdog *watchdog.Group // its own, if the team had none
	failure  error           // the first, alike on all ranks; later ones are mostly its effects
}

// RunTasks runs each task on a team of its own. A rank in none calls serve for
// each operation that the tasks make [Team.Across] a team. Collective.
func (t *Team) RunTasks(op string, tasks []Task, serve func(*Team)) error {
	if err := t.Enter(); err != nil {
		return fmt.Errorf("%s: %w", op, err)
	}
	defer t.Leave()
	defer profile.Call(op, profile.Library).End()
	r, err := t.beginRegion(op, tasks)
	if err != nil {
		return fmt.Errorf("%s: %w", op, err)
	}
	t.tasking.running.Store(r)
	defer t.tasking.running.Store(nil)
	defer r.watchdog.Leave()
	if r.child == nil {
		r.serveTasks(serve)
	} else {
		t.pulse.End() // the task's own operations are watched instead
		err := r.run()
		t.pulse.Start()
		if err != nil && r.child.comm.Rank() == 0 {
			defer r.watchFailure(err)()
		}
		r.synchronize(ended, err)
	}
	if r.failure != nil {
		// Some tasks may have heard of it while running.
		err = cmp.Or(t.comm.Barrier(), r.failure)
	}
	return err
}

// watchFailure is [Team.WatchFailure] for a task that has failed.
func (r *region) watchFailure(err error) (stop func()) {
	if !r.team.watchdog.Active() {
		return func() {}
	}
	failure := r.newTaskError(err)
	return r.team.watchdog.Watch(&watchdog.Failure{
		Notice: fmt.Sprint("waiting for the other tasks, after a failure of ", failure),
		End: func() {
			fault.End(1, fmt.Sprintf("%v\nThe other tasks have done nothing for %v but wait in MPI calls, perhaps for this one, so the job ends. "+
				"Let tasks talk through runtime.Transfer, which passes a failure on. If they only need longer, raise TRINE_GRACE.", failure, watchdog.Grace()))
		},
	})
}

func (t *Team) beginRegion(op string, tasks []Task) (*region, error) {
	r := &region{team: t, mine: -1}
	step, rankInTask := agree.Of(op), 0
	for k, task := range tasks {
		step = step.Text(task.Name).Int(len(task.Ranks))
		for i, rank := range task.Ranks {
			step = step.Int(rank)
			if rank == t.comm.Rank() {
				r.mine, rankInTask = k, i
			}
		}
		task.Ranks = slices.Clone(task.Ranks)
		r.tasks = append(r.tasks, task)
	}
	describe := func() string {
		return op + " of " + human.Join(tasks, func(task Task) string { return label(task.Name, task.Ranks) }, " and ")
	}
	if err := t.voter.Vote(step, checkTasks(tasks, t.comm.Size()), describe); err != nil {
		return nil, err
	}
	t.tasking.regions++
	if !t.watchdog.Active() {
		group, err := watchdog.Join(t.comm)
		if err != nil {
			return nil, err
		}
		r.watchdog, t.watchdog = group, group
	}
	c, err := t.comm.Split(r.mine, rankInTask)
	if c != nil {
		r.child, err = New(c)
	}
	if err = t.voter.Vote(step, err, describe); err != nil {
		r.watchdog.Leave()
		if r.child != nil {
			err = errors.Join(err, r.child.Close())
		}
		return nil, err
	}
	if r.child == nil {
		return r, nil
	}
	r.child.watchdog = t.watchdog
	r.child.tasking.within = r
	r.child.tasking.id = t.tasking.id.Int(t.tasking.regions).Int(r.mine)
	// The task may use the parent's arrays, whose numbers must stay their own.
	r.child.arrays = t.arrays
	// A body that closes its team leaves no later place to tell its other ranks.
	r.child.outermost = true
	return r, nil
}

func checkTasks(tasks []Task, size int) error {
	taken := map[int]int{}
	for k, task := range tasks {
		if task.Body == nil {
			return fmt.Errorf("task %q has no body", task.Name)
		}
		if len(task.Ranks) == 0 {
			return fmt.Errorf("task %q has no ranks; give it at least one of the team's %d, or leave it out", task.Name, size)
		}
		for _, rank := range task.Ranks {
			switch other, twice := taken[rank]; {
			case rank < 0 || rank >= size:
				return fmt.Errorf("task %q names rank %d, but the team's ranks run from 0 to %d", task.Name, rank, size-1)
			case twice && other == k:
				return fmt.Errorf("task %q names rank %d twice", task.Name, rank)
			case twice:
				return fmt.Errorf("tasks %q and %q both name rank %d; tasks run at once, so they cannot share a rank", tasks[other].Name, task.Name, rank)
			}
			taken[rank] = k
		}
	}
	return nil
}

// run runs this rank's task and closes its team.
func (r *region) run() error {
	task, t := r.tasks[r.mine], r.child
	name := fmt.Sprintf("task %q", task.Name)
	defer profile.Call(task.Name, profile.Task).End()
	err := fault.Protect(name, func() error { return task.Body(t) })
	if t.Closed() {
		return err
	}
	t.EnterAfter(name)
	defer t.Leave()
	err = t.Finish(name, err)
	t.outermost = false // its ranks have just voted
	return cmp.Or(err, t.Close())
}

// serveTasks is the work of a rank in no task: it takes part in their transfers until they end.
func (r *region) serveTasks(serve func(*Team)) {
	for levels := r.synchronize(idle, nil); levels > 0; levels = r.synchronize(idle, nil) {
		if levels == 1 {
			serve(r.team)
		} else if outer, err := r.team.synchronizeOutwards(levels - 1); err == nil {
			serve(outer)
		}
	}
}

// Inside returns, for each rank of outer, its rank in t or -1. It fails unless t
// is outer, or the team of a task that runs within it.
func (t *Team) Inside(outer *Team) (ranks []int, ok bool) {
	if t == outer {
		return index.UpTo[int](t.comm.Size()), true
	}
	r := t.tasking.within
	if r == nil || t.Closed() {
		return nil, false
	}
	if ranks, ok = r.team.Inside(outer); !ok {
		return nil, false
	}
	rankInTask := slices.Repeat([]int{-1}, r.team.comm.Size())
	for i, rank := range r.tasks[r.mine].Ranks {
		rankInTask[rank] = i
	}
	for k, rank := range ranks {
		if rank >= 0 {
			ranks[k] = rankInTask[rank]
		}
	}
	return ranks, true
}
