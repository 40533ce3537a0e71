// Capacitor finds the capacitance of a unit cube by boundary elements, in three
// models: GLOBAL Go lays out the panels, a LOCAL Fortran+MPI kernel fills the
// matrix, ScaLAPACK solves for the charge at unit potential, and a SERIAL
// Fortran 77 function adds it up.
//
//	trine run -n 4 ./examples/capacitor -side 20
package main

import (
	"flag"
	"fmt"
	"os"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

//go:generate go run github.com/trine-hpc/trine/cmd/trine bind kernels.hpf --src fortran/assemble.f90 --src fortran/total.f

var side = flag.Int("side", 20, "panels along each edge of the cube")

func main() {
	flag.Parse()
	runtime.Main(func(t *runtime.Team) error {
		runtime.Check(extrinsic.Log(t, os.Stdout))
		c, err := capacitance(t, *side)
		if err == nil {
			t.Printf("capacitance %.6f (in units of 4πε₀)\n", c)
		}
		return err
	})
}

func capacitance(t *runtime.Team, side int) (float64, error) {
	if side < 1 || side > 1000 {
		return 0, fmt.Errorf("-side is %d; it must be from 1 to 1000", side)
	}
	n, width := 6*side*side, 1/float64(side)
	rows, columns := layout.Dist(layout.Block, layout.Whole), layout.Dist(layout.Whole, layout.Block)

	centres := runtime.Must(global.FromFunc(t, columns, []int{3, n}, func(i []int) float64 { return centre(i[1], side)[i[0]] }))
	a := runtime.Must(runtime.NewArray[float64](t, rows, n, n))
	runtime.Check(Assemble(t, a, centres, width)) // Fortran+MPI, LOCAL, wants column blocks
	potential := runtime.Must(global.Full(t, layout.Dist(layout.Block), []int{n}, 1.0))
	density := runtime.Must(lapack.Solve(a, potential)) // ScaLAPACK, block-cyclic
	return Total(t, density, width)                     // Fortran 77, SERIAL
}

// centre returns the middle of a panel. Faces come in pairs, at 0 and 1 along x, y and z.
func centre(panel, side int) (point [3]float64) {
	face, u, v := panel/(side*side), panel/side%side, panel%side
	normal := face / 2
	point[normal] = float64(face % 2)
	point[(normal+1)%3] = (float64(u) + 0.5) / float64(side)
	point[(normal+2)%3] = (float64(v) + 0.5) / float64(side)
	return point
}
