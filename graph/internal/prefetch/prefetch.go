// Package prefetch asks for memory before it is needed, which Go cannot say.
package prefetch

import "unsafe"

// Ahead starts to load the memory that lies so many bytes after s. That need not exist.
func Ahead[T any](s []T, bytes int) {
	lines(uintptr(unsafe.Pointer(unsafe.SliceData(s)))+uintptr(bytes), uintptr(len(s))*unsafe.Sizeof(s[0]))
}
