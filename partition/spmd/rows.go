package spmd

import "slices"

// The caller may have an argument's rows under other names, such as the one slice that they were cut
// from. So when code on rank 0 swaps rows, the other ranks do the same instead of copying the values.

func (a *state[T]) hasRows() bool { return a.original != nil && a.original.axes > 1 }

// origins returns where each line was before, or -1 for one that is new.
func origins[T Element](before, after [][]T) []int {
	type line struct {
		first  *T
		length int
	}
	places := make(map[line]int, len(before))
	for i, l := range before {
		if len(l) > 0 {
			places[line{&l[0], len(l)}] = i + 1
		}
	}
	order := slices.Repeat([]int{-1}, len(after))
	for i, l := range after {
		if len(l) > 0 {
			order[i] = places[line{&l[0], len(l)}] - 1
		}
	}
	return order
}

func isPermutation(order []int) bool {
	for i, origin := range slices.Sorted(slices.Values(order)) {
		if origin != i {
			return false
		}
	}
	return true
}

// reorder puts line order[i] in place i, or nil for -1.
func (t *table[T]) reorder(order []int) {
	lines := t.lines()
	for _, rows := range t.planes {
		for i := range rows {
			rows[i] = nil
			if order[0] >= 0 {
				rows[i] = lines[order[0]]
			}
			order = order[1:]
		}
	}
}

// shareOrder has all ranks swap the rows of an argument as serial code has. Collective.
func (a *state[T]) shareOrder() {
	if a.writtenSerially && a.hasRows() {
		broadcast(a.rank, 0, &a.order)
		if a.order != nil {
			a.original.reorder(a.order)
			a.home.reorder(a.order)
		}
	}
	a.writtenSerially, a.order = false, nil
}

// watchRows returns a collective function that gives all ranks what the original function has since done to an argument on rank 0.
func (a *state[T]) watchRows() (share func()) {
	if !a.hasRows() || a.intent == In {
		return a.shareOriginal
	}
	before := a.original.mapped(func(line []T) []T { return line })
	return func() {
		var change *struct{ order []int } // nil if no row has moved; without an order, planes have changed their lengths
		if after := a.original; a.rank.comm.Rank() == 0 {
			if !slices.EqualFunc(before.planes, after.planes, func(x, y [][]T) bool { return len(x) == len(y) }) {
				change = &struct{ order []int }{}
			} else if !sameMemory(before.lines(), after.lines()) {
				change = &struct{ order []int }{origins(before.lines(), after.lines())}
			}
		}
		broadcast(a.rank, 0, &change)
		if change != nil {
			old := before.lines()
			broadcast(a.rank, 0, &old)
		}
		switch {
		case change == nil || a.rank.comm.Rank() == 0:
		case change.order == nil:
			clear(a.original.planes)
		default:
			a.original.reorder(change.order)
		}
		a.shareOriginal()
	}
}
