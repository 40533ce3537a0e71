// Package interpret calls a routine as its interface file describes it. Code from
// trine bind, and trine call, both come here.
package interpret

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/mpi"
)

// A Routine is an interface body with its native code.
type Routine struct {
	decl    *hpf.Routine
	library *abi.Library
	native  *abi.Routine
	all     []*hpf.Arg // by Index: the arguments, then any result
	visible []*hpf.Arg
	idle    atomic.Pointer[activation] // the last call's state, so that the next allocates nothing
}

// New returns the routine. Nothing is built or loaded until its first call.
func New(library *abi.Library, decl *hpf.Routine) *Routine {
	r := &Routine{decl: decl, library: library, native: library.Routine(decl), all: slices.Clone(decl.Args)}
	if decl.Result != nil {
		r.all = append(r.all, decl.Result)
	}
	for _, d := range r.all {
		if d.Role == hpf.Given || d.Role == hpf.Private {
			r.visible = append(r.visible, d)
		}
	}
	return r
}

// Visible returns the arguments that Call takes: those that the caller sees, in
// their order, and then a function's result.
func (r *Routine) Visible() []*hpf.Arg { return r.visible }

// An activation is the state of a routine while it runs on one rank. Its slices
// go by the arguments' Index.
type activation struct {
	call.Call
	*Routine
	count   int // of the arguments that were passed
	args    []Arg
	values  []abi.Value
	arrays  []arraySlot
	scalars []scalarSlot
	locals  []local
	gridmap *fortranbridge.Routine // once a descriptor has needed it
	// inputs sums up what mappings can depend on, so that they are worked out again
	// only when it changes.
	inputs, mappedFor, windowsFor agree.Hash
	supposed                      supposition
}

func (r *Routine) activate() *activation {
	if a := r.idle.Swap(nil); a != nil {
		return a
	}
	n := len(r.all)
	a := &activation{
		Call: call.Call{Name: r.decl.Name, Model: call.Local, Native: true, Fortran: r.decl.Language != hpf.C}, Routine: r,
		args: make([]Arg, n), values: make([]abi.Value, n), arrays: make([]arraySlot, n), scalars: make([]scalarSlot, n), locals: make([]local, n),
	}
	if r.decl.Serial {
		a.Model = call.Serial
	}
	for i, d := range r.all {
		switch {
		case d.Type == hpf.Procedure:
		case d.Dims == nil:
			a.scalars[i] = newScalarSlot(d)
		case d.Role == hpf.Given:
			a.arrays[i] = newArraySlot(d)
		}
	}
	return a
}

// Call runs the routine, with one argument for each of Visible. Collective.
func (r *Routine) Call(t *team.Team, args ...Arg) error {
	a := r.activate()
	a.count = len(args)
	for i, d := range r.visible[:min(len(args), len(r.visible))] {
		a.args[d.Index] = args[i]
	}
	err := a.Run(t, a)
	if err != nil {
		err = a.failure(t, err)
	}
	for i, d := range r.all {
		if err == nil && a.args[i].form == variableForm && d.Intent != hpf.In {
			a.scalars[i].deliver(&a.args[i])
		}
		a.locals[i].release()
	}
	clear(a.args)
	clear(a.values)
	r.idle.Store(a)
	return err
}

func (a *activation) Bind(*call.Call) error {
	if a.count != len(a.visible) {
		return fmt.Errorf("it has %d arguments, but %v declares %d for the caller; run trine bind again", a.count, a.decl.Pos, len(a.visible))
	}
	a.inputs = agree.Hash(a.Team().Comm().Size())
	for _, step := range [...]func(*activation, *hpf.Arg) error{(*activation).take, (*activation).place, (*activation).supply} {
		for _, d := range a.all {
			if err := step(a, d); err != nil {
				a.mappedFor = 0
				return call.Blame(d.Name, err)
			}
		}
	}
	a.mappedFor = a.inputs
	if !a.Executes() {
		return nil
	}
	if err := a.native.Load(); err != nil {
		return err
	}
	a.Statics = a.native.Statics()
	return cmp.Or(a.checkWindows(), a.native.Accepts(a.values), a.checkWorld())
}

