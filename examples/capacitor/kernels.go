package main

import (
	"embed"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/fortranbridge"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/runtime"
)

//go:embed fortran
var sources embed.FS

// The routines' interfaces: each lists its arguments as the Fortran does.
var (
	library = fortranbridge.Compile(sources)
	width   = extrinsic.Scalar[float64]("width", extrinsic.In)

	matrix   = extrinsic.Array[float64]("a", extrinsic.Out, layout.Dist(layout.Whole, layout.Block))
	centres  = extrinsic.Array[float64]("centres", extrinsic.In, layout.Dist(layout.Block, layout.Whole).Ordered(layout.RowMajor))
	assemble = extrinsic.NativeLocal(library.Fortran("assemble"),
		matrix, matrix.GlobalExtent(0), matrix.LBound(1), matrix.UBound(1), centres, width, extrinsic.Comm())

	density = extrinsic.Array[float64]("density", extrinsic.In, layout.Serial)
	charge  = extrinsic.Result[float64]("charge")
	total   = extrinsic.NativeSerial(library.Fortran("total"), density, density.GlobalExtent(0), width, charge)
)

// Assemble sets a(i,j) to the potential at centre i of a unit charge density on panel j.
func Assemble(t *runtime.Team, a, points *runtime.Array[float64], panelWidth float64) error {
	return assemble.Call(t, matrix.Is(a), centres.Is(points), width.Is(panelWidth))
}

// Total returns the charge on all panels.
func Total(t *runtime.Team, sigma *runtime.Array[float64], panelWidth float64) (q float64, err error) {
	err = total.Call(t, density.Is(sigma), width.Is(panelWidth), charge.Into(&q))
	return q, err
}
