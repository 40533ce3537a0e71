// Package interpret makes a parallel call of a native routine, as its interface describes it.
// Code from trine bind, trine call, and extrinsic.NativeLocal and NativeSerial all come here.
package interpret

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/hpf/locallib"
	"github.com/trine-hpc/trine/mpi"
)

// A Routine is an interface body with its native code.
type Routine struct {
	decl      *hpf.Routine
	native    *abi.Routine
	params    []Param    // by Index: the arguments, then any result
	visible   []*hpf.Arg // those that the caller passes
	arrayArgs []*hpf.Arg // those that are distributed
	perRank   []*hpf.Arg // those that each rank supplies or holds for itself
	inBlocks  []*hpf.Arg
	statuses  []*hpf.Arg
	idle      atomic.Pointer[Activation] // the last call's state, so that the next allocates nothing
}

// NewLibrary returns the code behind an interface file. It may call the local library.
func NewLibrary(file *hpf.File, b abi.Build) *abi.Library {
	b.LocalLibrary = locallib.Sources()
	return abi.New(file, b)
}

// New returns a routine of an interface file. Nothing is built or loaded until its first call.
func New(library *abi.Library, decl *hpf.Routine) *Routine {
	var params []Param
	for _, d := range decl.AsCalled().All() {
		params = append(params, paramOf(d))
	}
	return WithParams(library.Routine(decl), params)
}

// WithParams is [New] for any routine, with a Param for each argument and then for its result.
func WithParams(native *abi.Routine, params []Param) *Routine {
	r := &Routine{decl: native.Interface().AsCalled(), native: native, params: params}
	for _, p := range params {
		if p.Visible() {
			r.visible = append(r.visible, p.Arg)
		}
		if p.Status != nil {
			r.statuses = append(r.statuses, p.Arg)
		}
		if p.IsDistributed() && p.Each == nil {
			r.arrayArgs = append(r.arrayArgs, p.Arg)
		}
		if abi.InBlock(p.Arg) {
			r.inBlocks = append(r.inBlocks, p.Arg)
		} else if !p.Visible() || p.Role == hpf.Private && p.Dims != nil {
			r.perRank = append(r.perRank, p.Arg)
		}
	}
	return r
}

// An Activation is the state of a routine while it runs on one rank. Its slices
// go by the arguments' Index.
type Activation struct {
	call.Call
	*Routine
	count       int // of the arguments that were passed
	args        []Arg
	values      []abi.Value
	arrays      []arraySlot
	scalars     []scalarSlot
	blocks      []blockSlot
	objectSlots []*objects
	rankStates  []rankState
	each        *loop
	gridmap     *abi.External // once a descriptor has needed it
	// inputs is a hash of what mappings can depend on, so that they are worked out again only
	// when it changes. The other two are its values when that, and checkAlignment, last succeeded.
	inputs, mappedFor, alignedFor agree.Hash
	trial                         trial
}

// Activate returns the state for one call at a time.
func (r *Routine) Activate() *Activation {
	n := len(r.params)
	a := &Activation{
		Call: call.Call{Name: r.decl.Name, Model: call.Local, Native: true, Fortran: r.decl.Language != hpf.C}, Routine: r, count: len(r.visible),
		args: make([]Arg, n), values: make([]abi.Value, n), arrays: make([]arraySlot, n), scalars: make([]scalarSlot, n), rankStates: make([]rankState, n),
	}
	if r.decl.Serial {
		a.Model = call.Serial
	}
	for i := range r.params {
		a.scalars[i], a.arrays[i] = r.params[i].newSlot()
		a.blocks = append(a.blocks, newBlockSlot(&r.params[i]))
		if s, ok := a.blocks[i].(*objects); ok {
			a.objectSlots = append(a.objectSlots, s)
		}
	}
	a.each = newLoop(a)
	return a
}

// Call runs the routine. It takes the arguments that the caller sees, in their order, and
// then a variable for a function's result. The cause of its error may be a [*StatusError]. Collective.
func (r *Routine) Call(t *team.Team, args ...Arg) *call.Error {
	a := r.idle.Swap(nil)
	if a == nil {
		a = r.Activate()
	}
	a.count = len(args)
	for i := range min(len(args), len(r.visible)) {
		*a.Arg(i) = args[i]
	}
	failure := a.Invoke(t)
	r.idle.Store(a)
	return failure
}

// Arg returns the place for argument i of the next call, counted as by [Routine.Call].
func (a *Activation) Arg(i int) *Arg { return &a.args[a.visible[i].Index] }

// Invoke is [Routine.Call] for arguments that are in their places. Collective.
func (a *Activation) Invoke(t *team.Team) (failure *call.Error) {
	if err := a.Run(t, a); err != nil {
		failure = a.Failure(a.fetchStatus(t, err))
	}
	if a.each != nil {
		a.each.finish(failure == nil)
	}
	for _, d := range a.inBlocks {
		if failure == nil && d.Visible() && !a.args[d.Index].absent() {
			a.blocks[d.Index].deliver(&a.args[d.Index])
		}
		a.blocks[d.Index].forget()
	}
	for _, d := range a.visible {
		arg := &a.args[d.Index]
		if failure == nil && arg.form == variableForm && d.Intent != hpf.In {
			a.scalars[d.Index].deliver(arg)
		}
		*arg, a.values[d.Index] = Arg{}, abi.Value{}
	}
	for _, d := range a.perRank {
		if !dependsOnLayoutsOnly(d) {
			a.rankStates[d.Index].release()
			a.values[d.Index] = abi.Value{}
		}
	}
	return failure
}

