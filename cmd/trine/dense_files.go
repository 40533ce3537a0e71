package main

import (
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/trine-hpc/trine/arrayio"
	"github.com/trine-hpc/trine/internal/base/human"
	"github.com/trine-hpc/trine/lapack"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// A scalar is an element type in which solve, eig and svd compute.
type scalar interface{ float64 | complex128 }

// rowBlocks returns the mapping in which a vector or a matrix is read.
func rowBlocks(axes int) layout.Mapping {
	if axes == 1 {
		return layout.Dist(layout.Block)
	}
	return layout.Dist(layout.Block, layout.Whole)
}

func statMatrix(t *runtime.Team, path string) (arrayio.Info, error) {
	info, err := arrayio.Stat(t, path)
	if err == nil && len(info.Shape) != 2 {
		err = fmt.Errorf("%s has shape %s; a matrix has two axes", path, human.Shape(info.Shape))
	}
	return info, err
}

func holdsComplex(info arrayio.Info) bool { return strings.HasPrefix(info.Type, "complex") }

// matrixElements counts an empty axis as 1, since the other still sizes the results.
func matrixElements(info arrayio.Info) float64 {
	return float64(max(info.Shape[0], 1)) * float64(max(info.Shape[1], 1))
}

// checkExpansion keeps a small sparse file from exhausting memory unasked. Collective.
func checkExpansion(t *runtime.Team, path string, info arrayio.Info) error {
	size := 8 * matrixElements(info)
	if holdsComplex(info) {
		size *= 2
	}
	file, err := os.Stat(path)
	if err == nil && size > max(denseBytes, denseGrowth*float64(file.Size())) {
		err = fmt.Errorf("%s is sparse, but the method is dense, and %s takes %.4g GiB; pass --dense if the ranks have room for several copies of that",
			path, human.Shape(info.Shape), size/(1<<30))
	}
	return t.Agree(err)
}

// readFinite checks each file by itself, so that a refusal names the right one.
func readFinite[T scalar](t *runtime.Team, axes int, path string) (*runtime.Array[T], error) {
	a, err := arrayio.Read[T](t, rowBlocks(axes), path)
	if err != nil {
		return nil, err
	}
	largest, err := lapack.Norm(a, lapack.MaxNorm)
	if err == nil && !(largest <= math.MaxFloat64) {
		err = fmt.Errorf("%s holds a NaN or an infinity; replace it with a finite number", path)
	}
	return a, err
}

// writeArray does nothing if the path is empty.
func writeArray[T scalar](path string, a *runtime.Array[T]) error {
	if path == "" {
		return nil
	}
	return arrayio.Write(path, a)
}

// writeValues is writeArray for values that all ranks have.
func writeValues(t *runtime.Team, path string, values []float64) error {
	a, err := global.FromFunc(t, layout.Serial, []int{len(values)}, func(i []int) float64 { return values[i[0]] })
	if err != nil {
		return err
	}
	return writeArray(path, a)
}
