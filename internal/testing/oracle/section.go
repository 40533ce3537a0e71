package oracle

import (
	"math/rand/v2"

	"github.com/trine-hpc/trine/layout"
)

// A Section is ranges that pick a given shape out of a larger array.
type Section struct {
	Ranges []layout.Range
	first  []int
	step   []int // 0 for a fixed subscript
}

// Around returns a shape with room for sections of the given one, and which of its
// axes they fix.
func Around(r *rand.Rand, shape []int) (larger []int, fixed []bool) {
	for k := 0; k <= len(shape); k++ {
		if len(larger)+len(shape)-k < layout.MaxAxes && r.IntN(6) == 0 {
			larger, fixed = append(larger, 1+r.IntN(4)), append(fixed, true)
		}
		if k < len(shape) {
			larger, fixed = append(larger, shape[k]*(1+r.IntN(1+4/len(shape)))+r.IntN(3)), append(fixed, false)
		}
	}
	return larger, fixed
}

// RandomSection returns a section of that shape, with any steps and directions.
func RandomSection(r *rand.Rand, larger []int, fixed []bool, shape []int) (s Section) {
	for k, n := range larger {
		var first, step int
		if fixed[k] {
			first = r.IntN(n)
			s.Ranges = append(s.Ranges, layout.At(first))
		} else {
			count := shape[0]
			shape, step = shape[1:], 1+r.IntN(max(n/max(count, 1), 1))
			if first = r.IntN(max(n-(count-1)*step, 1)); r.IntN(3) == 0 {
				first, step = first+(count-1)*step, -step
			}
			s.Ranges = append(s.Ranges, layout.Span(first, first+count*step, step))
		}
		s.first, s.step = append(s.first, first), append(s.step, step)
	}
	return s
}

// Outer returns the index in the larger array of an element of the section.
func (s Section) Outer(index []int) []int {
	outer := make([]int, len(s.first))
	for k := range outer {
		if outer[k] = s.first[k]; s.step[k] != 0 {
			outer[k], index = outer[k]+s.step[k]*index[0], index[1:]
		}
	}
	return outer
}
