package elastic

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"

	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
)

const program = "the program"

// A job is all the processes that there are. Rank 0 is in every configuration, and
// gives orders to those that are in none.
type job struct {
	pool      *runtime.Team
	stateType reflect.Type
	body      func(*runtime.Team, reflect.Value) error

	members   []int          // the ranks of the pool that are at work, in their team's order
	now, next *configuration // nil on a rank that is not in it
	successor []int          // the members of next, once a resize has succeeded
}

// A configuration is one call of the body.
type configuration struct {
	comm  *mpi.Comm // outlives a team that the body closes
	team  *runtime.Team
	state reflect.Value
}

// serve is the life of a rank. It returns the same error on all.
func (j *job) serve(ranks int) error {
	var failure error
	j.members = []int{0}
	if j.pool.Rank() == 0 {
		failure = j.start(cmp.Or(ranks, j.pool.Size()))
	}
	for {
		var o order
		if j.pool.Rank() != 0 {
			o = j.await()
		} else if o = end; failure == nil && j.successor != nil {
			o = run
		}
		switch o {
		case spawn:
			_ = j.spawn(0) // the members report it
		case move:
			_ = j.move(nil) // likewise
		case run:
			j.announce(run, nil)
			failure = j.run()
		case end:
			j.announce(end, nil)
			return j.end(failure)
		}
	}
}

func (j *job) start(ranks int) error {
	err := checkSize(ranks)
	if err == nil {
		err = j.resize(new(baggage), ranks)
	}
	if err != nil {
		return fmt.Errorf("elastic.Main: %w", err)
	}
	return nil
}

// resize makes the next configuration. Collective over the members.
func (j *job) resize(held *baggage, ranks int) error {
	if have := j.pool.Size(); ranks > have {
		j.announce(spawn, j.members)
		if err := j.spawn(ranks - have); err != nil {
			return fmt.Errorf("cannot grow to %d ranks, as the job has only %d: %w; "+
				"start it with spare ranks, as in trine run -n %d", ranks, have, err, ranks)
		}
	}
	if j.pool.Rank() == 0 {
		held.Former, held.Members = j.members, seat(j.members, held.loads, ranks)
	}
	j.announce(move, j.members)
	return j.move(held)
}

// run takes up the next configuration, and calls the body if this rank is in it.
func (j *job) run() error {
	worked := j.now != nil
	j.members, j.successor, j.now, j.next = j.successor, nil, j.next, nil
	if j.now == nil {
		if worked {
			debug.FreeOSMemory() // a sleeping rank would not collect for minutes
		}
		return nil
	}
	t := inner(j.now.team)
	must(t.Lead())
	teams := team.Open()
	err := j.call()
	if j.next != nil {
		teams++
	}
	if err == nil && j.successor != nil && team.Open() > teams {
		err = errors.New("a team from Split or Join was left open across elastic.Resize; close it before returning")
	}
	if t.Closed() { // there is no vote without a team
		again, failed := runtime.Join(j.now.comm)
		must(failed)
		t = inner(again)
	}
	if !t.Retired() {
		if refused := t.Enter(); refused != nil {
			fault.Abort(1, fmt.Sprintf("%s returned, but %v", program, refused))
		}
	}
	err = t.Finish(program, err)
	must(errors.Join(t.Close(), j.now.comm.Free()))
	t.Leave()
	*j.now = configuration{}
	return err
}

func (j *job) call() (err error) {
	returned := false
	defer fault.Catch(program, &returned, &err)
	err = j.body(j.now.team, j.now.state)
	returned = true
	return err
}

// end gives rank 0's failure to all, and closes the pool: [runtime.Main] knows only
// the one that it made, and so must make another.
func (j *job) end(failure error) error {
	j.next.abandon()
	text := ""
	if failure != nil {
		text = cmp.Or(failure.Error(), program+" failed")
	}
	text, err := inner(j.pool).Voter().Text(text, 0)
	if must(errors.Join(err, j.pool.Close())); text != "" {
		return errors.New(text)
	}
	return nil
}

// abandon releases a configuration that will never run.
func (c *configuration) abandon() {
	if c != nil {
		must(errors.Join(c.team.Close(), c.comm.Free()))
	}
}

// must ends the job after a failure of MPI, which the other ranks cannot be told of.
func must(err error) {
	if err != nil {
		fault.Abort(1, "elastic: "+err.Error())
	}
}
