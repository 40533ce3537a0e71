package interpret

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/mpi"
)

// A Datum is a module variable, a member of a COMMON block or a component, which a team gets and sets together.
// The owner that its operations take is the object whose component it is, and nil for a variable.
type Datum struct {
	*abi.Data
	origin           *Origin // of the objects that lie in a variable
	getting, setting string  // the names of its operations
	assigned         *Object // the last, which the variable may point into
}

// origins has one Origin for each variable, however its parts are named.
var origins sync.Map

// NewDatum returns a datum of an interface file. Nothing is built or loaded until its first use.
func NewDatum(library *abi.Library, decl *hpf.Datum) *Datum {
	type variable struct {
		library     *abi.Library
		scope, name string
	}
	origin, _ := origins.LoadOrStore(variable{library, decl.Scope, decl.Path[0].Name}, new(Origin))
	return &Datum{Data: library.Data(decl), origin: origin.(*Origin), getting: "getting " + decl.String(), setting: "setting " + decl.String()}
}

// An access is one operation on a datum.
type access struct {
	collective.Operation
	*Datum
	owner *Object
	base  abi.Base
	// serial says that only rank 0's value counts, since SERIAL routines set it.
	serial bool
}

// begin does what can fail on one rank alone.
func (d *Datum) begin(name string, t *team.Team, owner *Object) *access {
	a := &access{Operation: collective.Operation{Name: name, Team: t}, Datum: d, owner: owner}
	if d.Owner != nil {
		a.base = func() (abi.Instance, error) { return owner.Locate(t) }
		if _, err := a.base(); err != nil {
			a.Refuse(err)
			return a
		}
		a.On("object", owner.Number(), nil)
	}
	a.Refuse(d.Load())
	return a
}

// beginSetting is begin for an operation that writes.
func (d *Datum) beginSetting(t *team.Team, owner *Object) *access {
	a := d.begin(d.setting, t, owner)
	if d.Protected() {
		a.Refuse(d.errProtected())
	} else if owner != nil {
		a.Refuse(owner.Origin.ReadOnly)
	}
	return a
}

func (d *Datum) errProtected() error {
	return fmt.Errorf("%s of %s is PROTECTED; call a routine of that module to change it", d.Path[0].Name, d.Home())
}

// run votes, finds out whose values count, and does the work. Collective.
func (a *access) run(work func()) error {
	return a.Run(func() {
		if a.Comm().Size() > 1 {
			a.chooseRanks()
		}
		work()
	})
}

// serialWriter returns a SERIAL routine that has set the datum, as far as this rank knows.
func (a *access) serialWriter() string {
	if a.owner != nil {
		return a.owner.Origin.SerialWriter
	}
	return cmp.Or(a.SerialSetter(), a.origin.SerialWriter)
}

// chooseRanks sets serial. A datum whose directives speak of all ranks cannot be read after a SERIAL routine has set it.
func (a *access) chooseRanks() {
	const onRank0, elsewhere = 0, 1 // as rank 0 of another team
	writer, isRank0 := a.serialWriter(), a.Comm().Rank() == 0
	written := []bool{isRank0 && writer != "", !isRank0 && a.SerialSetter() != ""}
	collective.Check(mpi.Allreduce(a.Comm(), written, mpi.Or))
	if !a.Private && a.Reduce == "" && !a.Distributed() {
		a.serial = !written[elsewhere] && (written[onRank0] || a.OnlySerial())
	} else if (written[onRank0] || written[elsewhere]) && a.Name == a.getting {
		var err error
		if writer != "" {
			err = fmt.Errorf("the SERIAL routine %s has set it on one rank alone, but %s says that each rank has its own; "+
				"make %[1]s LOCAL, or take %[3]s off its directive", writer, a.Pos.File, a.Subject())
		}
		a.Share(err)
	}
}

// counts reports whether this rank's value matters.
func (a *access) counts() bool { return !a.serial || a.Comm().Rank() == 0 }

// locate finds the datum on this rank. If it is not there, absent says why. Collective.
func (a *access) locate() (p abi.Place, absent error) {
	p, err := a.Locate(a.base)
	if isAbsent(err) {
		absent, err = err, nil
	}
	a.Share(err)
	return p, absent
}

func isAbsent(err error) bool {
	var absent *abi.AbsentError
	return errors.As(err, &absent)
}

// requireSomewhere stops unless a rank that counts has the datum. Collective.
func (a *access) requireSomewhere(absent error) {
	exists := []bool{absent == nil && a.counts()}
	if collective.Check(mpi.Allreduce(a.Comm(), exists, mpi.Or)); !exists[0] {
		why := collective.Must(team.Broadcast(a.Team, fmt.Sprint(absent), 0))
		collective.Check(notAllocated(why + "; first call the routine that allocates it, or set it"))
	}
}

// requireEverywhere stops unless every rank that counts has the datum. Collective.
func (a *access) requireEverywhere(absent error) {
	if a.requireSomewhere(absent); absent != nil && a.counts() {
		a.Share(fmt.Errorf("%w, though it is on other ranks; have the native code allocate it on all", absent))
	} else {
		a.Share(nil)
	}
}

type notAllocated string

func (e notAllocated) Error() string { return string(e) }
func (e notAllocated) Unwrap() error { return dist.ErrNotAllocated }

// finishSetting agrees on the outcome of a write, and records it. A rank whose value does
// not count may lack what the datum is part of. Collective.
func (a *access) finishSetting(err error) {
	if isAbsent(err) && !a.counts() {
		err = nil
	} else if isAbsent(err) {
		err = fmt.Errorf("%w; first call the routine that allocates it", err)
	}
	if a.Share(err); !a.serial || len(a.Path) == 1 {
		a.NoteSet()
	}
	if a.owner == nil && len(a.Path) == 1 {
		a.origin.SerialWriter = ""
	} else if a.owner != nil && a.serial && a.Comm().Rank() == 0 { // the others may have no instance to set
		a.owner.Origin.noteSerialWriter(a.Team, a.serialWriter())
	}
}

// allocate gives the datum new memory. A pointer's is freed with the object that still points to it.
func (a *access) allocate(lower, extents []int, length int) (abi.Place, error) {
	p, target, err := a.Allocate(a.base, lower, extents, length)
	if root := a.owner.root(); target != nil && root != nil && root.owned {
		root.OnFree(func() func() { return target.FreeWithHolder() })
	}
	return p, err
}

// root returns the object that o has been borrowed from in the end, or o itself.
func (o *Object) root() *Object {
	for o != nil && o.find != nil && len(o.within) > 0 {
		o = o.within[0]
	}
	return o
}

// Scalar is part of [hpf.Env], for the variables in directives.
func (a *access) Scalar(operand *hpf.Arg) (v hpf.Value, err error) {
	d, base := a.Library().Data(a.Operand(operand)), a.base
	if d.Owner == nil {
		base = nil
	} else if a.owner == nil || !a.owner.Type().Is(d.Owner) {
		return v, fmt.Errorf("%s is a component of another type than its own; use a variable in its directives", d.Subject())
	}
	if err := d.Load(); err != nil {
		return v, err
	}
	p, err := d.Locate(base)
	if err != nil {
		return v, err
	}
	return hpf.Value{Type: hpf.Int64, Int: p.Integer()}, nil
}

// Inquire is part of [hpf.Env]. The parser allows only RANK and NRANKS.
func (a *access) Inquire(q *hpf.Inquiry) (int, error) {
	if q.Name == "RANK" {
		return a.Comm().Rank(), nil
	}
	return a.Comm().Size(), nil
}
