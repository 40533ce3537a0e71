package bound

import (
	"fmt"
	"reflect"

	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/runtime"
)

// A Datum is a module variable, a member of a COMMON block, or a component of one object.
type Datum struct {
	inner *interpret.Datum
	owner *interpret.Object
	err   error
}

// Datum returns the variable with that key, or with an owner its component. Any mistake is returned by its use.
//
// Not collective.
func (i *Interface) Datum(key string, owner AnyObject) Datum {
	inner, known := i.data.Load(key)
	if !known {
		if err := i.parse(); err != nil {
			return Datum{err: err}
		}
		decl, err := i.file.Datum(key)
		if err != nil {
			return Datum{err: fmt.Errorf("%w; run trine bind again", err)}
		}
		inner, _ = i.data.LoadOrStore(key, interpret.NewDatum(i.library, decl))
	}
	return Datum{inner: inner.(*interpret.Datum), owner: objectOf(owner)}
}

func objectOf(o AnyObject) *interpret.Object {
	if h := handleOf(o); h != nil {
		return h.Object
	}
	return nil
}

// Get returns a number, a logical, a string, a record, or a slice of those. Collective.
func Get[T any](t *runtime.Team, d Datum) (value T, _ error) {
	if d.err == nil {
		d.err = d.inner.Get((*team.Team)(t), d.owner, reflect.ValueOf(&value).Elem())
	}
	return value, d.err
}

// Set is the reverse of [Get]. Collective.
func Set[T any](t *runtime.Team, d Datum, value T) error {
	if d.err != nil {
		return d.err
	}
	return d.inner.Set((*team.Team)(t), d.owner, reflect.ValueOf(&value).Elem())
}

// GetArray returns an array over the datum's own memory. Collective.
func GetArray[T runtime.Element](t *runtime.Team, d Datum) (*runtime.Array[T], error) {
	if d.err != nil {
		return nil, d.err
	}
	a, err := interpret.GetArray[T](d.inner, (*team.Team)(t), d.owner)
	return (*runtime.Array[T])(a), err
}

// SetArray copies an array to the datum. Collective.
func SetArray[T runtime.Element](t *runtime.Team, d Datum, a *runtime.Array[T]) error {
	if d.err != nil {
		return d.err
	}
	return interpret.SetArray(d.inner, (*team.Team)(t), d.owner, (*dist.Array[T])(a))
}

// GetObjects returns the elements of an array of objects. Collective.
func GetObjects[T any, P pointer[T]](t *runtime.Team, d Datum) ([]P, error) {
	if d.err != nil {
		return nil, d.err
	}
	objects, err := d.inner.Objects((*team.Team)(t), d.owner)
	if err != nil {
		return nil, err
	}
	list := make([]P, len(objects))
	for i, o := range objects {
		list[i] = new(T)
		list[i].object().handle.Object = o
	}
	return list, nil
}

// GetObject returns the object that the datum is. Collective.
func GetObject[T any, P pointer[T]](t *runtime.Team, d Datum) (P, error) {
	list, err := GetObjects[T, P](t, d)
	if err != nil {
		return nil, err
	}
	return list[0], nil
}

// SetObject copies an object to the datum, or makes a pointer point to it. Collective.
func SetObject(t *runtime.Team, d Datum, o AnyObject) error {
	if d.err != nil {
		return d.err
	}
	return d.inner.SetObject((*team.Team)(t), d.owner, objectOf(o))
}

// Allocate gives the datum new objects. Collective.
func Allocate(t *runtime.Team, d Datum, shape ...int) error {
	if d.err != nil {
		return d.err
	}
	return d.inner.AllocateObjects((*team.Team)(t), d.owner, shape)
}
