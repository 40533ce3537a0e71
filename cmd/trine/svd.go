package main

import (
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/timing"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/runtime"
)

type svdProblem struct {
	spectrumArgs
	u, vh string
}

func svdCommand() *cobra.Command {
	var p svdProblem
	cmd := &cobra.Command{
		Use:   "svd A",
		Short: "Find the singular values, rank and condition number of a matrix",
		Long: `Find the singular values of any matrix, in descending order, and its numerical
rank and 2-norm condition number, by a dense method in float64 or complex128.
Files are .npy or Matrix Market.

The decomposition is the thin one, A = U diag(S) Vh. Vectors are checked against
the original matrix; if they fail, nothing is written.`,
		Example: "  trine svd -n 4 lp_afiro.mtx\n  trine svd -n 4 a.npy --out s.npy --u u.npy --vh vh.npy --json",
	}
	return p.command(cmd, "singular values", []fileFlag{
		{path: &p.u, name: "u", usage: "write the left singular vectors, as columns, to this `file`"},
		{path: &p.vh, name: "vh", usage: "write the right singular vectors, as conjugated rows, to this `file`"},
	}, func(t *runtime.Team) (report, error) {
		info := statMatrix(t, p.matrix)
		if !p.dense {
			checkExpansion(t, p.matrix, info)
		}
		if holdsComplex(info) {
			return svd[complex128](t, p)
		}
		return svd[float64](t, p)
	})
}

func svd[T scalar](t *runtime.Team, p svdProblem) (report, error) {
	a := readFinite[T](t, 2, p.matrix)
	r := svdReport{Type: fmt.Sprintf("%T", T(0)), Rows: a.Shape()[0], Columns: a.Shape()[1], Ranks: t.Size()}
	var u, vh *runtime.Array[T]
	var values []float64
	options := []lapack.Option{lapack.NumericalRank(&r.Rank), p.illConditioned.option()}
	seconds, err := timing.Slowest(t, func() (err error) {
		if p.u == "" && p.vh == "" {
			values, err = lapack.SingularValues(a, options...)
		} else {
			u, values, vh, err = lapack.SVD(a, options...)
		}
		return err
	})
	if err != nil {
		return nil, explainDense(p.matrix, err, "")
	}
	r.Seconds = seconds
	r.Values = append([]float64{}, values...) // none is [] in JSON, not null
	r.Condition = conditionOf(values)
	if u != nil {
		measured, err := lapack.CheckSVD(a, u, values, vh)
		if err != nil {
			return nil, explainDense(p.matrix, err, "")
		}
		r.VectorErrors = &measured
	}
	writeArray(p.u, u)
	writeArray(p.vh, vh)
	writeValues(t, p.out, values)
	return r, nil
}

func conditionOf(values []float64) unbounded {
	if len(values) == 0 {
		return 1
	}
	if smallest := values[len(values)-1]; smallest != 0 {
		return unbounded(values[0] / smallest)
	}
	return unbounded(math.Inf(1))
}

type svdReport struct {
	Values               []float64 `json:"values"`
	Rank                 int       `json:"numerical_rank"`
	Condition            unbounded `json:"condition"`
	Type                 string    `json:"type"`
	Rows                 int       `json:"rows"`
	Columns              int       `json:"columns"`
	Ranks                int       `json:"ranks"`
	Seconds              float64   `json:"seconds"`
	*lapack.VectorErrors           // nil without vectors
}

func (r svdReport) String() string {
	return fmt.Sprintf("%dx%d %s: %s, descending, on %s in %v\n%snumerical rank %d\ncondition      %.6g\n%s", r.Rows, r.Columns, r.Type,
		human.Count(len(r.Values), "singular value", "singular values"), human.Count(r.Ranks, "rank", "ranks"), duration(r.Seconds),
		valueLines(r.Values), r.Rank, r.Condition, vectorLines(r.VectorErrors))
}
