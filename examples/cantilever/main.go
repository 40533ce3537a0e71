// Cantilever bends a steel beam that is clamped at one end and loaded at the other,
// and compares the deflection of its tip with beam theory.
//
//	trine run -n 4 ./examples/cantilever -vtu beam.vtu -png beam.png
package main

import (
	"context"
	"flag"

	"github.com/trine-hpc/trine/fem"
	"github.com/trine-hpc/trine/runtime"
)

const (
	length, width, height = 1.0, 0.05, 0.1 // m
	young, poisson        = 200e9, 0.3     // Pa, and a ratio
	force                 = 1000.0         // N
)

var (
	layers = flag.Int("layers", 12, "cells through the height of the beam")
	vtu    = flag.String("vtu", "", "write the solution to this `file`, for ParaView")
	png    = flag.String("png", "", "draw the bent beam in this `file`")
)

func main() {
	flag.Parse()
	runtime.Main(func(t *runtime.Team) error {
		u := runtime.Must(bend(context.Background(), t, *layers))
		sag := -runtime.Must(u.At(length, width/2, height/2))[fem.Z]
		t.Printf("the tip sinks by %.4f mm; beam theory says %.4f mm (%+.1f%%)\n", 1e3*sag, 1e3*theory(), 100*(sag/theory()-1))
		if *vtu != "" {
			runtime.Check(u.WriteVTU(*vtu))
		}
		if *png != "" {
			runtime.Check(u.WritePNG(*png))
		}
		return nil
	})
}

func bend(ctx context.Context, t *runtime.Team, n int) (*fem.Solution, error) {
	beam := runtime.Must(fem.Box(t, []float64{length, width, height}, []int{10 * n, (n + 1) / 2, n}))
	system := runtime.Must(fem.Elasticity(ctx, beam,
		fem.Material(fem.AllCells, young, poisson),
		fem.Fix("left", 0, 0, 0),
		fem.Load("right", -force/(width*height)).Along(fem.Z)))
	return system.Solve(ctx)
}

// theory is Timoshenko's deflection: bending, and shear with Cowper's coefficient.
func theory() float64 {
	const (
		inertia     = width * height * height * height / 12
		shear       = young / (2 * (1 + poisson))
		coefficient = 10 * (1 + poisson) / (12 + 11*poisson)
	)
	return force*length*length*length/(3*young*inertia) + force*length/(coefficient*shear*width*height)
}
