package spmd

// Columns has copies of a matrix's columns, for a nest that goes down each several times and changes none.
type Columns[T Element] struct {
	rows   [][]T
	copies []column[T]
}

type column[T Element] struct {
	values []T
	filled Range
}

// ColumnsOf returns those of a matrix, with none copied yet.
//
// Not collective.
func ColumnsOf[T Element](rows [][]T) *Columns[T] { return &Columns[T]{rows: rows} }

// At returns column j, with the elements from row lo to just before hi set. It panics if the matrix lacks one.
//
// Not collective.
func (c *Columns[T]) At(j, lo, hi int) []T {
	if lo >= hi {
		return nil
	}
	if _ = c.rows[lo][j]; j >= len(c.copies) {
		c.copies = append(c.copies, make([]column[T], j+1-len(c.copies))...)
	}
	own := &c.copies[j]
	if own.values == nil {
		own.values = make([]T, len(c.rows))
	}
	if hi < own.filled.lo || lo > own.filled.hi { // this rank may not have the rows between
		own.filled = Range{lo, lo}
	}
	for ; own.filled.lo > lo; own.filled.lo-- {
		own.values[own.filled.lo-1] = c.rows[own.filled.lo-1][j]
	}
	for ; own.filled.hi < hi; own.filled.hi++ {
		own.values[own.filled.hi] = c.rows[own.filled.hi][j]
	}
	return own.values
}
