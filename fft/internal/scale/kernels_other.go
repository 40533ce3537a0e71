//go:build !amd64

package scale

import "unsafe"

// No other architecture has AVX2, so this is never called.
func mirrorAVX2(_ unsafe.Pointer, _, _ int, _ []complex128, _ float64, _ bool) { panic("unreachable") }
