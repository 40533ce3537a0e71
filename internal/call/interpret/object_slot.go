package interpret

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/mpi"
)

// objects holds an object, or a list of them.
type objects struct {
	call.Hook
	decl   *hpf.Arg
	block  abi.Block
	given  []*Object
	before abi.Instance // of a scalar
	result *Object
}

func newObjects(p *Param) *objects { return &objects{Hook: call.Hook{Name: p.Name}, decl: p.Arg} }

func (s *objects) bind(a *Activation, arg *Arg, to *abi.Value) error {
	d := s.decl
	if !arg.absent() && arg.form != objectForm {
		return errStale(d)
	}
	handles := unsafe.Slice((**Handle)(arg.ref), arg.length)
	if d.Dims == nil {
		if handles = nil; arg.ref != nil {
			handles = []*Handle{(*Handle)(arg.ref)}
		}
	}
	s.block.Resize(max(len(handles), 1), abi.InstanceSize)
	clear(s.block.Bytes)
	to.Block, s.block.Exists = &s.block, true
	to.Absent = arg.ref == nil && d.Optional && (!d.IsMade() || d.Intent != hpf.Out)
	if arg.ref == nil && !to.Absent && d.Dims == nil && !d.IsDynamic() && !d.IsMade() && !d.Derived.IsAddress() {
		return errNoObject
	}
	a.Step, a.inputs = a.Step.Int(len(handles)), a.inputs.Int(len(handles))
	for i, h := range handles {
		if h == nil {
			return errNoObject
		} else if err := s.add(a, h.Object, s.block.Instance(i)); err != nil {
			return err
		}
	}
	s.before = *s.block.Instance(0)
	s.Finish = func(c *call.Call, failed bool) error { return s.finish(a, failed) }
	s.Bind(&a.Call)
	return nil
}

func (s *objects) add(a *Activation, o *Object, instance *abi.Instance) (err error) {
	if *instance, err = o.Locate(a.Team()); err != nil {
		return err
	}
	s.given, a.Step = append(s.given, o), a.Step.Int(o.number)
	return o.checkUse(a, s.decl)
}

func (s *objects) shape(a *Activation, arg *Arg, to *abi.Value) error {
	d := s.decl
	if d.Intent != hpf.In && !d.Derived.IsAddress() && !to.Absent {
		if err := a.checkKept(); err != nil {
			return err
		}
	}
	if d.Dims == nil || to.Absent {
		return nil
	}
	// A list is copied, so a second use of an object would lose what the routine writes.
	seen := map[*Object]bool{}
	for _, other := range a.objectSlots {
		for _, o := range other.given {
			if seen[o] && slices.Contains(s.given, o) && (d.Intent != hpf.In || other.decl.Intent != hpf.In) {
				return errors.New("one of its objects is passed twice, and the routine writes it; pass each object once")
			}
			seen[o] = true
		}
	}
	return a.shapeList(d, arg, to)
}

// finish notes what the routine has done to the objects, whether or not it failed. Collective.
func (s *objects) finish(a *Activation, failed bool) (err error) {
	d := s.decl
	written := []bool{a.decl.Serial && a.Executes() && a.native.Writes(d)}
	if a.decl.Serial && s.given != nil { // only rank 0 has seen the source
		if err := mpi.Bcast(a.Team().Comm(), written, 0); err != nil {
			return err
		}
	}
	for _, o := range s.given {
		if written[0] {
			o.noteSerialWriter(a.decl.Name)
		} else if d.Intent == hpf.Out && o.find == nil && o.within == nil && !failed {
			o.Origin.SerialWriter = ""
		}
	}
	switch {
	case d.Frees && s.given != nil:
		err = a.Team().Share(s.freed(a, s.given[0]))
	case d.IsMade():
		err = s.take(a)
	}
	if s == a.objectSlots[len(a.objectSlots)-1] {
		a.linkObjects()
	}
	return err
}

