package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/cmd/trine/internal/residual"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/comm/agree"
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/internal/files/mtx"
	"github.com/trine-hpc/trine/mpi"
	"github.com/trine-hpc/trine/runtime"
	"github.com/trine-hpc/trine/sparse"
)

// solveSparse is solve for cg, gmres, and auto on a large matrix.
func solveSparse(ctx context.Context, t *runtime.Team, s system, info arrayio.Info, isComplex bool) (report, error) {
	if err := s.checkSparse(t, info, isComplex); err != nil {
		return nil, err
	}
	a, err := readSparse(t, s.matrix)
	if err != nil {
		return nil, err
	}
	k, err := newKrylov(s, a)
	if err != nil {
		return nil, err
	}
	if err := k.solveAll(ctx); err != nil {
		return nil, err
	}
	if err := writeArray(s.out, k.x); err != nil {
		return nil, err
	}
	if k.abandoned != nil && t.Rank() == 0 {
		fmt.Fprintf(os.Stderr, "trine: warning: %v, so gmres took over\n", k.abandoned)
	}
	return k.report, nil
}

func isNpy(path string) bool { return strings.EqualFold(filepath.Ext(path), ".npy") }

// checkSparse refuses what it can from the matrix's header. Collective.
func (s *system) checkSparse(t *runtime.Team, info arrayio.Info, isComplex bool) error {
	h, err := marketHeader(t, s.matrix)
	tooLarge := func(why, method string) error {
		return fmt.Errorf("%s has shape %s, and --method auto is dense only up to %dx%[3]d, or as many elements; %s; "+
			"pass --method %s if the ranks have room for three dense copies", s.matrix, human.Shape(info.Shape), denseRows, why, method)
	}
	filled := h.Entries // the most rows that can have an entry
	if h.Symmetry != mtx.General {
		filled *= 2
	}
	switch {
	case err != nil:
		return err
	case info.Shape[0] != info.Shape[1]:
		return tooLarge("cg and gmres need a square matrix", "qr")
	case isComplex && s.method == "auto":
		return tooLarge("cg and gmres need a real system", "lu")
	case isComplex:
		return fmt.Errorf("the system is complex, and --method %s needs a real one; use --method lu or cholesky", s.method)
	case !h.Coordinate && s.method == "auto":
		return tooLarge("it leaves a dense file to cg or gmres only if they are named", "lu")
	case h.Coordinate && filled < h.Rows:
		return fmt.Errorf("%s is singular: with %s, some of its %d rows are zero; remove or mend them",
			s.matrix, human.Count(h.Entries, "entry", "entries"), h.Rows)
	}
	return nil
}

// marketHeader is zero for NumPy's format. Collective.
func marketHeader(t *runtime.Team, path string) (h mtx.Header, err error) {
	if isNpy(path) {
		return h, nil
	}
	inner := (*team.Team)(t)
	err = inner.Do("reading "+path, agree.Of(path), nil, nil, func() error {
		h, err = mtx.Stat(inner, path)
		return err
	})
	return h, err
}

// readSparse returns a matrix in row blocks. Collective.
func readSparse(t *runtime.Team, path string) (*sparse.Matrix, error) {
	if !isNpy(path) {
		return sparse.Read(t, residual.Rows(1), path)
	}
	dense, err := readFinite[float64](t, 2, path)
	if err != nil {
		return nil, err
	}
	defer dense.Free()
	var entries sparse.Triplets
	first, end, _ := dense.Part().Indices(0).Bounds()
	for k, value := range dense.Local().Data() {
		if value != 0 {
			entries.Add(first+k%(end-first), k/(end-first), value)
		}
	}
	return sparse.Assemble(t, residual.Rows(1), dense.Shape()[0], dense.Shape()[1], &entries)
}

