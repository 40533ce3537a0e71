// Package prefetch loads memory into the cache before it is needed. Go has no built-in for that.
package prefetch

import "unsafe"

// Ahead starts to load the memory at a distance in bytes after s. That memory need not exist.
func Ahead[T any](s []T, bytes int) {
	lines(uintptr(unsafe.Pointer(unsafe.SliceData(s)))+uintptr(bytes), uintptr(len(s))*unsafe.Sizeof(s[0]))
}