// freed ends an object that the routine has destroyed.
func (s *objects) freed(a *Activation, o *Object) error {
	if !a.Executes() {
		return o.destroy()
	}
	if o.owned && !abi.ReleasesMemory(a.decl, s.decl) {
		return o.end(o.library.Deallocate)
	} else if now := *s.block.Instance(0); now.Box != o.instance.Box {
		return errors.Join(o.library.Forget(o.typ, now), o.Disown())
	}
	return o.Disown()
}

// take makes an object of what the routine has left, or updates the one that went in. Collective.
func (s *objects) take(a *Activation) (err error) {
	d, t, library, now := s.decl, a.Team(), a.native.Library(), *s.block.Instance(0)
	const exists, moved = 0, 1
	anywhere := []bool{a.Executes() && now.Address != 0, now.Address != s.before.Address}
	if err := mpi.Allreduce(t.Comm(), anywhere, mpi.Or); err != nil {
		return err
	}
	owned := d.Creates || !d.Pointer && !d.Derived.IsAddress()
	switch {
	case s.given != nil && s.given[0].find != nil && !anywhere[moved]:
		if s.result = s.given[0]; now.Box != s.before.Box {
			err = library.Forget(d.Derived, now)
		}
		return t.Share(err)
	case s.given != nil && s.given[0].find == nil:
		o := s.given[0]
		if now.Box != o.instance.Box {
			err = library.Forget(o.typ, o.instance)
		}
		if o.instance = now; now.Address != s.before.Address {
			o.owned = owned
		}
		if o.polymorphic = d.Class; anywhere[moved] && !owned {
			s.lieInGiven(a, o)
		}
		if s.result = o; !anywhere[exists] {
			s.result, err = nil, errors.Join(err, o.destroy()) // a rank that did not run the routine still has its instance
		}
		return t.Share(err)
	case !anywhere[exists]:
		return nil
	case !a.Executes():
		now = abi.Instance{}
	}
	if s.result, err = register(t, library, d.Derived, now, owned && !d.Derived.IsAddress()); err != nil {
		return err
	}
	if s.result.polymorphic = d.Class; a.decl.Serial {
		s.result.Origin.SerialWriter = a.decl.Name
	}
	if !owned {
		s.lieInGiven(a, s.result)
	}
	return nil
}

// lieInGiven takes what a pointer has come to lead to as part of the objects that the routine was given, or of its static data.
func (s *objects) lieInGiven(a *Activation, o *Object) {
	for _, other := range a.objectSlots {
		for i := 0; i < len(other.given) && !s.decl.Derived.IsAddress() && !other.decl.Frees; i++ {
			o.lieIn(other.given[i])
		}
	}
	if a.Executes() {
		o.heldBy(a.Statics)
	}
}

// linkObjects keeps alive the objects to which the routine may have stored pointers.
func (a *Activation) linkObjects() {
	var holders []*Object
	for _, s := range a.objectSlots {
		if s.result != nil {
			holders = append(holders, s.result)
		} else if s.decl.Intent != hpf.In || s.decl.Pointer {
			holders = append(holders, s.given...)
		}
	}
	for _, holder := range holders {
		a.keepArrays(holder)
	}
	for _, s := range a.objectSlots {
		if !a.Executes() || s.given == nil || s.decl.Frees {
			continue
		}
		inObjects, inStatics := a.native.Keeps(s.decl)
		for _, o := range s.given {
			others := slices.DeleteFunc(slices.Clone(holders), func(holder *Object) bool { return holder == o })
			if inStatics && len(others) == 0 {
				tableOf(a.Team()).pin(o)
			}
			if inStatics {
				o.heldBy(a.Statics)
			}
			for i := 0; inObjects && i < len(others); i++ {
				others[i].Keep(o)
			}
		}
	}
}

func (s *objects) deliver(arg *Arg) {
	switch to := (**Handle)(arg.out); {
	case to == nil:
	case s.result == nil:
		*to = nil
	case s.given != nil && s.result == s.given[0]:
		*to = (*Handle)(arg.ref)
	default:
		*to = &Handle{s.result}
	}
}

func (s *objects) forget() { s.given, s.result = nil, nil }

// String shows an object in a message.
func (o *Object) String() string { return fmt.Sprintf("object %d, a %v", o.number, o.typ) }
