package spmd

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/models/serial"
)

// Serial runs body as a SERIAL procedure, with the arrays that were just read or written at
// [First]. It may exchange their rows, but not make them ragged or have them share memory.
//
// Collective.
func (r *Rank) Serial(name string, body func()) {
	r.post.finish()
	r.watchVariables()
	check(extrinsic.Serial(name, func(*serial.Frame) error {
		body()
		return r.takeBack()
	}).Call(r.team))
	for _, a := range r.arrays {
		a.shareOrder()
	}
}

// Opaque is [Rank.Serial] for code that may keep the arrays that it is given, and reach any
// that the caller or earlier such code has kept.
//
// Collective.
func (r *Rank) Opaque(name string, body func()) {
	for _, a := range r.arrays {
		a.expose()
	}
	r.Serial(name, body)
}

// expose gives rank 0 an array that opaque code may reach. Collective.
func (a *state[T]) expose() {
	if a.offered {
		a.kept = a.original == nil
	} else if a.kept || a.original != nil && a.intent == InOut {
		a.write(First, nil)
	}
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
	if a.offered = true; a.rank.comm.Rank() == 0 && a.lent == nil {
		lent := t.clipped()
		if a.original != nil && a.original.axes == t.axes { // with the capacity that the original would have
			lent = a.original.mapped(func(line []T) []T { return line })
		}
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
	if a.hasRows() && !slices.Equal(extentsOf(a.original.lines(), a.name, true), extentsOf(lines, a.name, true)) {
		return nil, nil, fmt.Errorf("the rows of %s have been replaced through another name; use %[1]s for that", a.name)
	}
	if slices.Equal(held, extentsOf(lines, a.name, true)) {
		return nil, held, nil
	}
	before, _ := own.shape()
	if shape, rectangular := lent.shape(); !rectangular || !slices.Equal(shape, before) {
		return nil, nil, fmt.Errorf("the rows of %s have changed their lengths, which those of a distributed array cannot", a.name)
	}
	values := lent.lines()
	if a.hasRows() {
		if a.order = permutation(lines, values); a.order != nil {
			return nil, held, nil
		}
	}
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

// hasRows reports whether the array is an argument whose rows the caller may have under other names.
func (a *state[T]) hasRows() bool { return a.original != nil && a.original.axes > 1 }

// permutation returns where each line was before, or nil unless they are the same lines in another order.
func permutation[T Element](before, after [][]T) (order []int) {
	places := make(map[*T]int, len(before))
	for i, line := range before {
		if len(line) > 0 {
			places[&line[0]] = i
		}
	}
	if len(places) != len(after) {
		return nil
	}
	for _, line := range after {
		if len(line) == 0 {
			return nil
		}
		i, found := places[&line[0]]
		if !found || len(line) != len(before[i]) {
			return nil
		}
		order = append(order, i)
		delete(places, &line[0])
	}
	if slices.IsSorted(order) {
		return nil
	}
	return order
}

// shareOrder has all ranks exchange the rows of an argument as serial code has. Collective.
func (a *state[T]) shareOrder() {
	if a.offered && a.hasRows() {
		broadcast(a.rank.comm, 0, &a.order)
		a.original.reorder(a.order)
		a.home.reorder(a.order)
	}
	a.offered, a.order = false, nil
}
