// Package hungarian solves the linear assignment problem: to give each row its own
// column so that the weights add up to the most.
package hungarian

import "math"

// MaxWeight keeps the sums inside the solver within 64 bits.
const MaxWeight = 1 << 60

// A cost is ordered by loss, and then by the rows that leave the diagonal.
type cost struct{ loss, strays int }

func (c cost) plus(d cost) cost  { return cost{c.loss + d.loss, c.strays + d.strays} }
func (c cost) minus(d cost) cost { return cost{c.loss - d.loss, c.strays - d.strays} }
func (c cost) less(d cost) bool  { return c.loss < d.loss || c.loss == d.loss && c.strays < d.strays }

// Exact returns the column of each row in a heaviest assignment of a square matrix:
// of several, one with the most rows on the diagonal. Weights run from 0 to
// [MaxWeight]. It takes time n^3 at worst.
func Exact(weights [][]int) []int {
	n := len(weights)
	s := solver{
		weights: weights, rowPrice: make([]cost, n), columnPrice: make([]cost, n), distance: make([]cost, n),
		columnOf: unassigned(n), rowOf: unassigned(n), via: make([]int, n), columns: make([]int, n),
	}
	for row := range n {
		s.place(row)
	}
	return s.columnOf
}

func unassigned(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = -1
	}
	return list
}

// A solver is the Hungarian method, by shortest augmenting paths. The prices keep
// every placed row's costs non-negative, and that of its own column zero.
type solver struct {
	weights               [][]int
	rowPrice, columnPrice []cost
	columnOf, rowOf       []int
	distance              []cost // of each column from the row being placed
	via                   []int  // the row before each column on its path
	columns               []int  // those not yet reached come first
}

// place assigns a row, and moves others along the cheapest path to a free column.
func (s *solver) place(start int) {
	for c := range s.columns {
		s.columns[c], s.distance[c] = c, cost{loss: math.MaxInt}
	}
	open, column, reach := len(s.columns), -1, cost{}
	for row := start; row >= 0; row = s.rowOf[column] {
		i := s.relax(row, reach, s.columns[:open])
		open--
		column, s.columns[i] = s.columns[i], s.columns[open]
		s.columns[open], reach = column, s.distance[column]
	}
	s.rowPrice[start] = reach
	for _, c := range s.columns[open+1:] {
		slack := reach.minus(s.distance[c])
		s.rowPrice[s.rowOf[c]] = s.rowPrice[s.rowOf[c]].plus(slack)
		s.columnPrice[c] = s.columnPrice[c].minus(slack)
	}
	for column >= 0 {
		row := s.via[column]
		s.rowOf[column] = row
		s.columnOf[row], column = column, s.columnOf[row]
	}
}

// relax extends the paths through a row, and returns the place in open of the
// nearest column. A free one wins a tie, which ends most searches early.
func (s *solver) relax(row int, reach cost, open []int) (nearest int) {
	weights, base, least := s.weights[row], reach.minus(s.rowPrice[row]), cost{loss: math.MaxInt}
	for i, c := range open {
		step := cost{-weights[c], 1}
		if c == row {
			step.strays = 0
		}
		d := base.plus(step).minus(s.columnPrice[c])
		if d.less(s.distance[c]) {
			s.distance[c], s.via[c] = d, row
		} else {
			d = s.distance[c]
		}
		if d.less(least) || d == least && s.rowOf[c] < 0 {
			nearest, least = i, d
		}
	}
	return nearest
}
