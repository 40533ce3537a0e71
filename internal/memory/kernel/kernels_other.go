//go:build !amd64

package kernel

import "unsafe"

// No other architecture has AVX2, so these are never called.

func copyLinesAVX2(_, _, _ unsafe.Pointer, _ []line, _ []strip, _ bool)    { panic("unreachable") }
func pickLinesAVX2(_, _ unsafe.Pointer, _ []line, _ *table, _ int, _ bool) { panic("unreachable") }
func turnAVX2(_, _ unsafe.Pointer, _ line, _, _ Loop, _, _ int, _ bool)    { panic("unreachable") }
