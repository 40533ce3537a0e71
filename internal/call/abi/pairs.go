package abi

import (
	"strconv"

	"github.com/trine-hpc/trine/internal/hpf"
	"github.com/trine-hpc/trine/internal/native/fsource"
)

// A routine declares the reals of a complex array c(n) as c(2*n), or as c(2,n).

// splitPairs makes the descriptor of a dense complex array that of its reals.
func (d *descriptor) splitPairs(reals hpf.Type) {
	d.elementSize, d.typeCode = d.elementSize/2, types[reals].cfi
	d.axes[0].extent, d.axes[0].byteStride = 2*d.axes[0].extent, int(d.elementSize)
}

// axes returns the routine's bounds, without an axis that is only for the two parts of a pair.
func (p *param) axes() []fsource.Axis {
	axes := p.dummy.Axes
	if p.IsPairs() && len(axes) == len(p.Dims)+1 {
		if extent, _ := constantExtent(axes[0]); extent == 2 {
			return axes[1:]
		}
	}
	return axes
}

// perElement returns how many of the routine's indices there are for an element, along axis j in memory.
func (p *param) perElement(j int) int {
	if j == 0 && p.IsPairs() && len(p.axes()) == len(p.dummy.Axes) {
		return 2
	}
	return 1
}

// inElements words n of the routine's indices along axis j in memory.
func (p *param) inElements(n, j int) string {
	return strconv.FormatFloat(float64(n)/float64(p.perElement(j)), 'f', -1, 64)
}
