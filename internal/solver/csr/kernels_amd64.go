package csr

// These are [multiply] for at least one row, with the same rounding. They also prefetch, which Go cannot.

//go:noescape
func multiplyNarrow(starts []int32, columns []int16, values, y, x, w []float64, lo int, dot float64) float64

//go:noescape
func multiplyWide(starts, columns []int32, values, y, x, w []float64, lo int, dot float64) float64
