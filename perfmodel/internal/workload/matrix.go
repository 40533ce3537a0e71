package workload

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/internal/base/infile"
	"github.com/trine-hpc/trine/internal/costs/footprint"
	"github.com/trine-hpc/trine/internal/costs/machine"
	"github.com/trine-hpc/trine/internal/files/mtx"
	"github.com/trine-hpc/trine/internal/mesh"
)

// A matrix is a file's, in row blocks, with A times ones on the right as in trine solve.
type matrix struct {
	system
	name string
}

type triplet struct {
	row, column int32
	value       float64
}

// ReadMatrix reads a Matrix Market file, and refuses what conjugate gradients would at once.
func ReadMatrix(path string) (m Workload, err error) {
	err = infile.Read(path, func(file *infile.File) (err error) {
		m, err = readMatrix(file)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, infile.WithoutPath(err))
	}
	return m, nil
}

func readMatrix(file *infile.File) (*matrix, error) {
	var header mtx.Header
	var entries []triplet
	var mirrored [2]bool // into the upper triangle, and into the lower
	err := mtx.Read(file, func(h mtx.Header) error {
		switch header = h; {
		case h.Field == mtx.Complex:
			return errors.New("it is complex, and conjugate gradients need a real matrix")
		case h.Rows != h.Cols || h.Rows == 0:
			return fmt.Errorf("it is %dx%d, and conjugate gradients need a square matrix that has rows", h.Rows, h.Cols)
		case h.Rows > math.MaxInt32:
			return fmt.Errorf("it has %d rows, and the limit for a prediction is %d", h.Rows, math.MaxInt32)
		case h.Entries < h.Rows:
			return fmt.Errorf("it has %d entries for %d rows, so its diagonal has a zero and it is not positive definite", h.Entries, h.Rows)
		}
		return nil
	}, func(e mtx.Entry) error {
		value := real(e.Value)
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return fmt.Errorf("entry (%d,%d) is NaN or infinite; replace it with a finite number", e.Row+1, e.Col+1)
		}
		if e.Mirror {
			mirrored[min(max(e.Row-e.Col, 0), 1)] = true
		}
		if value != 0 || header.Coordinate {
			entries = append(entries, triplet{int32(e.Row), int32(e.Col), value})
		}
		return nil
	})
	if err == nil && mirrored[0] && mirrored[1] {
		err = mtx.Read(file, func(mtx.Header) error { return nil }, header.Symmetry.PairCheck())
	}
	if err != nil {
		return nil, err
	}
	return newMatrix(file.Name(), header.Rows, entries)
}

func newMatrix(name string, rows int, entries []triplet) (*matrix, error) {
	m := &matrix{system: compress(rows, entries), name: name}
	if err := m.prepare(); err != nil {
		return nil, err
	}
	m.b = make([]float64, m.Len())
	for i := range m.b {
		m.b[i] = floats.Sum(m.values[m.Start[i]:m.Start[i+1]])
	}
	return m, nil
}

// compress sorts entries into rows, and adds up those at one place.
func compress(rows int, entries []triplet) (s system) {
	byRow := mesh.BucketSort(rows, func(put func(int32, triplet)) {
		for _, e := range entries {
			put(e.row, e)
		}
	})
	s.Start, s.Adjacent, s.values = make([]int, 1, rows+1), make([]int32, 0, len(entries)), make([]float64, 0, len(entries))
	for i := range rows {
		row := byRow.At(i)
		slices.SortStableFunc(row, func(a, b triplet) int { return cmp.Compare(a.column, b.column) })
		for k, e := range row {
			if k > 0 && e.column == row[k-1].column {
				s.values[len(s.values)-1] += e.value
			} else {
				s.Adjacent, s.values = append(s.Adjacent, e.column), append(s.values, e.value)
			}
		}
		s.Start = append(s.Start, len(s.values))
	}
	return s
}

func (s *system) at(i, j int) float64 {
	if k, found := slices.BinarySearch(s.Neighbours(i), int32(j)); found {
		return s.values[s.Start[i]+k]
	}
	return 0
}

// prepare makes the preconditioner, once the matrix looks symmetric and positive definite.
func (s *system) prepare() error {
	s.scale = make([]float64, s.Len())
	largest := 0.0
	for i := range s.scale {
		if s.scale[i] = 1 / s.at(i, i); s.at(i, i) <= 0 {
			return fmt.Errorf("entry (%d,%[1]d) is %v, so %w", i+1, s.at(i, i), errIndefinite)
		}
		for k, j := range s.Neighbours(i) {
			if int(j) != i {
				largest = max(largest, math.Abs(s.values[s.Start[i]+k]))
			}
		}
	}
	for i := range s.scale {
		for k, j := range s.Neighbours(i) {
			if value, mirror := s.values[s.Start[i]+k], s.at(int(j), i); math.Abs(value-mirror) > 1e-10*largest {
				return fmt.Errorf("entry (%d,%d) is %v but (%[2]d,%[1]d) is %[4]v, and conjugate gradients need a symmetric matrix", i+1, j+1, value, mirror)
			}
		}
	}
	return nil
}

func (m *matrix) Summary() Summary {
	return Summary{Name: m.name, Rows: m.Len(), Entries: len(m.values), Memory: footprint.Matrix()}
}

func (m *matrix) Parts(job *machine.Job) ([]machine.Part, error) {
	owner, block := make([]int32, m.Len()), blockOf(m.Len(), job.Ranks)
	for i := range owner {
		owner[i] = int32(i / block)
	}
	return divide(m.pattern, owner, job), nil
}
