// Package team is the inside of runtime.Team, for the packages that build
// collective operations on it.
package team

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/base/atomicfile"
	"github.com/trine-hpc/trine/internal/base/heartbeat"
	"github.com/trine-hpc/trine/internal/base/mpibuild"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/comm/exchange"
	"github.com/trine-hpc/trine/internal/comm/fault"
	"github.com/trine-hpc/trine/internal/comm/gather"
	"github.com/trine-hpc/trine/internal/comm/watchdog"
	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/internal/profile"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/redistribute"
)

// A Team keeps its fields private, so that runtime.Team, which converts to it,
// shows none of them.
type Team struct {
	comm   *mpi.Comm // Trine's own
	user   *mpi.Comm
	body   *mpi.Comm // made on first use
	native *mpi.Comm // likewise
	lines  []*line   // parts of those two
	voter  *agree.Voter
	mover  *redistribute.Mover

	transport *exchange.Transport // made on first use

	outermost bool // no rank was in another team when this one was made
	checking  bool
	busy      atomic.Bool
	pulse     heartbeat.Pulse
	closed    atomic.Bool
	retired   atomic.Bool
	arrays    int
	calls     Calls
	kept      []resource
	memos     memos
	tasking   tasking
	watchdog  *watchdog.Group // its own or an enclosing team's, which may have ended; or nil
	profile   *gather.Team

	neighbours    []int
	smallestWorld int  // the least size of any rank's MPI_COMM_WORLD
	reordered     bool // some rank has another number there
}

type resource struct {
	key   string
	value int
	free  func()
}

// Calls holds what a team's user has asked of all procedure calls.
type Calls struct {
	Log     io.Writer
	Explain func(Movement)
	Machine *machine.Profile // on rank 0, if Explain gives seconds
	InPlace bool
	// FitWindows has a call give its windows' memory to their arrays.
	FitWindows bool
	// Overreads has the checking mode let a Go body read a line past the end of each array.
	Overreads bool
}

// A Movement has the fields of extrinsic.Movement.
type Movement struct {
	Procedure, Argument       string
	Moves                     bool
	Reason                    string
	Bytes, Between, Temporary int
	Seconds                   float64
	Extrapolated              bool
}

// open counts the teams that this rank is in.
var open atomic.Int64

// New returns a team of the ranks of c, which it takes over. Collective.
func New(c *mpi.Comm) (*Team, error) {
	t := &Team{comm: c}
	err := t.introduce()
	if err == nil {
		t.user, err = c.Dup()
	}
	if err == nil && t.outermost {
		err = shareCores(c)
	}
	if err == nil {
		err = agree.Open(c, t.neighbours)
	}
	if err == nil {
		t.voter = agree.New(c)
		machineFile := atomicfile.Named{Role: "the machine's profile", Path: os.Getenv(machine.Variable)}
		t.profile, err = gather.Join(c, t.user, t.voter, t.outermost, machineFile)
	}
	if err == nil {
		t.mover, err = redistribute.NewMover(c)
	}
	if err != nil {
		open.Add(-1)
		agree.Close(c)
		return nil, errors.Join(err, t.user.Free(), c.Free())
	}
	t.Keep("pulse", 0, watchdog.Time(&t.pulse))
	profile.Start()
	return t, nil
}

// Watch gives an outermost team a watchdog group until it closes. Any other cannot have
// one, since it does not wait for its ranks then. Collective.
func (t *Team) Watch() error {
	if !t.outermost {
		return nil
	}
	group, err := watchdog.Join(t.comm)
	t.watchdog = group
	t.Keep("watchdog", 0, func() { group.Leave() })
	return err
}

// Keep stores a handle under a key until the team closes, and then frees it.
func (t *Team) Keep(key string, handle int, free func()) {
	t.kept = append(t.kept, resource{key, handle, free})
}

// Kept returns a handle stored by Keep.
func (t *Team) Kept(key string) (handle int, ok bool) {
	for _, r := range t.kept {
		if r.key == key {
			return r.value, true
		}
	}
	return 0, false
}

// Evict frees the oldest handles whose keys have a prefix, so that at most keep stay.
func (t *Team) Evict(prefix string, keep int) {
	for i, r := range slices.Backward(t.kept) {
		if !strings.HasPrefix(r.key, prefix) {
			continue
		}
		keep--
		if keep < 0 {
			r.free()
			t.kept = slices.Delete(t.kept, i, i+1)
		}
	}
}

