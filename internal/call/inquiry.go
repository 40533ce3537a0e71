package call

import (
	"fmt"

	"github.com/trine-hpc/trine/layout"
)

// CheckInteger refuses a number that a default INTEGER cannot hold.
func CheckInteger(n int) error {
	if n != int(int32(n)) {
		return fmt.Errorf("%d does not fit in a 32-bit INTEGER", n)
	}
	return nil
}

// StoredExtent returns the extent of an axis in memory, as a leading dimension.
func StoredExtent(part layout.Part, axis int) int {
	shadow := part.Layout().Shadow(axis)
	return max(shadow.Low+part.Indices(axis).Len()+shadow.High, 1)
}

// Bounds returns the first and last index that a part holds, counting from 1. If
// there are gaps between them, the error suggests the inquiry that indices names.
func Bounds(part layout.Part, axis int, indices string) (first, last int, err error) {
	lo, hi, contiguous := part.Indices(axis).Bounds()
	if !contiguous {
		return 0, 0, fmt.Errorf("under %v the indices held along that axis have gaps; use %s, or make the axis BLOCK", part.Layout(), indices)
	}
	return lo + 1, hi, nil
}

// AppendIndices appends the indices that a part holds, counting from 1.
func AppendIndices[T int32 | int64](list []T, part layout.Part, axis int) ([]T, error) {
	if _, hi, _ := part.Indices(axis).Bounds(); int(T(hi)) != hi {
		return list, CheckInteger(hi)
	}
	for _, global := range part.Indices(axis).All() {
		list = append(list, T(global+1))
	}
	return list, nil
}
