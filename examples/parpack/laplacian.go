package main

import (
	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/local"
)

// Point (i, j) of the grid is element i + nx*j of a vector.
const nx, ny = 20, 30

var (
	withNeighbours = layout.Dist(layout.Block).Shadow(nx)

	operand = extrinsic.Array[float64]("x", extrinsic.In, withNeighbours)
	product = extrinsic.Array[float64]("y", extrinsic.Out, layout.Dist(layout.Block))

	// laplacian is the five-point stencil, with zero beyond the grid's edges.
	laplacian = extrinsic.Local("laplacian", func(f *local.Frame) error {
		x, y := operand.Local(f), product.Local(f)
		for k, point := range x.Indices(0).All() {
			sum := 4*x.At(k) - x.At(k-nx) - x.At(k+nx)
			if point%nx > 0 {
				sum -= x.At(k - 1)
			}
			if point%nx < nx-1 {
				sum -= x.At(k + 1)
			}
			y.Set(sum, k)
		}
		return nil
	}, operand, product)
)
