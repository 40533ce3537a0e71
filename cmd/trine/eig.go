package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/timing"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/runtime"
)

type eigenproblem struct {
	spectrumArgs
	metric, vectors string
	indices         indexRange
	interval        valueRange
}

func eigCommand() *cobra.Command {
	var p eigenproblem
	cmd := &cobra.Command{
		Use:   "eig A",
		Short: "Find the eigenvalues of a symmetric or Hermitian matrix",
		Long: `Find the eigenvalues of a symmetric or Hermitian matrix, in ascending order, by a
dense method in float64 or complex128. Files are .npy or Matrix Market.

A range includes LO but not HI, and either end may be left out. Vectors are checked
against the original matrices; if they fail, nothing is written.`,
		Example: "  trine eig -n 4 lund_a.mtx --out w.npy\n  trine eig -n 4 k.mtx --metric m.mtx --indices 0:10 --vectors modes.npy",
		PreRunE: func(*cobra.Command, []string) error {
			if p.indices.text != "" && p.interval.text != "" {
				return errors.New("--indices and --interval both choose eigenvalues; use one")
			}
			return nil
		},
	}
	cmd.Flags().Var(&p.indices, "indices", "keep the eigenvalues LO to HI-1, counting from the lowest as 0")
	cmd.Flags().Var(&p.interval, "interval", "keep the eigenvalues with LO <= λ < HI")
	return p.command(cmd, "eigenvalues", []fileFlag{
		{path: &p.vectors, name: "vectors", usage: "write the eigenvectors, as columns, to this `file`"},
		{path: &p.metric, name: "metric", usage: "solve Av=λBv, with a positive definite B from this `file`", input: true},
	}, func(t *runtime.Team) (report, error) {
		if p.inspect(t) {
			return eig[complex128](t, p)
		}
		return eig[float64](t, p)
	})
}

const trySVD = "eig takes no other kind, but trine svd gives the singular values of any matrix"

// inspect refuses what it can from the files' headers alone.
func (p *eigenproblem) inspect(t *runtime.Team) (isComplex bool) {
	a := statMatrix(t, p.matrix)
	n := a.Shape[0]
	requireThat(n == a.Shape[1], "%s has shape %s, and so is not symmetric; %s", p.matrix, human.Shape(a.Shape), trySVD)
	requireThat(p.indices.hi <= n, "--indices %s is out of range: %s has %s, so use at most 0:%d", p.indices.text, p.matrix, human.Count(n, "eigenvalue", "eigenvalues"), n)
	if p.indices.toEnd {
		p.indices.hi = n
	}
	b := a
	if p.metric != "" {
		b = statMatrix(t, p.metric)
		requireThat(slices.Equal(a.Shape, b.Shape), "%s has shape %s; --metric must be %s, like the matrix", p.metric, human.Shape(b.Shape), human.Shape(a.Shape))
	}
	if !p.dense {
		checkExpansion(t, p.matrix, a)
	}
	return holdsComplex(a) || holdsComplex(b)
}

func (p eigenproblem) subset() (option lapack.Option) {
	if p.indices.text != "" {
		option = lapack.IndexRange(p.indices.lo, p.indices.hi)
	} else if p.interval.text != "" {
		option = lapack.ValueRange(p.interval.lo, p.interval.hi)
	}
	return option
}

func eig[T scalar](t *runtime.Team, p eigenproblem) (report, error) {
	a := readFinite[T](t, 2, p.matrix)
	var b, vectors *runtime.Array[T]
	var metric lapack.Option
	if p.metric != "" {
		b = readFinite[T](t, 2, p.metric)
		metric = lapack.Metric(b)
	}
	r := eigReport{Type: fmt.Sprintf("%T", T(0)), Rows: a.Shape()[0], Ranks: t.Size()}
	options := []lapack.Option{metric, lapack.MetricCondition((*float64)(&r.MetricCondition)), p.subset(), p.illConditioned.option()}
	var values []float64
	seconds, err := timing.Slowest(t, func() (err error) {
		if p.vectors == "" {
			values, err = lapack.Eigenvalues(a, options...)
		} else {
			values, vectors, err = lapack.Eigen(a, options...)
		}
		return err
	})
	if err != nil {
		return nil, explainEigen(p, b, err)
	}
	r.Seconds = seconds
	r.Values = append([]float64{}, values...) // none is [] in JSON, not null
	if vectors != nil {
		measured, err := lapack.CheckEigen(a, values, vectors, metric)
		if err != nil {
			return nil, explainDense(p.matrix, err, trySVD)
		}
		r.VectorErrors = &measured
	}
	// The larger file goes first, as it is the likelier to fail.
	writeArray(p.vectors, vectors)
	writeValues(t, p.out, values)
	return r, nil
}

// explainEigen words an error of the decomposition, for the file that is at fault. Collective.
func explainEigen[T scalar](p eigenproblem, metric *runtime.Array[T], err error) error {
	if metric != nil {
		if _, err := lapack.FactorCholesky(metric); err != nil {
			return explainDense(p.metric, err, "--metric must be symmetric positive definite; if the other matrix is, swap them and take reciprocals")
		}
	}
	return explainDense(p.matrix, err, trySVD)
}

type eigReport struct {
	Values               []float64 `json:"values"`
	Type                 string    `json:"type"`
	Rows                 int       `json:"rows"`
	Ranks                int       `json:"ranks"`
	Seconds              float64   `json:"seconds"`
	MetricCondition      unbounded `json:"metric_condition,omitempty"`
	*lapack.VectorErrors           // nil without vectors
}

func (r eigReport) String() string {
	return fmt.Sprintf("%dx%[1]d %s: %d of %s, ascending, on %s in %v\n", r.Rows, r.Type, len(r.Values),
		human.Count(r.Rows, "eigenvalue", "eigenvalues"), human.Count(r.Ranks, "rank", "ranks"), duration(r.Seconds)) +
		valueLines(r.Values) + vectorLines(r.VectorErrors)
}

// indexRange is a flag LO:HI, where either end may be left out.
type indexRange struct {
	text   string
	lo, hi int
	toEnd  bool
}

func (r *indexRange) String() string { return r.text }
func (r *indexRange) Type() string   { return "LO:HI" }

func (r *indexRange) Set(text string) error {
	first, second, found := strings.Cut(text, ":")
	lo, errLo := strconv.Atoi(cmp.Or(first, "0"))
	hi, errHi := strconv.Atoi(cmp.Or(second, strconv.Itoa(lo)))
	if !found || errLo != nil || errHi != nil || lo < 0 || hi < lo {
		return errors.New("it must be LO:HI, whole numbers with 0 <= LO <= HI, such as 0:10 for the lowest ten")
	}
	*r = indexRange{text, lo, hi, second == ""}
	return nil
}

// valueRange is indexRange for reals.
type valueRange struct {
	text   string
	lo, hi float64
}

func (r *valueRange) String() string { return r.text }
func (r *valueRange) Type() string   { return "LO:HI" }

func (r *valueRange) Set(text string) error {
	first, second, found := strings.Cut(text, ":")
	lo, errLo := strconv.ParseFloat(cmp.Or(first, "-Inf"), 64)
	hi, errHi := strconv.ParseFloat(cmp.Or(second, "+Inf"), 64)
	if !found || errLo != nil || errHi != nil || math.IsNaN(lo) || math.IsNaN(hi) || hi < lo {
		return errors.New("it must be LO:HI, numbers with LO <= HI, such as -1:2.5")
	}
	*r = valueRange{text, lo, hi}
	return nil
}
