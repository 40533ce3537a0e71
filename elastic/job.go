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
// sends commands to those that are in none.
type job struct {
	pool      *runtime.Team
	stateType reflect.Type
	body      func(*runtime.Team, reflect.Value) error

	members       []int          // the ranks of the pool that are at work, in their team's order
	current, next *configuration // nil on a rank that is not in it
	nextMembers   []int          // the members of next, once a resize has succeeded
}

// A configuration is one call of the body.
type configuration struct {
	comm  *mpi.Comm // outlives a team that the body closes
	team  *runtime.Team
	state reflect.Value
}

// serve is the main loop of every rank. It returns the same error on all.
func (j *job) serve(ranks int) error {
	var failure error
	j.members = []int{0}
	if j.pool.Rank() == 0 {
		failure = j.start(cmp.Or(ranks, j.pool.Size()))
	}
	for {
		switch j.nextCommand(failure) {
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
		err = j.resize(new(packedState), ranks)
	}
	if err != nil {
		return fmt.Errorf("elastic.Main: %w", err)
	}
	return nil
}

// resize makes the next configuration. Collective over the members.
func (j *job) resize(held *packedState, ranks int) error {
	if have := j.pool.Size(); ranks > have {
		j.announce(spawn, j.members)
		if err := j.spawn(ranks - have); err != nil {
			return fmt.Errorf("cannot grow to %d ranks, as the job has only %d: %w; "+
				"start it with spare ranks, as in trine run -n %d", ranks, have, err, ranks)
		}
	}
	if j.pool.Rank() == 0 {
		held.Former, held.Members = j.members, assignRanks(j.members, held.footprints, ranks)
	}
	j.announce(move, j.members)
	return j.move(held)
}

// run takes up the next configuration, and calls the body if this rank is in it.
func (j *job) run() error {
	wasMember := j.current != nil
	j.members, j.nextMembers = j.nextMembers, nil
	j.current, j.next = j.next, nil
	if j.current == nil {
		if wasMember {
			debug.FreeOSMemory() // a sleeping rank would not collect for minutes
		}
		return nil
	}
	t := inner(j.current.team)
	abortOn(t.MakeOutermost())
	teams := team.Open()
	err := fault.Protect(program, func() error { return j.body(j.current.team, j.current.state) })
	if j.next != nil {
		teams++
	}
	if err == nil && j.nextMembers != nil && team.Open() > teams {
		err = errors.New("a team from Split or Join was left open across elastic.Resize; close it before returning")
	}
	if t.Closed() { // there is no vote without a team
		again, failed := runtime.Join(j.current.comm)
		abortOn(failed)
		t = inner(again)
	}
	if !t.Retired() {
		t.EnterAfter(program)
	}
	err = t.Finish(program, err)
	abortOn(errors.Join(t.Close(), j.current.comm.Free()))
	t.Leave()
	*j.current = configuration{}
	return err
}

// end gives rank 0's failure to all, and closes the pool: [runtime.Main] knows only
// the one that it made, and so must make another.
func (j *job) end(failure error) error {
	j.next.release()
	text := ""
	if failure != nil {
		text = cmp.Or(failure.Error(), program+" failed")
	}
	pool, timeUp := inner(j.pool), []bool{errors.Is(failure, runtime.ErrTimeUp)}
	text, err := pool.Voter().Text(text, 0)
	abortOn(errors.Join(err, mpi.Bcast(pool.Comm(), timeUp, 0), j.pool.Close()))
	switch {
	case timeUp[0]:
		return timeUpError(text)
	case text != "":
		return errors.New(text)
	}
	return nil
}

// A timeUpError keeps the exit status that [runtime.ErrTimeUp] asks for.
type timeUpError string

func (e timeUpError) Error() string { return string(e) }
func (e timeUpError) Unwrap() error { return runtime.ErrTimeUp }

// release releases a configuration that will never run.
func (c *configuration) release() {
	if c != nil {
		abortOn(errors.Join(c.team.Close(), c.comm.Free()))
	}
}

// abortOn ends the job after a failure of MPI, which the other ranks cannot be told of.
func abortOn(err error) {
	if err != nil {
		fault.Abort(1, "elastic: "+err.Error())
	}
}
