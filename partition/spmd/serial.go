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
		if order := origins(lines, values); isPermutation(order) {
			a.order = order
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
