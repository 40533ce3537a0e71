package kernel

import "unsafe"

// With stream, these write whole cache lines past the cache, and end with a fence.

// copyLinesAVX2 is [Copier.copyLines], for at least one line and one strip.
//
//go:noescape
func copyLinesAVX2(dst, src, stage unsafe.Pointer, lines []line, strips []strip, stream bool)

// pickLinesAVX2 is [Copier.copyLines] for the strips that a table was filled from.
//
//go:noescape
func pickLinesAVX2(dst, src unsafe.Pointer, lines []line, t *table, size int, stream bool)

// turnAVX2 is [Copier.turn] where m elements are a multiple of 16 bytes, and n of a cache line.
//
//go:noescape
func turnAVX2(dst, src unsafe.Pointer, pitch line, m, n, size int)
