package main

import (
	"embed"
	"fmt"

	"github.com/trine-hpc/trine/fortranbridge"
)

//go:embed kernels
var sources embed.FS
var scale = fortranbridge.Compile(sources, fortranbridge.Link("blas")).Fortran("scale")

func main() {
	x := []float64{1, 2}
	err := scale.Call(fortranbridge.Int(len(x)), fortranbridge.Const(2.0), fortranbridge.Slice(x))
	fmt.Println(x, err)
}
