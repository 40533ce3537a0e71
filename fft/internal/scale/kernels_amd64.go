package scale

import "unsafe"

// mirrorAVX2 is the inner loop of [Pair], for at least one line.
//
//go:noescape
func mirrorAVX2(start unsafe.Pointer, pitch, lines int, turns []complex128, weight float64, single bool)
