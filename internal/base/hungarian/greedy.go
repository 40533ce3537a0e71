package hungarian

import (
	"cmp"
	"slices"
)

// A Pair is a row and a column that it might take.
type Pair struct{ Row, Column, Weight int }

// Greedy returns the column of each row, given the weights of the diagonal and of
// some other pairs, which it reorders. It takes the heaviest pairs first. Each cycle
// of the result outweighs the diagonal that it replaces.
func Greedy(diagonal []int, pairs []Pair) []int {
	n := len(diagonal)
	slices.SortFunc(pairs, func(a, b Pair) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), a.Row-b.Row, a.Column-b.Column)
	})
	columnOf, rowOf, weights := unassigned(n), unassigned(n), make([]int, n)
	take := func(p Pair) {
		if columnOf[p.Row] < 0 && rowOf[p.Column] < 0 {
			columnOf[p.Row], rowOf[p.Column], weights[p.Row] = p.Column, p.Row, p.Weight
		}
	}
	for _, p := range pairs {
		// The diagonal wins a tie at either end.
		for _, i := range [...]int{p.Row, p.Column} {
			if diagonal[i] >= p.Weight {
				take(Pair{i, i, diagonal[i]})
			}
		}
		take(p)
	}
	// Close each chain on itself, so that it stands or falls alone.
	for first := range n {
		if last := first; rowOf[first] < 0 {
			for columnOf[last] >= 0 {
				last = columnOf[last]
			}
			take(Pair{last, first, 0})
		}
	}
	undoLosses(columnOf, weights, diagonal)
	return columnOf
}

// undoLosses puts back on the diagonal each cycle that gains nothing.
func undoLosses(columnOf, weights, diagonal []int) {
	seen := make([]bool, len(columnOf))
	var cycle []int
	for first := range columnOf {
		cycle = cycle[:0]
		gain := 0
		for row := first; !seen[row]; row = columnOf[row] {
			seen[row], cycle, gain = true, append(cycle, row), gain+weights[row]-diagonal[row]
		}
		for i := 0; gain <= 0 && i < len(cycle); i++ {
			columnOf[cycle[i]] = cycle[i]
		}
	}
}
