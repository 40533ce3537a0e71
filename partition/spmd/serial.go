package spmd

import (
	"errors"
	"fmt"
	"slices"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/models/serial"
	"github.com/trine-hpc/trine/runtime"
)

// Serial runs body as a SERIAL procedure, with the arrays that were just read or written at
// [First]. It may swap their rows, but not make them ragged or have them share memory.
//
// Collective.
func (r *Rank) Serial(name string, body func()) {
	r.wait()
	r.watchVariables()
	runtime.Check(extrinsic.Serial(name, func(*serial.Frame) error {
		body()
		return r.reclaimRows()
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
		a.prepareForOpaque()
	}
	r.Serial(name, body)
}

// prepareForOpaque gives rank 0 an array that opaque code may reach. Collective.
func (a *state[T]) prepareForOpaque() {
	if a.writtenSerially {
		a.escaped = a.original == nil
	} else if a.escaped || a.original != nil && a.intent == InOut {
		a.write(First, nil)
	}
}

// reclaimRows copies the values of rows that serial code has replaced back to the arrays' own memory.
func (r *Rank) reclaimRows() error {
	var restores []func()
	var all []memoryRange
	for _, a := range r.arrays {
		restore, ranges, err := a.reclaimRows()
		if err != nil {
			return err
		}
		all = append(all, ranges...)
		if restore != nil {
			restores = append(restores, restore)
		}
	}
	if len(restores) == 0 {
		return nil
	}
	if shared := overlap(all); shared != "" {
		return errors.New("after serial code, " + shared + "; distributed arrays cannot do that")
	}
	for _, restore := range restores {
		restore()
	}
	return nil
}

// exposeRows returns a copy of a table, whose rows serial code may swap or replace.
func (a *state[T]) exposeRows(t *table[T]) *table[T] {
	a.writtenSerially = true
	if a.rank.comm.Rank() == 0 && a.serialRows == nil {
		exposed := t.clipped()
		if a.original != nil && a.original.axes == t.axes { // with the capacity that the original would have
			exposed = a.original.mapped(func(line []T) []T { return line })
		}
		a.serialRows = &exposed
	}
	if a.serialRows == nil {
		return t
	}
	return a.serialRows
}

// reclaimRows checks what serial code has done to the rows. It returns the memory that they have now, and if any were
// replaced, a function that copies their values back.
func (a *state[T]) reclaimRows() (restore func(), ranges []memoryRange, err error) {
	if a.serialRows == nil {
		return nil, nil, nil
	}
	own := &a.at(First).table
	exposed, lines := *a.serialRows, own.lines()
	a.serialRows = nil
	ranges = memoryRangesOf(exposed.lines(), a.name, InOut)
	if a.hasRows() && !sameMemory(a.original.lines(), lines) {
		return nil, nil, fmt.Errorf("the rows of %s have been replaced through another name; use %[1]s for that", a.name)
	}
	if sameMemory(exposed.lines(), lines) {
		return nil, ranges, nil
	}
	before, _ := own.shape()
	if shape, rectangular := exposed.shape(); !rectangular || !slices.Equal(shape, before) {
		return nil, nil, fmt.Errorf("the rows of %s have changed their lengths, which those of a distributed array cannot", a.name)
	}
	values := exposed.lines()
	if a.hasRows() {
		if order := origins(lines, values); isPermutation(order) {
			a.order = order
			return nil, ranges, nil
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
	}, ranges, nil
}
