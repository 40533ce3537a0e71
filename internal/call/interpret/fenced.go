package interpret

import (
	"github.com/trine-hpc/trine/internal/core/guard"
	"github.com/trine-hpc/trine/internal/hpf"
)

// describeFences tells the checking mode of each argument.
func (a *activation) describeFences() []guard.Argument {
	described := make([]guard.Argument, len(a.all))
	for i, d := range a.all {
		switch {
		case a.values[i].Absent:
		case a.arrays[i] != nil:
			described[i] = a.arrays[i].Fence(&a.Call)
		case d.Type == hpf.Character:
			described[i] = a.TextFence(d.Name, 0)
		case d.Dims != nil:
			described[i] = guard.Argument{Name: d.Name, Input: d.Intent == hpf.In, Element: a.Elements(d.Name, a.values[i].Extents[:len(d.Dims)]...)}
		default:
			// SUPPLY demands INTENT(IN), and a change to its scalar does no harm.
			described[i] = guard.Argument{Name: d.Name, Input: d.Intent == hpf.In && d.Role != hpf.Supplied}
		}
	}
	return described
}
