package signature

import (
	"slices"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// WithModules adds to the libraries what module files show of the procedures that their
// sources do not. It asks for the modules only if there is such a procedure.
func WithModules(libraries []Library, routines []*hpf.Routine, modules func() *fsource.Modules) ([]Library, error) {
	var missing []string
	for _, r := range routines {
		if isShimmed(r) && !slices.ContainsFunc(libraries, func(l Library) bool { return l.summary.Names[r.Module+"."+r.External] != nil }) {
			missing = append(missing, r.Module)
		}
	}
	// An old file of a module that is among the sources must not answer for it.
	missing = slices.DeleteFunc(missing, func(module string) bool {
		return slices.ContainsFunc(libraries, func(l Library) bool { s := l.summary.Scopes[module]; return s != nil && !s.Partial })
	})
	if len(missing) == 0 {
		return libraries, nil
	}
	slices.Sort(missing)
	summary, err := modules().Summary(slices.Compact(missing)...)
	return append(libraries, Library{summary: summary}), err
}
