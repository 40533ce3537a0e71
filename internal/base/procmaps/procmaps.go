// Package procmaps searches the kernel's list of this process's mappings.
package procmaps

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

// Has reports whether a line of /proc/self/maps matches a regular expression. Without /proc, none does.
func Has(pattern string) bool {
	mappings, err := os.ReadFile("/proc/self/maps")
	return err == nil && regexp.MustCompile("(?m)"+pattern).Match(mappings)
}

// Files returns the paths of the mapped files whose whole name matches a regular expression.
func Files(name string) (paths []string) {
	mappings, _ := os.ReadFile("/proc/self/maps") // without /proc, there are none
	pattern := regexp.MustCompile("/" + name + "$")
	for line := range strings.SplitSeq(string(mappings), "\n") {
		if i := strings.IndexByte(line, '/'); i >= 0 && !slices.Contains(paths, line[i:]) && pattern.MatchString(line[i:]) {
			paths = append(paths, line[i:])
		}
	}
	return paths
}
