package filecall

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/internal/core/dist"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

// A variable is what the user has said about a variable of a MODULE or COMMON block.
type variable struct {
	item
	datum *hpf.Datum
}

// AddData lets flags name the variables of a file's blocks, where the routine has no argument of that name.
func (q *Request) AddData(file *hpf.File) {
	for _, d := range file.Data {
		if !d.Hidden && d.Owner == nil && d.Type != hpf.Object && (d.Dims == nil || !d.Private) {
			q.variables = append(q.variables, &variable{item{Arg: &d.Arg}, d})
		}
	}
}

// isNamedBy reports whether a flag names the item, or a part of it.
func (it *item) isNamedBy(name string) bool {
	return len(name) >= len(it.Name) && strings.EqualFold(name[:len(it.Name)], it.Name) && designatorStart(name[len(it.Name):]) == 0
}

// path returns the subscripts and components that follow the item's own name in a flag. A variable's name may have some too.
func (it *item) path(name string) string {
	if !it.isNamedBy(name) { // it is a result, by the function's name
		return ""
	}
	return name[len(it.Name):]
}

// variable returns the item of the variable that a flag names, or nil. The longest name that fits is meant.
func (q *Request) variable(name string) (*item, error) {
	var found, rival *variable
	for _, v := range q.variables {
		if fits := v.isNamedBy(name); fits && (found == nil || len(v.Name) > len(found.Name)) {
			found, rival = v, nil
		} else if fits && len(v.Name) == len(found.Name) {
			rival = v
		}
	}
	switch {
	case found == nil:
		return nil, nil
	case rival != nil:
		return nil, fmt.Errorf("%s and %s both have that name; give one another in its block, as in other => %s", found.datum.Home(), rival.datum.Home(), found.Name)
	}
	return &found.item, nil
}

func (v *variable) isGiven() bool { return v.text != nil || v.assignments != nil }
func (v *variable) isArray() bool { return v.Dims != nil && !v.IsList() }

// variableItems returns those of all the variables.
func (q *Request) variableItems() (items []*item) {
	for _, v := range q.variables {
		items = append(items, &v.item)
	}
	return items
}

