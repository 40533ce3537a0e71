// Package prefetch asks for memory before it is needed, for which Go has no built-in.
package prefetch

import "unsafe"

// Ahead starts to load the memory at a distance in bytes after s. That memory need not exist.
func Ahead[T any](s []T, bytes int) {
	lines(uintptr(unsafe.Pointer(unsafe.SliceData(s)))+uintptr(bytes), uintptr(len(s))*unsafe.Sizeof(s[0]))
}
