package filecall

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/call/abi"
	"github.com/trine-hpc/trine/internal/call/interpret"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/hpf"
)

// Strings, records and objects, as flags give them and as the report shows them.

// An assignment is a flag such as --arg g%poly(2)=0.5, after the argument's name.
type assignment struct{ path, text string }

// designatorStart returns where the subscripts or components begin in a name.
func designatorStart(name string) int {
	if i := strings.IndexAny(name, "%("); i >= 0 {
		return i
	}
	return len(name)
}

// assign keeps a value for a part of a record. It tries it on an empty one, so that a mistake shows before any rank starts.
func (it *item) assign(path, text string) (again bool, err error) {
	switch {
	case it.Type == hpf.Object:
		return false, errors.New("that is an object, which the command passes with its default values; to set its components, call the routine from Go, with trine bind")
	case it.Type != hpf.Record:
		return false, errors.New("only a record has components that a flag can set; give the whole argument")
	case it.Intent == hpf.Out:
		return false, errors.New("that is an output only")
	}
	again = slices.ContainsFunc(it.assignments, func(a assignment) bool { return strings.EqualFold(a.path, path) })
	it.assignments = append(it.assignments, assignment{path, text})
	_, err = it.records(func(reflect.Value) error { return nil })
	return again, err
}

// maxListed is the most records that subscripts on the command line can make.
const maxListed = 1 << 16

// records returns a variable for a record or a list of them, which start as initialise leaves them.
func (it *item) records(initialise func(reflect.Value) error) (reflect.Value, error) {
	element := reflect.New(interpret.GoType(it.Arg)).Elem()
	if err := initialise(element); err != nil {
		return element, err
	}
	v := element
	if it.Dims != nil {
		v = reflect.New(reflect.SliceOf(element.Type())).Elem()
	}
	grow := func(n int) {
		for v.Len() < min(n, maxListed) {
			v.Set(reflect.Append(v, element))
		}
	}
	if it.shape != nil {
		grow(product(it.shape))
	}
	for _, a := range it.assignments {
		if subscripts, _, _ := cutSubscripts(a.path); it.Dims != nil && len(subscripts) == 1 && it.shape == nil {
			grow(subscripts[0])
		}
		if err := set(it.Arg, nil, v, strings.ReplaceAll(a.path, " ", ""), a.text); err != nil {
			return v, err
		}
	}
	return v, nil
}

func product(shape []int) int {
	n := 1
	for _, extent := range shape {
		n *= extent
	}
	return n
}

func cutSubscripts(path string) (subscripts []int, rest string, err error) {
	inner, ok := strings.CutPrefix(path, "(")
	if !ok {
		return nil, path, nil
	}
	inner, rest, _ = strings.Cut(inner, ")")
	for field := range strings.SplitSeq(inner, ",") {
		n, err := strconv.Atoi(field)
		if err != nil {
			return nil, "", fmt.Errorf("%q is not a subscript; write a number", field)
		}
		subscripts = append(subscripts, n)
	}
	return subscripts, rest, nil
}

// set gives a value to the part of v that a path leads to. Subscripts count from the lower bounds, or from 1.
func set(d *hpf.Arg, lower []int, v reflect.Value, path, text string) error {
	subscripts, path, err := cutSubscripts(path)
	if err != nil {
		return err
	}
	for k, n := range subscripts {
		if k < len(lower) {
			n -= lower[k] - 1
		}
		if !isList(v) || n < 1 || n > v.Len() {
			return fmt.Errorf("%s has no element with the subscript %d", d.Name, subscripts[k])
		}
		v = v.Index(n - 1)
	}
	component, isComponent := strings.CutPrefix(path, "%")
	switch {
	case d.Derived != nil && isList(v):
		return fmt.Errorf("%s is an array of records; write its subscripts, as in %[1]s(1)%%%s", d.Name, d.Derived.Fields[0].Name)
	case d.Derived == nil && path != "":
		return fmt.Errorf("%s has no components", d.Name)
	case d.Derived == nil:
		return setValues(d, leaves(v), text)
	}
	name := component[:designatorStart(component)]
	i := slices.IndexFunc(d.Derived.Fields, func(f *hpf.Field) bool { return strings.EqualFold(f.Name, name) })
	if i < 0 || !isComponent {
		return fmt.Errorf("name a component of %s after a %%; it has: %s", d.Name, human.Join(d.Derived.Fields, func(f *hpf.Field) string { return f.Name }, ", "))
	}
	f := d.Derived.Fields[i]
	return set(&f.Arg, lowerBounds(d.Derived, f), v.Field(i), component[len(name):], text)
}

func lowerBounds(d *hpf.Derived, f *hpf.Field) []int {
	if d.InC() {
		return nil
	}
	return f.Declared.Lower
}

func isList(v reflect.Value) bool { return v.Kind() == reflect.Array || v.Kind() == reflect.Slice }

