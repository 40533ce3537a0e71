// Parpack finds the lowest eigenvalues of the Laplacian on a grid with the system's
// PARPACK (Debian: libparpack2-dev, for Open MPI only), as LOCAL calls. PARPACK
// returns whenever it needs a product with the matrix, and Go supplies it.
//
//	trine run -n 4 ./examples/parpack
package main

import (
	"fmt"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

//go:generate go run github.com/trine-hpc/trine/cmd/trine bind parpack.hpf --lib parpack

func main() {
	runtime.Main(func(t *runtime.Team) error {
		values, _, err := lowest(t, 4)
		runtime.Check(err)
		return global.Print(values)
	})
}

// lowest returns the first nev eigenvalues, ascending, and their vectors as columns.
func lowest(t *runtime.Team, nev int) (values, vectors *runtime.Array[float64], err error) {
	const n, which, tol, restarts, finished = nx * ny, "SA", 1e-10, 500, 99
	ncv, rows := max(20, 2*nev), layout.Dist(layout.Block, layout.Whole)
	basis := runtime.Must(runtime.NewArray[float64](t, rows, n, ncv))
	if basis.Layout().Part(t.Size()-1).Size() == 0 {
		return nil, nil, fmt.Errorf("PARPACK needs rows on every rank, but %d leave some of %d ranks none", n, t.Size())
	}
	resid := runtime.Must(runtime.NewArray[float64](t, layout.Dist(layout.Block), n))
	x := runtime.Must(runtime.NewArray[float64](t, withNeighbours, n))
	y := runtime.Must(runtime.NewArray[float64](t, layout.Dist(layout.Block), n))

	mine := resid.Local().Size()
	iparam, ipntr := []int32{0: 1, 2: restarts, 6: 1, 10: 0}, make([]int32, 11) // exact shifts, plain mode
	workd, workl := make([]float64, 3*mine), make([]float64, ncv*(ncv+8))
	for ido := 0; ; {
		if ido, err = Pdsaupd(t, ido, which, nev, tol, resid, basis, iparam, ipntr, workd, workl); err != nil {
			return nil, nil, err
		} else if ido == finished {
			break
		}
		copy(x.Local().Data()[x.Local().Origin():], workd[ipntr[0]-1:][:mine])
		runtime.Check(laplacian.Call(t, operand.Is(x), product.Is(y)))
		copy(workd[ipntr[1]-1:], y.Local().Data())
	}

	values = runtime.Must(runtime.NewArray[float64](t, layout.Replicated, nev))
	vectors = runtime.Must(runtime.NewArray[float64](t, rows, n, nev))
	return values, vectors, Pdseupd(t, values, vectors, which, tol, resid, basis, iparam, ipntr, workd, workl)
}
