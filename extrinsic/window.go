package extrinsic

import (
	"github.com/trine-hpc/trine/internal/core/team"
	"github.com/trine-hpc/trine/runtime"
)

// FitWindows lets calls on t remap the arrays that they pass with BOUNDS, or stops that. An array
// keeps the memory of its first windows, so that later calls with those bounds copy only shadows.
// As after any remapping, its earlier views cannot be used, and other ranks may hold its elements.
// Sections, and arrays that are replicated, aligned or have shadows, stay as they are.
//
// Collective: all ranks pass the same.
func FitWindows(t *runtime.Team, on bool) error {
	return set(t, "extrinsic.FitWindows", on, nil, func(c *team.Calls) { c.FitWindows = on })
}
