// Package workspace lends slices for a rank's own work. Large ones have huge pages, and are neither cleared nor made anew each time.
package workspace

import (
	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/memory/shm"
)

// Get returns n elements with arbitrary values, of a type without pointers. Unless they go to [Put], the collector frees them.
func Get[T any](n int) []T {
	if bytes := n * raw.Size[T](); bytes >= shm.MinBytes {
		if memory, _, err := shm.BorrowPrivate(bytes); err == nil {
			return raw.Cast[T](memory)
		}
	}
	return make([]T, n)
}

// Put gives back a slice from [Get], to which nothing may refer any more.
func Put[T any](s []T) { shm.Return(raw.Cast[byte](s[:cap(s)])) }
