package sparse

import (
	"iter"

	"gonum.org/v1/gonum/mat"
)

// Triplets collects the entries that one rank gives to [Assemble]. They may lie in any
// rank's rows and come in any order; those at the same place are added up. Each takes
// 24 bytes. The zero value is empty and ready for use.
type Triplets struct {
	// Growing by chunks never holds the entries twice.
	full [][]triplet
	last []triplet
}

type triplet struct {
	row, column int
	value       float64
}

const chunkLength = 1 << 16

// Add adds value to the element at a row and column, counted from 0. Not collective.
func (e *Triplets) Add(row, column int, value float64) {
	if len(e.last) == chunkLength {
		e.full, e.last = append(e.full, e.last), make([]triplet, 0, chunkLength)
	}
	e.last = append(e.last, triplet{row, column, value})
}

// AddNonZeros adds a gonum or james-bowman/sparse matrix, with its first element at a
// row and column. Not collective.
func (e *Triplets) AddNonZeros(row, column int, m mat.NonZeroDoer) {
	m.DoNonZero(func(i, j int, value float64) { e.Add(row+i, column+j, value) })
}

func (e *Triplets) all() iter.Seq[triplet] {
	return func(yield func(triplet) bool) {
		if e == nil {
			return
		}
		for _, chunk := range append(e.full[:len(e.full):len(e.full)], e.last) {
			for _, t := range chunk {
				if !yield(t) {
					return
				}
			}
		}
	}
}
