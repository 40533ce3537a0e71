package interpret

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf"
)

// Objects returns a datum that is an object, or the elements of an array of them in storage order. They are
// borrowed: each is looked for again whenever it is used. Collective.
func (d *Datum) Objects(t *team.Team, owner *Object) (objects []*Object, _ error) {
	a := d.begin(d.getting, t, owner)
	err := a.run(func() {
		p, absent := a.locate()
		a.requireEverywhere(absent)
		if a.serial {
			bounds := collective.Must(team.Broadcast(t, [2]perAxis{p.Lower, p.Extents}, 0))
			p = abi.Place{Lower: bounds[0], Extents: bounds[1], Axes: len(d.Dims), RowMajor: d.RowMajor}
		}
		a.requireAlike(agree.Of(human.Shape(p.Extents[:p.Axes])), func() string { return "the shape " + human.Shape(p.Extents[:p.Axes]) },
			"an object has an instance on every rank, so have the native code allocate as many on each")
		if owner == nil && d.Protected() && !d.Path[0].Pointer {
			d.origin.ReadOnly = d.errProtected()
		}
		for i := range p.Size() {
			subscripts := d.Path[len(d.Path)-1].Subscripts
			if d.Dims != nil {
				subscripts = p.Subscripts(i)
			}
			objects = append(objects, a.borrow(subscripts))
			objects[i].heldBy(d.Statics())
		}
	})
	return objects, err
}

func (a *access) borrow(subscripts []int) *Object {
	d, owner, base, origin := a.Datum, a.owner, a.base, a.origin
	if owner != nil {
		origin = owner.Origin
	}
	isRank0, serial, box := a.Comm().Rank() == 0, a.serial, new(abi.Box)
	return Borrow(a.Team, d.Library(), d.Derived, owner, origin, func() (abi.Instance, error) {
		if owner == nil {
			origin.SerialWriter = cmp.Or(origin.SerialWriter, d.SerialSetter())
		}
		instance, err := d.Object(base, subscripts, box)
		if isAbsent(err) && !isRank0 && (serial || origin.SerialWriter != "") {
			return abi.Instance{}, nil
		} else if isAbsent(err) {
			return abi.Instance{}, fmt.Errorf("the object was %v, but now %v; get it again once it is there", d.Datum, err) //nolint:errorlint // it is not to be passed over
		}
		return instance, err
	})
}

// SetObject copies an object to a datum, as Fortran's assignment does, or makes a pointer point to it. Nil nullifies a pointer. Collective.
func (d *Datum) SetObject(t *team.Team, owner, from *Object) error {
	a := d.beginSetting(t, owner)
	var source abi.Instance
	if from != nil || !d.Pointer {
		var err error
		if source, err = from.Locate(t); err == nil {
			a.With("object %d", from.Number())
			err = a.checkSource(from)
		}
		a.Refuse(err)
	}
	return a.run(func() {
		var err error
		if from == nil || source.Address != 0 {
			err = d.Assign(a.base, source)
		}
		if err == nil && d.Pointer && source.Address != 0 {
			err = a.follow(from, source)
		}
		a.finishSetting(err)
		if from == nil {
			return
		}
		if writer := from.Origin.SerialWriter; writer != "" && owner != nil {
			owner.noteSerialWriter(writer)
		} else if writer != "" {
			d.origin.SerialWriter = writer
		}
		shares := d.Pointer || mayPoint(from.Type(), map[*hpf.Derived]bool{})
		// Were it freed as dropped, it might take with it what the datum points to.
		if owner == nil {
			d.assigned = from
		} else if shares {
			owner.Keep(from)
		}
		if d.Pointer && owner == nil {
			from.heldBy(d.Statics())
		} else if shares && owner == nil { // the copy points to what the original does
			from.targetsHeldBy(d.Statics())
		}
	})
}

func (a *access) checkSource(from *Object) error {
	switch writer := from.Origin.SerialWriter; {
	case !from.Type().Is(a.Derived):
		return fmt.Errorf("it is %s, but the object is a %v; pass one of that type", a.Spelling(), from.Type())
	case writer != "" && a.owner == nil && a.Team.Comm().Size() > 1 && !a.OnlySerial():
		return fmt.Errorf("the SERIAL routine %s has set only rank 0's instance of the object; make %[1]s LOCAL, with no mapping lines, so that every rank does the same", writer)
	}
	return nil
}

// follow keeps a pointer and the object that it points to from outliving each other unawares: freeing
// the object nullifies the pointer, and deallocating through the pointer frees the object.
func (a *access) follow(to *Object, instance abi.Instance) error {
	link, err := a.Link(a.base, instance)
	if err != nil {
		return err
	}
	if to.find == nil {
		to.gone = func() bool { return link.TargetFreed() }
	}
	to.root().OnFree(func() func() {
		link.Break()
		return nil
	})
	return nil
}

func (l *life) isGone() bool { return l.gone != nil && l.gone() }

// mayPoint reports whether a copy of an object of that type may share memory with it.
func mayPoint(d *hpf.Derived, seen map[*hpf.Derived]bool) bool {
	if seen[d] {
		return false
	}
	seen[d] = true
	return d.Opaque || len(d.Fields) < len(d.Components) ||
		slices.ContainsFunc(d.Fields, func(f *hpf.Field) bool { return f.Pointer || f.Class || f.Derived != nil && mayPoint(f.Derived, seen) })
}

// AllocateObjects gives a datum new objects, with their type's default initialisation. Collective.
func (d *Datum) AllocateObjects(t *team.Team, owner *Object, shape []int) error {
	a := d.beginSetting(t, owner)
	if a.With("the shape %v", shape); slices.ContainsFunc(shape, func(n int) bool { return n < 0 }) {
		a.Refuse(fmt.Errorf("the shape %v has a negative extent; pass 0 or more", shape))
	}
	return a.run(func() {
		lower, err := a.lowerBounds(nil)
		if err == nil {
			_, err = a.allocate(lower, shape, 0)
		}
		a.finishSetting(err)
	})
}
