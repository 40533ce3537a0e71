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

// turnAVX2 changes the order of squares whose side is a cache line, in two loops of at least one each.
// It fetches the source so many bytes ahead. The target must be aligned if it streams.
//
//go:noescape
func turnAVX2(dst, src unsafe.Pointer, pitch line, inner, outer Loop, ahead, size int, stream bool)