// take accepts what the caller passed.
func (a *activation) take(d *hpf.Arg) error {
	arg, value := &a.args[d.Index], &a.values[d.Index]
	if d.Role != hpf.Given && d.Role != hpf.Private {
		return nil
	}
	if err := arg.fits(d); err != nil {
		return err
	}
	if value.Absent = arg.absent(); value.Absent {
		a.Step, a.inputs = a.Step.Int(d.Index), a.inputs.Text("absent").Int(d.Index)
		return nil
	}
	switch arg.form {
	case arrayForm:
		given, err := a.arrays[d.Index].given(a.Team(), arg)
		a.inputs = a.inputs.Layout(given)
		return err
	case funcForm:
		value.Func = arg.fn
		return abi.CheckFunc(d.Callback, arg.fn.Type())
	case sliceForm:
		return a.apart(d)
	}
	if d.Type == hpf.Int32 || d.Type == hpf.Int64 {
		a.inputs = a.inputs.Int(int(arg.bits[0]))
	}
	if err := a.apart(d); err != nil {
		return err
	}
	return a.scalars[d.Index].bind(&a.Call, arg, value)
}

// apart refuses a variable or a private array that an earlier argument is too.
func (a *activation) apart(d *hpf.Arg) error {
	arg := &a.args[d.Index]
	for _, e := range a.all[:d.Index] {
		other := &a.args[e.Index]
		same := arg.form == variableForm && other.ref == arg.ref && d.Intent != hpf.In && e.Intent != hpf.In
		if arg.form == sliceForm && other.form == sliceForm && (d.Intent != hpf.In || e.Intent != hpf.In) {
			same = raw.Overlap(arg.memory(d), other.memory(e))
		}
		if same {
			return fmt.Errorf("it shares memory with %q, and the procedure writes it; pass a copy", e.Name)
		}
	}
	return nil
}

// checkWorld refuses a routine that would wait for ranks that are not calling it.
func (a *activation) checkWorld() error {
	ranks := a.Team().Comm().Size()
	if a.decl.Serial {
		ranks = 1
	}
	job, unlike := mpi.World().Size(), a.Team().UnlikeWorld()
	if ranks == job && unlike == "" {
		return nil
	}
	why := a.native.NeedsWorld()
	if why == "" {
		return nil
	}
	where := fmt.Sprintf("%d of the job's %d ranks", ranks, job)
	if ranks == job {
		where = "ranks that are not those of MPI_COMM_WORLD (" + unlike + ")"
	}
	return fmt.Errorf("it would run on %s, but %s; call it as a LOCAL procedure on the whole job, "+
		"or make it use a communicator argument and SUPPLY that with COMM()", where, why)
}

func (a *activation) Prepare(*call.Call) error {
	for _, d := range a.all {
		if q := inquiry(d); q != nil && !a.values[d.Index].Absent && a.Executes() {
			if err := a.connect(d, q); err != nil {
				return call.Blame(d.Name, err)
			}
		}
	}
	return nil
}

var errStatus = errors.New("a STATUS argument is not zero")

func (a *activation) Execute(*call.Call) (err error) {
	if fences := a.Fences(); fences != nil {
		err = a.native.CallFenced(a.values, fences, a.describeFences())
	} else {
		err = a.native.Call(a.values)
	}
	if err != nil {
		return err
	}
	if d, value := a.status(); d != nil {
		return fmt.Errorf("%w: %s is %d", errStatus, d.Name, value)
	}
	return nil
}

// status returns the first STATUS argument that is not zero.
func (a *activation) status() (*hpf.Arg, int) {
	for _, d := range a.all {
		if d.Role == hpf.Status && a.scalars[d.Index].value().Int != 0 {
			return d, a.scalars[d.Index].value().Int
		}
	}
	return nil, 0
}

// failure words err for the caller. All ranks have it, so they can fetch a status.
func (a *activation) failure(t *team.Team, err error) error {
	if errors.Is(err, errStatus) {
		status := new(extrinsic.StatusError)
		if one := (*agree.RankError)(nil); errors.As(err, &one) {
			status.Rank = one.Rank
		}
		facts := make([]int, 2)
		if d, value := a.status(); d != nil {
			facts[0], facts[1] = d.Index, value
		}
		if err = t.Do("fetching the status", 0, nil, nil, func() error { return mpi.Bcast(t.Comm(), facts, status.Rank) }); err == nil {
			status.Value = facts[1]
			err = call.Blame(a.all[facts[0]].Name, status)
		}
	}
	argument, cause := call.Blamed(err)
	return &extrinsic.Error{Procedure: a.decl.Name, Argument: argument, Err: cause}
}
