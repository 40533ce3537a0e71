package spmd

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/models/serial"
	"github.com/trine-hpc/trine/mpi"
)

// Serial runs body as a SERIAL procedure, with the arrays that were just read or written at
// [First]. It may exchange their rows, but not make them ragged or have them share memory.
//
// Collective.
func (r *Rank) Serial(name string, body func()) {
	r.post.finish()
	check(extrinsic.Serial(name, func(*serial.Frame) error {
		body()
		return r.takeBack()
	}).Call(r.team))
}

// takeBack returns the values of rows that serial code has moved to their own memory.
func (r *Rank) takeBack() error {
	var restores []func()
	var all []extent
	for _, a := range r.arrays {
		restore, held, err := a.takeBack()
		if err != nil {
			return err
		}
		if all = append(all, held...); restore != nil {
			restores = append(restores, restore)
		}
	}
	if len(restores) == 0 {
		return nil
	}
	if shared := overlap(all); shared != "" {
		return errors.New("now " + shared + ", which distributed arrays cannot")
	}
	for _, restore := range restores {
		restore()
	}
	return nil
}

// lend returns a table whose rows serial code may move.
func (a *state[T]) lend(t *table[T]) *table[T] {
	if a.rank.comm.Rank() == 0 && a.lent == nil {
		lent := t.clipped()
		a.lent = &lent
	}
	if a.lent == nil {
		return t
	}
	return a.lent
}

func (a *state[T]) takeBack() (restore func(), held []extent, err error) {
	if a.lent == nil {
		return nil, nil, nil
	}
	own := &a.at(First).table
	lent, lines := *a.lent, own.lines()
	a.lent = nil
	held = extentsOf(lent.lines(), a.name, true)
	if slices.Equal(held, extentsOf(lines, a.name, true)) {
		return nil, held, nil
	}
	before, _ := own.shape()
	if shape, rectangular := lent.shape(); !rectangular || !slices.Equal(shape, before) {
		return nil, nil, fmt.Errorf("the rows of %s have changed their lengths, which those of a distributed array cannot", a.name)
	}
	values := lent.lines()
	for i, line := range values {
		if &line[0] != &lines[i][0] {
			values[i] = slices.Clone(line)
		}
	}
	return func() {
		for i, line := range values {
			if &line[0] != &lines[i][0] {
				copy(lines[i], line)
			}
		}
	}, held, nil
}

// Share gives all ranks the value that a variable has on rank 0. That is an error, or is made of
// strings, slices and pointers to values without pointers. Slices of the right length keep their memory.
//
// Collective.
func Share[T any](r *Rank, variable *T) {
	if err, ok := any(variable).(*error); ok {
		if r.comm.Rank() > 0 {
			*err = nil
		}
		*err = r.team.Agree(*err)
		return
	}
	broadcast(r.comm, 0, variable)
}

func broadcast[T any](c *mpi.Comm, root int, variable *T) {
	broadcastValue(c, root, reflect.ValueOf(variable).Elem())
}

func broadcastValue(c *mpi.Comm, root int, v reflect.Value) {
	length := func(n int, isNil bool) int {
		header := []int{n}
		if isNil {
			header[0] = -1
		}
		check(mpi.Bcast(c, header, root))
		return header[0]
	}
	bytes := func(p unsafe.Pointer, size int) { check(mpi.Bcast(c, unsafe.Slice((*byte)(p), size), root)) }
	switch v.Kind() {
	case reflect.String:
		text := []byte(v.String())
		broadcast(c, root, &text)
		v.SetString(string(text))
	case reflect.Pointer:
		if length(0, v.IsNil()) < 0 {
			v.SetZero()
			return
		}
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		broadcastValue(c, root, v.Elem())
	case reflect.Slice:
		n := length(v.Len(), v.IsNil())
		if n < 0 {
			v.SetZero()
			return
		}
		if v.IsNil() || v.Len() != n {
			v.Set(reflect.MakeSlice(v.Type(), n, n))
		}
		switch element := v.Type().Elem(); element.Kind() {
		case reflect.String, reflect.Pointer, reflect.Slice:
			for i := range n {
				broadcastValue(c, root, v.Index(i))
			}
		default:
			bytes(v.UnsafePointer(), n*int(element.Size()))
		}
	default:
		bytes(v.Addr().UnsafePointer(), int(v.Type().Size()))
	}
}