// Close frees what the team holds. Collective, inside an operation.
//
// A rank may get here early, by a deferred call, while the others are in some
// operation. The outermost team is the last place to tell them. Any other must not
// wait, or the rank would never reach the team in which they may be waiting.
func (t *Team) Close() (err error) {
	if t.outermost {
		err = t.Finish("the team", nil)
	}
	err = cmp.Or(err, t.profile.Close())
	t.closed.Store(true)
	open.Add(-1)
	for _, r := range slices.Backward(t.kept) {
		r.free()
	}
	t.kept = nil
	for _, x := range t.lines {
		err = errors.Join(err, x.comm.Free())
	}
	t.transport.Close()
	agree.Close(t.comm)
	return errors.Join(err, t.mover.Close(), t.body.Free(), t.native.Free(), t.user.Free(), t.comm.Free())
}

// Profile returns the team's end of the profile.
func (t *Team) Profile() *gather.Team { return t.profile }

// Closed reports whether Close has run.
func (t *Team) Closed() bool { return t.closed.Load() }

// Comm returns the communicator for Trine's own collectives. Use it only after
// a vote has shown that all ranks are in the same operation.
func (t *Team) Comm() *mpi.Comm { return t.comm }

// UserComm returns the communicator for the user's GLOBAL code.
func (t *Team) UserComm() *mpi.Comm { return t.user }

// NativeComm returns the communicator for Fortran and C, which seldom check for
// errors. Collective the first time.
func (t *Team) NativeComm() (c *mpi.Comm, err error) {
	if t.native == nil {
		if t.native, err = t.comm.Dup(); err == nil {
			err = t.native.AbortOnError()
			fault.ReportErrors(t.native)
		}
	}
	return t.native, err
}

// BodyComm returns the communicator for LOCAL procedures in Go. Collective the
// first time.
func (t *Team) BodyComm() (c *mpi.Comm, err error) {
	if t.body == nil {
		t.body, err = t.comm.Dup()
	}
	return t.body, err
}

// Mover returns the team's mover, whose operations hold their own vote.
func (t *Team) Mover() *redistribute.Mover { return t.mover }

// Exchange returns the transport for irregular communication, on the terms of [Team.Comm].
// Collective the first time.
func (t *Team) Exchange() *exchange.Transport {
	if t.transport == nil {
		t.transport = exchange.New(t.comm, t.neighbours)
	}
	return t.transport
}

// Voter returns the team's voter.
func (t *Team) Voter() *agree.Voter { return t.voter }

// NextArray numbers a new array, alike on all ranks.
func (t *Team) NextArray() int {
	t.arrays++
	return t.arrays
}

// Calls returns the settings for procedure calls. Change them inside an operation.
func (t *Team) Calls() *Calls { return &t.calls }

// ErrRunningTasks refuses an operation on a team that waits for its tasks.
var ErrRunningTasks = errors.New("the team is running tasks, which have teams of their own; reach its arrays with Array.Resident or runtime.Transfer")

// Enter begins a GLOBAL operation, and Leave ends it. A refusal involves no
// other rank, since they may be anywhere.
func (t *Team) Enter() error {
	if t == nil || t.comm == nil {
		return errors.New("there is no team; get one from runtime.Main or runtime.Join")
	}
	if err := mpibuild.CheckThread(); err != nil {
		return err
	}
	if b, inside := insideBody(t); inside {
		return fmt.Errorf("a GLOBAL operation cannot run inside %s procedure %q; do it before or after the call", b.model, b.name)
	}
	if t.retired.Load() {
		return ErrRetired
	}
	if t.closed.Load() {
		return errors.New("the team has been closed")
	}
	if !t.busy.CompareAndSwap(false, true) {
		if t.tasking.running.Load() != nil {
			return ErrRunningTasks
		}
		return fmt.Errorf("the team is %w, or by the operation that called this code; a team runs one operation at a time", mpi.ErrConcurrent)
	}
	t.pulse.Start()
	return nil
}

// Leave ends what Enter began.
func (t *Team) Leave() {
	t.pulse.End()
	t.busy.Store(false)
}

// Do runs a collective operation. Once all ranks have agreed on step and err, it
// runs work, which may be nil and must itself fail on all ranks or none. Errors
// begin with op.
func (t *Team) Do(op string, step agree.Hash, err error, details func() string, work func() error) error {
	return t.DoAfter(nil, op, step, err, details, work)
}

// DoAfter is [Team.Do] with something that the rank does just before the vote, unless that is nil or err is not.
func (t *Team) DoAfter(first func(), op string, step agree.Hash, err error, details func() string, work func() error) error {
	if err := t.Enter(); err != nil {
		return fmt.Errorf("%s: %w", op, err)
	}
	defer t.Leave()
	defer profile.Call(op, profile.Library).End()
	if first != nil && err == nil {
		first()
	}
	err = t.voter.Vote(step.Text(op), err, func() string {
		if details == nil {
			return op
		}
		return op + " " + details()
	})
	if err == nil && work != nil {
		err = work()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", op, err)
	}
	return nil
}
