// Package filecall runs a routine of an interface file on arrays in files, and on
// scalars written as text.
package filecall

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/call"
	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/layout"
)

// A Request is what the user has said about each argument of a routine.
type Request struct {
	routine   *hpf.Routine
	items     []*item // those that the caller passes, in order
	variables []*variable
}

type item struct {
	*hpf.Arg
	text        *string // a file or a value
	shape       []int
	mapping     *layout.Mapping
	out         string
	assignments []assignment // to the components of a record
}

// present reports whether the routine gets the argument.
func (it *item) present() bool {
	return !it.Optional || it.text != nil || it.shape != nil || it.out != "" || it.assignments != nil ||
		it.Intent == hpf.Out && (it.Dims == nil || it.IsMade())
}

// NewRequest starts a request. PRIVATE arrays have nobody to keep them, so they
// become scratch space in r.
func NewRequest(r *hpf.Routine) (*Request, error) {
	r = r.AsCalled()
	q := &Request{routine: r}
	for _, d := range r.All() {
		switch {
		case d.Particles != nil:
			return nil, call.Blame(d.Name, errors.New("it is a list of particles, which only a Go program can pass; use trine bind"))
		case d.Role == hpf.Private && d.Dims == nil:
			q.items = append(q.items, &item{Arg: d})
		case d.Role == hpf.Private && d.Dims[len(d.Dims)-1].Upper == nil:
			return nil, call.Blame(d.Name, fmt.Errorf("it is PRIVATE and has no size; give it one at %v", d.Pos))
		case d.Role == hpf.Private:
			d.Role = hpf.Scratch
		case d.Type == hpf.Procedure && !d.Optional && d.Role == hpf.Given:
			return nil, call.Blame(d.Name, fmt.Errorf("it is a procedure, which only a Go program can pass; use trine bind, or name a native one with !TRINE$ SUPPLY %s = name", d.Name))
		case d.Role == hpf.Given:
			q.items = append(q.items, asItem(r, d))
		}
	}
	return q, nil
}

// set finds the argument that a flag names, and lets change record the flag.
// Only --arg applies to scalars.
func (q *Request) set(flag, name string, change func(*item) (again bool, err error)) error {
	named := func(d *hpf.Arg) bool {
		return strings.EqualFold(d.Name, name[:designatorStart(name)]) || d.IsResult && strings.EqualFold(q.routine.Name, name)
	}
	i := slices.IndexFunc(q.items, func(it *item) bool { return named(it.Arg) })
	it, err := q.variable(name)
	if i >= 0 {
		it, err = q.items[i], nil
	}
	switch {
	case err != nil:
	case i < 0 && slices.ContainsFunc(q.routine.Args, named):
		err = errors.New("the call itself provides that argument; leave the flag out")
	case it == nil:
		names := human.Join(slices.Concat(q.items, q.variableItems()), func(it *item) string { return it.Name }, ", ")
		err = fmt.Errorf("%s has no such argument; it takes: %.2000s", q.routine.Name, names)
	case flag != "arg" && it.path(name) != "":
		err = errors.New("the flag is for a whole array")
	case (flag == "out" || flag == "map") && it.IsList():
		err = errors.New("that is not an array of numbers, and the report shows it; leave the flag out")
	case flag != "arg" && it.Dims == nil:
		err = errors.New("that is a scalar, and the flag is for arrays")
	default:
		var again bool
		if again, err = change(it); again {
			err = errors.New("it is given twice")
		}
	}
	if err != nil {
		return fmt.Errorf("--%s %s: %w", flag, name, err)
	}
	return nil
}

// Input gives an argument a file or a value.
func (q *Request) Input(name, text string) error {
	return q.set("arg", name, func(it *item) (again bool, err error) {
		if path := it.path(name); path != "" || it.Type == hpf.Record {
			return it.assign(path, text)
		}
		again, it.text = it.text != nil, &text
		switch {
		case it.Type == hpf.Object:
			err = errors.New("that is an object, which starts from its type's defaults; set it up from Go, with trine bind")
		case it.Type == hpf.Procedure:
			err = errors.New("only a Go program can pass a procedure; use trine bind")
		case it.Intent == hpf.Out:
			err = errors.New("that is an output only; save an array with --out")
		case !it.fromFile():
			_, err = parseList(it.Type, text, it.Dims != nil)
		}
		return again, err
	})
}

// Shape gives an array its shape.
func (q *Request) Shape(name string, shape []int) error {
	return q.set("shape", name, func(it *item) (again bool, err error) {
		if again, it.shape = it.shape != nil, shape; len(shape) != len(it.Dims) && !it.Elementwise() {
			err = fmt.Errorf("%v declares %s", it.Pos, human.Count(len(it.Dims), "axis", "axes"))
		}
		return again, err
	})
}

// Map gives the mapping in which an array is loaded or made.
func (q *Request) Map(name string, m layout.Mapping) error {
	return q.set("map", name, func(it *item) (again bool, err error) {
		again, it.mapping = it.mapping != nil, &m
		return again, nil
	})
}

// Output says where to save an array.
func (q *Request) Output(name, path string) error {
	return q.set("out", name, func(it *item) (again bool, err error) {
		switch {
		case path == "":
			err = errors.New("the file's name is empty")
		case it.Intent == hpf.In:
			err = errors.New("that is an input only, so there is nothing new to save")
		case len(it.Dims) > 2 && !strings.EqualFold(filepath.Ext(path), ".npy"):
			err = errors.New("only .npy holds more than two axes")
		}
		again, it.out = it.out != "", path
		return again, err
	})
}

// Files passes on each file that the call reads or writes, with the flag that names it.
func (q *Request) Files(reads, writes func(flag, path string)) {
	for _, it := range slices.Concat(q.items, q.variableItems()) {
		if it.fromFile() {
			reads("--arg "+it.Name, *it.text)
		}
		if it.out != "" {
			writes("--out "+it.Name, it.out)
		}
	}
}

// Complete names the inputs that are still missing.
func (q *Request) Complete() error {
	var missing []string
	for _, it := range q.items {
		if it.present() && it.Intent != hpf.Out && !it.Accumulate && it.text == nil && it.Derived == nil && (it.Dims == nil || !it.IsDynamic()) {
			if it.Dims == nil || it.IsList() {
				missing = append(missing, "--arg "+it.Name+"=VALUE")
			} else {
				missing = append(missing, "--arg "+it.Name+"=FILE")
			}
		}
	}
	if missing != nil {
		return fmt.Errorf("%s needs %s", q.routine.Name, strings.Join(missing, " "))
	}
	return nil
}
