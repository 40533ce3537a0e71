// Package lists has the functions on slices that package slices lacks.
package lists

import "slices"

// Map returns f of each item, or nil if there are none.
func Map[T, R any](items []T, f func(T) R) []R {
	results := slices.Grow([]R(nil), len(items))
	for _, item := range items {
		results = append(results, f(item))
	}
	return results
}

// Filter returns a new slice of the items that pass a test.
func Filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// All reports whether every item passes a test.
func All[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}
