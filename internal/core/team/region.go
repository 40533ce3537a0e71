package team

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/fault"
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
// meet on it only in [region.meet].
type region struct {
	team    *Team
	tasks   []Task
	mine    int    // this rank's task, or -1
	child   *Team  // and its team
	release func() // ends a vigil that the region has needed to keep
	failure error  // the first, alike on all ranks; later ones are mostly its effects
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
	defer r.release()
	if r.child == nil {
		r.standBy(serve)
	} else {
		t.pulse.End() // the task's own operations are watched instead
		err := r.run()
		t.pulse.Start()
		if err != nil && r.child.comm.Rank() == 0 {
			defer r.impatient(err)()
		}
		r.meet(ended, err)
	}
	if r.failure != nil {
		// Some tasks may have heard of it while running.
		err = cmp.Or(t.comm.Barrier(), r.failure)
	}
	return err
}

// impatient is [Team.Impatient] for a task that has failed.
func (r *region) impatient(err error) (stop func()) {
	if !r.team.vigil.running() {
		return func() {}
	}
	grace, _ := Grace() // checked when the team was made
	blamed := r.blame(err)
	return r.team.vigil.report(&failure{
		notice: fmt.Sprint("waiting for the other tasks, after a failure of ", blamed),
		quiet:  roundsInGrace,
		end: func() {
			fault.End(1, fmt.Sprintf("%v\nThe other tasks have done nothing for %v but wait in MPI calls, perhaps for this one, so the job ends. "+
				"Let tasks talk through runtime.Transfer, which passes a failure on. If they only need longer, raise TRINE_GRACE.", blamed, grace))
		},
	})
}

func (t *Team) beginRegion(op string, tasks []Task) (*region, error) {
	r, step, seat := &region{team: t, mine: -1, release: func() {}}, agree.Of(op), 0
	for k, task := range tasks {
		step = step.Text(task.Name).Int(len(task.Ranks))
		for i, rank := range task.Ranks {
			if step = step.Int(rank); rank == t.comm.Rank() {
				r.mine, seat = k, i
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
	if !t.vigil.running() {
		var err error
		if r.release, err = t.keepVigil(); err != nil {
			return nil, err
		}
	}
	c, err := t.comm.Split(r.mine, seat)
	if c != nil {
		r.child, err = New(c)
	}
	if err = t.voter.Vote(step, err, describe); err != nil {
		if r.release(); r.child != nil {
			err = errors.Join(err, r.child.Close())
		}
		return nil, err
	}
	if r.child == nil {
		return r, nil
	}
	r.child.vigil = t.vigil
	r.child.tasking.within, r.child.tasking.id = r, t.tasking.id.Int(t.tasking.regions).Int(r.mine)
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
	err := protect(name, t, task.Body)
	if t.Closed() {
		return err
	}
	if refused := t.Enter(); refused != nil {
		fault.Abort(1, fmt.Sprintf("%s returned, but %v", name, refused))
	}
	defer t.Leave()
	err = t.Finish(name, err)
	t.outermost = false // its ranks have just met
	return cmp.Or(err, t.Close())
}

func protect(name string, t *Team, body func(*Team) error) (err error) {
	returned := false
	defer fault.Catch(name, &returned, &err)
	err = body(t)
	returned = true
	return err
}

// standBy is the work of a rank in no task.
func (r *region) standBy(serve func(*Team)) {
	for levels := r.meet(idle, nil); levels > 0; levels = r.meet(idle, nil) {
		if levels == 1 {
			serve(r.team)
		} else if outer, err := r.team.climb(levels - 1); err == nil {
			serve(outer)
		}
	}
}

// Inside returns, for each rank of outer, its rank in t or -1. It fails unless t
// is outer, or the team of a task that runs within it.
func (t *Team) Inside(outer *Team) (ranks []int, ok bool) {
	if t == outer {
		ranks = make([]int, t.comm.Size())
		for rank := range ranks {
			ranks[rank] = rank
		}
		return ranks, true
	}
	r := t.tasking.within
	if r == nil || t.Closed() {
		return nil, false
	}
	if ranks, ok = r.team.Inside(outer); !ok {
		return nil, false
	}
	seats := slices.Repeat([]int{-1}, r.team.comm.Size())
	for seat, rank := range r.tasks[r.mine].Ranks {
		seats[rank] = seat
	}
	for k, rank := range ranks {
		if rank >= 0 {
			ranks[k] = seats[rank]
		}
	}
	return ranks, true
}
