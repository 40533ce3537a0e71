package elastic

import (
	"reflect"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/storage"
)

// A kind is a type of distributed thing that a state can point to.
type kind interface {
	pointer() reflect.Type
	elementSize() int
	open(pointer reflect.Value) dist.Movable
	// create makes one that is zero. It does not communicate.
	create(*team.Team, *layout.Layout) (pointer reflect.Value, err error)
	// migrate is [dist.Migrate].
	migrate(over *team.Team, dst dist.Movable, to *layout.Layout, src dist.Movable, from *layout.Layout, fill bool) error
}

// kinds holds them by the name of the pointer's type.
var kinds = func() map[string]kind {
	named := map[string]kind{}
	for _, k := range []kind{
		arrayOf[float32]{}, arrayOf[float64]{}, arrayOf[complex64]{}, arrayOf[complex128]{},
		arrayOf[int32]{}, arrayOf[int64]{}, arrayOf[uint8]{}, arrayOf[bool]{}, template{},
	} {
		named[k.pointer().String()] = k
	}
	return named
}()

type arrayOf[T runtime.Element] struct{}

func (arrayOf[T]) pointer() reflect.Type { return reflect.TypeFor[*runtime.Array[T]]() }
func (arrayOf[T]) elementSize() int      { return raw.Size[T]() }

func (arrayOf[T]) open(pointer reflect.Value) dist.Movable {
	return (*dist.Array[T])(pointer.Interface().(*runtime.Array[T]))
}

func (arrayOf[T]) create(t *team.Team, l *layout.Layout) (reflect.Value, error) {
	view, err := storage.New[T](l.Part(t.Comm().Rank()))
	return reflect.ValueOf((*runtime.Array[T])(dist.New(t, l, view))), err
}

func (arrayOf[T]) migrate(over *team.Team, dst dist.Movable, to *layout.Layout, src dist.Movable, from *layout.Layout, fill bool) error {
	target, _ := dst.(*dist.Array[T])
	source, _ := src.(*dist.Array[T])
	return dist.Migrate(over, target, to, source, from, fill)
}

type template struct{}

func (template) pointer() reflect.Type { return reflect.TypeFor[*runtime.Template]() }
func (template) elementSize() int      { return 0 }

func (template) open(pointer reflect.Value) dist.Movable {
	return fieldOf(pointer.Elem(), 0).Interface().(dist.Template)
}

func (template) create(t *team.Team, l *layout.Layout) (reflect.Value, error) {
	pointer := reflect.ValueOf(new(runtime.Template))
	fieldOf(pointer.Elem(), 0).Set(reflect.ValueOf(dist.NewTemplate(t, l)))
	return pointer, nil
}

func (template) migrate(*team.Team, dist.Movable, *layout.Layout, dist.Movable, *layout.Layout, bool) error {
	return nil
}