func (a *Activation) Bind(*call.Call) error {
	if a.count != len(a.visible) {
		return fmt.Errorf("it has %d arguments, but %v declares %d for the caller; run trine bind again", a.count, a.decl.Pos, len(a.visible))
	}
	a.inputs = agree.Hash(a.Team().Comm().Size()).Int(a.Team().Comm().Rank())
	if d, err := a.bindArguments(); err != nil {
		a.mappedFor = 0
		if d == nil {
			return err
		}
		return call.Blame(d.Name, err)
	}
	a.mappedFor = a.inputs
	if !a.Executes() {
		return nil
	}
	if err := a.native.Load(); err != nil {
		return err
	}
	a.Statics = a.native.Statics()
	if !a.decl.Serial && a.Team().Comm().Size() > 1 {
		if err := a.Statics.CheckObjects(); err != nil {
			return err
		}
	}
	if a.each != nil {
		return cmp.Or(a.checkWorld(), a.each.accept())
	}
	if err := a.checkAlignment(); err != nil {
		return err
	}
	if err := a.native.Accepts(a.values); err != nil {
		return a.adviseOnShape(err)
	}
	return a.checkWorld()
}

// bindArguments returns the first argument that it cannot bind. Mappings may depend on
// scalars, and what is supplied on mappings.
func (a *Activation) bindArguments() (*hpf.Arg, error) {
	for _, d := range a.visible {
		if err := a.bindGiven(d); err != nil {
			return d, err
		}
	}
	if a.each != nil {
		if err := a.each.bindPieces(); err != nil {
			return nil, err // which names any argument
		}
	}
	for _, d := range a.arrayArgs {
		if err := a.bindDistributed(d); err != nil {
			return d, err
		}
	}
	for _, d := range a.perRank {
		if a.hasSameInputs() && dependsOnLayoutsOnly(d) {
			continue // it has kept its value
		}
		if err := a.supply(d); err != nil {
			return d, err
		}
	}
	for _, d := range a.inBlocks {
		slot, arg, value := a.blocks[d.Index], &a.args[d.Index], &a.values[d.Index]
		if !d.Visible() {
			_ = slot.bind(a, arg, value) // there is nothing to refuse
		}
		if err := slot.shape(a, arg, value); err != nil {
			return d, err
		}
	}
	return nil, nil
}

// hasSameInputs reports whether the layouts and the integer scalars are those of the last call.
func (a *Activation) hasSameInputs() bool { return a.inputs != 0 && a.inputs == a.mappedFor }

// bindGiven accepts what the caller passed.
func (a *Activation) bindGiven(d *hpf.Arg) error {
	arg, value := &a.args[d.Index], &a.values[d.Index]
	if slot := a.blocks[d.Index]; slot != nil {
		return slot.bind(a, arg, value)
	}
	if !a.decl.Positional { // whose types the compiler has checked
		if err := arg.fits(d); err != nil {
			return err
		}
	}
	if value.Absent = arg.absent(); d.Type == hpf.Procedure {
		*value = procedure(d, arg)
	}
	if arg.absent() {
		a.noteAbsent(d)
		return nil
	}
	switch arg.form {
	case arrayForm:
		if arg.out != nil { // the results of EACH
			return nil
		}
		given, err := a.arrays[d.Index].given(a.Team(), arg)
		a.inputs = a.inputs.Layout(given)
		return err
	case funcForm:
		return nil
	case sliceForm:
		return a.checkOverlap(d)
	}
	if d.Type == hpf.Int32 || d.Type == hpf.Int64 {
		a.inputs = a.inputs.Int(int(arg.bits[0]))
	}
	if arg.form == variableForm {
		if err := a.checkOverlap(d); err != nil {
			return err
		}
	}
	if d.Role == hpf.Private {
		return a.scalars[d.Index].own(arg, value)
	}
	return a.scalars[d.Index].bind(&a.Call, arg, value)
}

func (a *Activation) noteAbsent(d *hpf.Arg) {
	a.Step, a.inputs = a.Step.Int(d.Index), a.inputs.Text("absent").Int(d.Index)
}

// checkOverlap refuses a variable or a private array that an earlier argument is too.
func (a *Activation) checkOverlap(d *hpf.Arg) error {
	arg := &a.args[d.Index]
	for i := range d.Index {
		e, other := a.params[i].Arg, &a.args[i]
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
func (a *Activation) checkWorld() error {
	ranks := a.Team().Comm().Size()
	if a.decl.Serial || a.each != nil {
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
	supply := "SUPPLY that with COMM()"
	if a.decl.Positional {
		supply = "pass extrinsic.Comm() for that"
	}
	return fmt.Errorf("it would run on %s, but %s; call it as a LOCAL procedure on the whole job, "+
		"or make it use a communicator argument and %s", where, why, supply)
}

func (a *Activation) Prepare(*call.Call) error {
	if a.each != nil {
		return a.each.checkBounds()
	}
	for _, d := range a.perRank {
		if !a.values[d.Index].Absent && a.Executes() {
			if err := a.supplyCollectively(d); err != nil {
				return call.Blame(d.Name, err)
			}
		}
	}
	return nil
}

func (a *Activation) Execute(*call.Call) error {
	var guard abi.Guard
	if a.Team().Checking() {
		guard = (*guarded)(a)
	}
	if a.each != nil {
		return a.each.run(guard)
	}
	if err := a.native.Call(a.values, guard); err != nil {
		return err
	}
	for _, d := range a.visible {
		if a.params[d.Index].IsInt {
			a.scalars[d.Index].returned()
		}
	}
	var err error
	for _, d := range a.inBlocks {
		if s, ok := a.blocks[d.Index].(*particles); ok {
			err = cmp.Or(err, call.Blame(d.Name, s.returned(a)))
		}
	}
	if d, value := a.status(); d != nil {
		return fmt.Errorf("%w: %s is %d", errStatus, d.Name, value)
	}
	return err
}