// setData sets the variables that have values: first the scalars, which the arrays' mappings may use. Collective.
func (q *Request) setData(t *runtime.Team, library *abi.Library) error {
	for _, arrays := range []bool{false, true} {
		for _, v := range q.variables {
			var err error
			switch {
			case v.isArray() != arrays:
			case !v.isGiven() && (v.shape != nil || v.mapping != nil):
				err = fmt.Errorf("%s has a shape or a mapping, but no values; give those with --arg %[1]s=0 or the like", v.Name)
			case !v.isGiven():
			case arrays:
				err = arrayActions[v.Type].set(v, t, interpret.NewDatum(library, v.datum))
			default:
				err = v.setValue(t, interpret.NewDatum(library, v.datum))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// getData saves the arrays that are asked for, and adds the scalars that were given or that the routine may have set. Collective.
func (q *Request) getData(t *runtime.Team, library *abi.Library, o *Outcome) error {
	for _, v := range q.variables {
		if v.out != "" {
			if err := arrayActions[v.Type].save(v, t, interpret.NewDatum(library, v.datum), o); err != nil {
				return err
			}
		}
	}
	shown := map[string]bool{}
	for _, s := range o.Scalars {
		shown[strings.ToLower(s.Name)] = true
	}
	for _, v := range q.variables {
		if v.isArray() || v.datum.Private {
			continue
		}
		d := interpret.NewDatum(library, v.datum)
		if err := t.Agree(d.Load()); err != nil {
			return err
		} else if !v.isGiven() && !d.MayBeSetBy(q.routine) {
			continue
		}
		value, err := v.get(t, d)
		if errors.Is(err, runtime.ErrNotAllocated) {
			continue
		} else if err != nil {
			return err
		}
		for _, s := range outputsOf(v.Name, v.Arg, v.lower(), value) {
			if shown[strings.ToLower(s.Name)] { // by an argument, or another module
				s.Name = strings.Trim(d.Scope, "/") + "::" + s.Name
			}
			shown[strings.ToLower(s.Name)], o.Scalars = true, append(o.Scalars, s)
		}
	}
	return nil
}

// lower returns the lower bound of a vector of fixed shape. Other lists count from 1, in storage order.
func (v *variable) lower() []int {
	if len(v.Dims) != 1 {
		return nil
	}
	return v.datum.Path[len(v.datum.Path)-1].Declared.Lower
}

func (v *variable) get(t *runtime.Team, d *interpret.Datum) (reflect.Value, error) {
	typ := interpret.GoType(v.Arg)
	if v.Dims != nil {
		typ = reflect.SliceOf(typ)
	}
	value := reflect.New(typ).Elem()
	return value, d.Get((*team.Team)(t), nil, value)
}

// setValue sets anything but an array of numbers. The components of a record that no flag names stay as they are.
func (v *variable) setValue(t *runtime.Team, d *interpret.Datum) (err error) {
	value := reflect.New(interpret.GoType(v.Arg)).Elem()
	switch v.Type {
	case hpf.Character:
		value = v.strings()
	case hpf.Record:
		value, err = v.get(t, d)
		for i := 0; err == nil && i < len(v.assignments); i++ {
			err = set(v.Arg, v.lower(), value, strings.ReplaceAll(v.assignments[i].path, " ", ""), v.assignments[i].text)
		}
	default:
		err = setValues(v.Arg, []reflect.Value{value}, *v.text)
	}
	if err != nil {
		return fmt.Errorf("--arg %s: %w", v.Name, err)
	}
	return d.Set((*team.Team)(t), nil, value)
}

// An arrayAction sets and saves the arrays of one type.
type arrayAction struct {
	set  func(*variable, *runtime.Team, *interpret.Datum) error
	save func(*variable, *runtime.Team, *interpret.Datum, *Outcome) error
}

func actionsOn[T runtime.Element]() arrayAction { return arrayAction{setArray[T], saveArray[T]} }

var arrayActions = map[hpf.Type]arrayAction{
	hpf.Byte: actionsOn[uint8](), hpf.Int32: actionsOn[int32](), hpf.Int64: actionsOn[int64](), hpf.Real32: actionsOn[float32](), hpf.Real64: actionsOn[float64](),
	hpf.Complex64: actionsOn[complex64](), hpf.Complex128: actionsOn[complex128](), hpf.Logical: actionsOn[bool](), hpf.CBool: actionsOn[bool](),
}

func setArray[T runtime.Element](v *variable, t *runtime.Team, d *interpret.Datum) (err error) {
	shape := v.shape
	switch fixed := d.Path[len(d.Path)-1].Declared.Extents; {
	case v.fromFile():
		shape, err = (&shapes{team: t}).stat(&v.item)
	case shape != nil:
	case fixed != nil && !d.Distributed():
		shape = fixed
	case len(v.Dims) == 1:
		shape = []int{len(v.values())}
	default:
		err = fmt.Errorf("%w; give it with --shape %s=ROWSxCOLUMNS", errNoShape, v.Name)
	}
	var a *runtime.Array[T]
	if err == nil {
		formats := make([]layout.Format, len(shape))
		formats[0] = layout.Block
		blocks := layout.Dist(formats...)
		a, err = load[T](t, &v.item, *cmp.Or(v.mapping, &blocks), shape)
	}
	if err != nil {
		return fmt.Errorf("--arg %s: %w", v.Name, err)
	}
	defer a.Free()
	return interpret.SetArray(d, (*team.Team)(t), nil, (*dist.Array[T])(a))
}

func saveArray[T runtime.Element](v *variable, t *runtime.Team, d *interpret.Datum, o *Outcome) error {
	a, err := interpret.GetArray[T](d, (*team.Team)(t), nil)
	if err != nil {
		return err
	}
	o.Arrays = append(o.Arrays, Written{v.Name, a.Layout().Shape(), v.out})
	return arrayio.Write(v.out, (*runtime.Array[T])(a))
}
