package sparse

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/james-bowman/sparse/blas"
	"gonum.org/v1/gonum/mat"
)

// Triplets collects the entries that one rank gives to [Assemble]. They may lie in any
// rank's rows and come in any order; those at the same place are added up. Each takes
// 24 bytes. The zero value is empty and ready for use.
type Triplets struct {
	// Growing by chunks never holds the entries twice.
	full [][]triplet
	last []triplet
	// Assemble reports this, so that no rank has to fail alone.
	malformed error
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

// AddCSR adds the RawMatrix of a james-bowman/sparse CSR, or any compressed rows counted
// from 0, with its first element at a row and column. If it is malformed, [Assemble]
// fails. Not collective.
func (e *Triplets) AddCSR(row, column int, m *blas.SparseMatrix) {
	e.addCompressed("AddCSR", m, func(i, j int, value float64) { e.Add(row+i, column+j, value) })
}

// AddCSC is [Triplets.AddCSR] for compressed columns, of which m.I is the number.
// Not collective.
func (e *Triplets) AddCSC(row, column int, m *blas.SparseMatrix) {
	e.addCompressed("AddCSC", m, func(j, i int, value float64) { e.Add(row+i, column+j, value) })
}

func (e *Triplets) addCompressed(method string, m *blas.SparseMatrix, add func(line, index int, value float64)) {
	if err := checkCompressed(m); err != nil {
		e.malformed = cmp.Or(e.malformed, fmt.Errorf("the matrix given to %s is malformed: %w", method, err))
		return
	}
	for line := range m.I {
		for k := m.Indptr[line]; k < m.Indptr[line+1]; k++ {
			add(line, m.Ind[k], m.Data[k])
		}
	}
}

func checkCompressed(m *blas.SparseMatrix) error {
	switch {
	case m == nil:
		return errors.New("it is nil")
	case m.I == 0:
		return nil
	case m.I < 0 || len(m.Indptr) != m.I+1:
		return fmt.Errorf("its I is %d and Indptr has length %d; that must be I+1", m.I, len(m.Indptr))
	case m.Indptr[0] != 0 || !slices.IsSorted(m.Indptr):
		return errors.New("its Indptr must start at 0 and never fall")
	case m.Indptr[m.I] > min(len(m.Ind), len(m.Data)):
		return fmt.Errorf("its Indptr ends at %d, but Ind has length %d and Data %d", m.Indptr[m.I], len(m.Ind), len(m.Data))
	}
	if k := slices.IndexFunc(m.Ind[:m.Indptr[m.I]], func(j int) bool { return j < 0 || j >= m.J }); k >= 0 {
		return fmt.Errorf("its Ind[%d] is %d; indices count from 0, and J is %d", k, m.Ind[k], m.J)
	}
	return nil
}

// check refuses entries that a matrix of that size cannot take.
func (e *Triplets) check(rows, columns int) error {
	if e != nil && e.malformed != nil {
		return e.malformed
	}
	for t := range e.all() {
		if uint(t.row) >= uint(rows) || uint(t.column) >= uint(columns) {
			return fmt.Errorf("the entry at (%d,%d) is outside the %dx%d matrix; indices count from 0", t.row, t.column, rows, columns)
		}
	}
	return nil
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