// A survey is what the choice of a method, and the check of its result, need to know.
type survey struct {
	symmetric bool
	norm      float64 // the largest sum of a row's magnitudes
	// The first row of each kind, or noRow.
	zeroRow, zeroDiagonal, notPositive int
}

const noRow = math.MaxInt

// surveyOf takes a square matrix in row blocks. Collective.
func surveyOf(a *sparse.Matrix) (survey, error) {
	first, end, _ := a.Layout().Part(a.Team().Rank()).Indices(0).Bounds()
	sums, diagonal := make([]float64, end-first), make([]float64, end-first)
	a.DoNonZero(func(i, j int, value float64) {
		if sums[i-first] += math.Abs(value); i == j {
			diagonal[i-first] = value
		}
	})
	norm, rows := []float64{0}, []int{noRow, noRow, noRow}
	for i, d := range diagonal {
		norm[0] = max(norm[0], sums[i])
		for kind, is := range [...]bool{sums[i] == 0, d == 0, d <= 0} {
			if is {
				rows[kind] = min(rows[kind], first+i)
			}
		}
	}
	symmetric, err := a.IsSymmetric()
	err = errors.Join(err, mpi.Allreduce(a.Team().Comm(), norm, mpi.Max), mpi.Allreduce(a.Team().Comm(), rows, mpi.Min))
	return survey{symmetric, norm[0], rows[0], rows[1], rows[2]}, err
}

// choose settles the method and the preconditioner.
func (v survey) choose(s system) (method string, kind precond, err error) {
	definite := v.symmetric && v.notPositive == noRow // as far as can be seen
	switch method = s.method; {
	case v.zeroRow != noRow:
		return "", "", fmt.Errorf("%s is singular: row %d is zero; remove or mend it", s.matrix, v.zeroRow)
	case method == "cg" && !v.symmetric:
		return "", "", fmt.Errorf("%s is not symmetric, as cg needs; use --method gmres", s.matrix)
	case method == "cg" && !definite:
		return "", "", fmt.Errorf("%s is not positive definite, as cg needs: the diagonal is not positive in row %d; use --method gmres", s.matrix, v.notPositive)
	case method == "auto" && definite:
		method = "cg"
	case method == "auto":
		method = "gmres"
	}
	switch {
	case s.precond != "":
		return method, s.precond, nil
	case method == "cg":
		return method, "ic", nil
	case v.zeroDiagonal == noRow:
		return method, "jacobi", nil
	}
	return method, "none", nil
}

type sparseReport struct {
	Method     string    `json:"method"`
	Precond    precond   `json:"precond"`
	Type       string    `json:"type"`
	Rows       int       `json:"rows"`
	Columns    int       `json:"columns"`
	Entries    int       `json:"entries"`
	Sides      int       `json:"right_hand_sides"`
	Ranks      int       `json:"ranks"`
	Residual   float64   `json:"residual"`
	Scaled     float64   `json:"scaled_residual"`
	Backward   float64   `json:"backward_error"`
	Tolerance  float64   `json:"rtol"`
	Seconds    float64   `json:"seconds"`
	Iterations int       `json:"iterations"` // of the side that took most
	History    []float64 `json:"history"`    // likewise
}

// residualNote explains a residual above the tolerance, in a solve that converged.
func residualNote(residual, tolerance float64) string {
	if residual <= tolerance {
		return ""
	}
	return " (the rounding of the largest rows)"
}

func (r sparseReport) String() string {
	return fmt.Sprintf(`%dx%d sparse %s with %s, solved by %s on %s in %v
entries         %d
preconditioner  %s
iterations      %d
residual        %.3g%s
backward error  %.3g
`,
		r.Rows, r.Columns, r.Type, human.Count(r.Sides, "right-hand side", "right-hand sides"), r.Method,
		human.Count(r.Ranks, "rank", "ranks"), duration(r.Seconds), r.Entries, r.Precond, r.Iterations, r.Residual, residualNote(r.Residual, r.Tolerance), r.Backward)
}
