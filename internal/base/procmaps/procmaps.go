// Package procmaps searches the kernel's list of this process's mappings.
package procmaps

import (
	"os"
	"regexp"
)

// Has reports whether a line of /proc/self/maps matches a regular expression. Without /proc, none does.
func Has(pattern string) bool {
	mappings, err := os.ReadFile("/proc/self/maps")
	return err == nil && regexp.MustCompile("(?m)"+pattern).Match(mappings)
}
