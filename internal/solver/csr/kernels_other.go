//go:build !amd64

package csr

var multiplyNarrow, multiplyWide = multiply[int16], multiply[int32]
