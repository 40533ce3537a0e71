// Package fortranbridge builds, loads and calls Fortran and C, with no cgo in
// the caller's program. It knows nothing of distribution: no operation
// communicates, and package extrinsic builds parallel calls on top of it.
//
//	//go:embed kernels
//	var sources embed.FS
//	var scale = fortranbridge.Compile(sources).Fortran("scale")
//
//	err := scale.Call(fortranbridge.Int(len(x)), fortranbridge.Const(2.0), fortranbridge.Slice(x))
//
// A call is checked against the routine's sources or debug information. In a library that
// has neither, as in Fortran 77, wrong types or short arrays corrupt memory.
package fortranbridge
