package interpret

import (
	"unsafe"

	"github.com/trine-hpc/trine/internal/core/guard"
	"github.com/trine-hpc/trine/internal/hpf"
)

// guarded is an Activation as the [abi.Guard] of the checking mode.
type guarded Activation

func (g *guarded) Copy(d *hpf.Arg, memory []byte, elementSize, padding int) (unsafe.Pointer, error) {
	a := guard.Argument{Name: d.Name, Input: d.Intent == hpf.In}
	switch v := &g.values[d.Index]; {
	case d.Each != nil:
		a.Element = g.each.element(d)
	case g.arrays[d.Index] != nil:
		a = g.arrays[d.Index].Guarded(&g.Call)
	case v.Block != nil && d.Dims == nil:
	case v.Block != nil:
		a.Element = g.Elements(d.Name, v.Block.Extents[:len(d.Dims)]...)
	case d.Type == hpf.Character:
		// Old code writes to strings, and there is no way to declare that, so only the padding must not change.
		a.Input, a.Element = false, g.Elements(d.Name, v.Len)
	case d.Dims == nil:
		a.Input = a.Input && d.Role != hpf.Supplied // SUPPLY demands INTENT(IN), and a change does no harm
	case v.Shape == nil:
		a.Element = g.Elements(d.Name, v.Len)
	default:
		a.Element = g.Elements(d.Name, v.Shape.Extents[:len(d.Dims)]...)
	}
	a.Size, a.Padding = elementSize, padding
	return g.Guards.Copy(memory, a)
}

func (g *guarded) CopyBack() { g.Guards.CopyBack() }
