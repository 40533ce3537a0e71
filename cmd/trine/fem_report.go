package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/trine-hpc/trine/fem"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/internal/core/collective"
	"github.com/trine-hpc/trine/models/global"
)

type femReport struct {
	mesh       string
	tolerance  float64
	Problem    string   `json:"problem"`
	Plane      string   `json:"plane,omitempty"`
	Assumed    []string `json:"assumed,omitempty"`
	Mesh       string   `json:"mesh"`
	Dimension  int      `json:"dimension"`
	Nodes      int      `json:"nodes"`
	Cells      int      `json:"cells"`
	Unknowns   int      `json:"unknowns"`
	Fixed      int      `json:"fixed"`
	Ranks      int      `json:"ranks"`
	Precond    string   `json:"precond"`
	Iterations int      `json:"iterations"`
	Residual   float64  `json:"residual"`
	Backward   float64  `json:"backward_error"`

	Min             *float64 `json:"min,omitempty"`
	Max             *float64 `json:"max,omitempty"`
	MaxDisplacement *float64 `json:"max_displacement,omitempty"`
	MaxVonMises     *float64 `json:"max_von_mises,omitempty"`
	L2Error         *float64 `json:"l2_error,omitempty"`
	H1Error         *float64 `json:"h1_error,omitempty"`
	RelativeL2Error *float64 `json:"relative_l2_error,omitempty"`

	Seconds         float64 `json:"seconds"`
	MeshSeconds     float64 `json:"mesh_seconds"`
	AssemblySeconds float64 `json:"assembly_seconds"`
	SolveSeconds    float64 `json:"solve_seconds"`
	OutputSeconds   float64 `json:"output_seconds"`
	Out             string  `json:"out,omitempty"`
	Plot            string  `json:"plot,omitempty"`
}

// measure finds the extremes of a solution, and its errors if it is known. Collective.
func (r *femReport) measure(u *fem.Solution, j *femJob) {
	if j.manufactured {
		errs := collective.Must(u.ErrorNorms())
		r.L2Error, r.H1Error, r.RelativeL2Error = &errs.L2, &errs.H1, &errs.RelativeL2
	}
	values := collective.Must(global.ToSlice(u.Values(), global.AllRanks))
	if !j.elastic {
		low, high := slices.Min(values), slices.Max(values)
		r.Min, r.Max = &low, &high
		return
	}
	farthest := 0.0
	for displacement := range slices.Chunk(values, r.Dimension) {
		farthest = math.Max(farthest, floats.Norm(displacement, 2))
	}
	peak := collective.Must(global.Max(collective.Must(u.VonMises())))
	r.MaxDisplacement, r.MaxVonMises = &farthest, &peak
}

func (r femReport) String() string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	if r.Plane != "" {
		r.Problem += " in plane " + r.Plane
	}
	line("%s on %s", r.Problem, r.mesh)
	for _, assumption := range r.Assumed {
		line("assumed %s", assumption)
	}
	line("%s and %d constrained, on %s", human.Count(r.Unknowns, "free degree of freedom", "free degrees of freedom"), r.Fixed, human.Count(r.Ranks, "rank", "ranks"))
	line("CG with %s: %s, to a residual of %.3g%s", r.Precond, human.Count(r.Iterations, "iteration", "iterations"), r.Residual, residualNote(r.Residual, r.tolerance))
	if r.Min != nil {
		line("u is from %.6g to %.6g", *r.Min, *r.Max)
	} else {
		line("greatest displacement %.6g, and von Mises stress %.6g", *r.MaxDisplacement, *r.MaxVonMises)
	}
	if r.L2Error != nil {
		line("L2 error %.3e (relative %.3e), H1 error %.3e", *r.L2Error, *r.RelativeL2Error, *r.H1Error)
	}
	line("mesh %v, assembly %v, solve %v, output %v", duration(r.MeshSeconds), duration(r.AssemblySeconds), duration(r.SolveSeconds), duration(r.OutputSeconds))
	for _, path := range []string{r.Out, r.Plot} {
		if path != "" {
			line("wrote %s", path)
		}
	}
	return text.String()
}