// leaves returns the elements of an array in Fortran's order, or v alone.
func leaves(v reflect.Value) (all []reflect.Value) {
	if !isList(v) {
		return []reflect.Value{v}
	}
	var rows [][]reflect.Value
	for i := range v.Len() {
		rows = append(rows, leaves(v.Index(i)))
	}
	for k := 0; len(rows) > 0 && k < len(rows[0]); k++ {
		for _, row := range rows {
			all = append(all, row[k])
		}
	}
	return all
}

// setValues takes one value for each element, or one for all.
func setValues(d *hpf.Arg, elements []reflect.Value, text string) error {
	values, err := parseList(d.Type, text, len(elements) != 1)
	if err != nil {
		return err
	} else if len(values) != 1 && len(values) != len(elements) {
		return fmt.Errorf("%s has %d elements, but there are %d values; give one for each, or one for all", d.Name, len(elements), len(values))
	}
	for i, e := range elements {
		switch value := values[min(i, len(values)-1)]; {
		case e.Kind() == reflect.String:
			e.SetString(value.Text)
		case e.Kind() == reflect.Bool:
			e.SetBool(value.Bool)
		case e.CanInt():
			e.SetInt(int64(value.Int))
		case e.CanUint():
			e.SetUint(uint64(value.Int))
		case e.CanFloat():
			e.SetFloat(real(value.Complex))
		default:
			e.SetComplex(value.Complex)
		}
	}
	return nil
}

// strings returns a variable for a string or a list of them.
func (it *item) strings() reflect.Value {
	var texts []string
	for _, v := range it.values() {
		texts = append(texts, v.Text)
	}
	if it.Dims == nil {
		return reflect.ValueOf(&append(texts, "")[0]).Elem()
	}
	if it.shape != nil && len(texts) <= 1 {
		texts = slices.Repeat(append(texts, "")[:1], product(it.shape))
	}
	return reflect.ValueOf(&texts).Elem()
}

// blockOperand prepares strings, records or an object.
func (s *shapes) blockOperand(it *item) (_ operand, err error) {
	if it.Type == hpf.Object {
		return s.objectOperand(it)
	}
	if it.Dims != nil && it.shape == nil && it.text == nil && it.assignments == nil && !it.IsMade() {
		if it.shape, err = s.of(it.Arg); err != nil {
			return operand{}, err
		}
	}
	v := it.strings()
	if it.Type == hpf.Record {
		v, err = it.records(func(record reflect.Value) error {
			return s.team.Agree(interpret.Default(s.library, it.Derived, record))
		})
	}
	return operand{interpret.Data(v.Addr()), func(o *Outcome) error {
		if outputs := outputsOf(it.Name, it.Arg, nil, v); it.Type == hpf.Character {
			o.add(it, outputs[0])
		} else {
			o.Scalars = append(o.Scalars, outputs...)
		}
		return nil
	}}, err
}

// objectOperand passes a new object, since nothing on a command line can hold one.
func (s *shapes) objectOperand(it *item) (operand, error) {
	in, out := new(interpret.Handle), new(*interpret.Handle)
	switch {
	case it.IsMade() || it.Derived.IsAddress():
		in = nil
	case it.Dims != nil || !abi.CanCreate(it.Derived):
		return operand{}, errors.New("it is an object that another routine must make; use trine bind, and call both from Go")
	default:
		made, failure := interpret.NewObject((*team.Team)(s.team), "New"+it.Derived.Name, s.library, it.Derived)
		if in.Object = made; failure != nil {
			return operand{}, failure
		}
	}
	return operand{interpret.Instance(in, out), func(*Outcome) error { return nil }}, nil
}

// outputsOf returns an output for a value, or for each component of the records in it.
func outputsOf(name string, d *hpf.Arg, lower []int, v reflect.Value) (outputs []Output) {
	if d.Derived == nil {
		return []Output{listOutput(name, leaves(v), isList(v))}
	}
	var visit func(subscripts []string, v reflect.Value)
	visit = func(subscripts []string, v reflect.Value) {
		for i := 0; isList(v) && i < v.Len(); i++ {
			first := append(slices.Clone(lower), slices.Repeat([]int{1}, len(subscripts)+1)...)[len(subscripts)]
			visit(append(subscripts, strconv.Itoa(first+i)), v.Index(i))
		}
		for i := 0; !isList(v) && i < v.NumField(); i++ {
			f, element := d.Derived.Fields[i], name
			if subscripts != nil {
				element += "(" + strings.Join(subscripts, ",") + ")"
			}
			outputs = append(outputs, outputsOf(element+"%"+f.Name, &f.Arg, lowerBounds(d.Derived, f), v.Field(i))...)
		}
	}
	visit(nil, v)
	return outputs
}

// listOutput shows one value, or a list of them.
func listOutput(name string, elements []reflect.Value, isList bool) Output {
	var texts []string
	values := []json.RawMessage{}
	for _, e := range elements {
		o := output(name, e)
		if !isList {
			return o
		} else if e.Kind() == reflect.String {
			o.Text = string(o.JSON)
		}
		texts, values = append(texts, o.Text), append(values, o.JSON)
	}
	list, _ := json.Marshal(values) // each is valid
	return Output{name, strings.Join(texts, " "), list}
}
