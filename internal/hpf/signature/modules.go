package signature

import (
	"slices"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// OutsideModules returns, sorted, the modules of those routines that the libraries' sources do not show.
func OutsideModules(libraries []Library, routines []*hpf.Routine) (modules []string) {
	for _, r := range routines {
		if isShimmed(r) && !slices.ContainsFunc(libraries, func(l Library) bool {
			// An old file of a module that is among the sources must not answer for it.
			own := l.summary.Scopes[r.Module]
			return own != nil && !own.Partial || l.summary.Names[r.Module+"."+r.External] != nil
		}) {
			modules = append(modules, r.Module)
		}
	}
	slices.Sort(modules)
	return slices.Compact(modules)
}

// FromModules returns a library of what module files show.
func FromModules(summary *fsource.Summary) Library { return Library{summary: summary} }
