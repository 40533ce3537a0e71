package fortranbridge

import "unsafe"

// logicalWords is the scratch for n LOGICALs followed by their values on entry.
func logicalWords(n int) int { return (5*n + 7) / 8 }

func splitLogicals(scratch []uint64, n int) (wide []int32, before []byte) {
	start := unsafe.Pointer(&scratch[0])
	return unsafe.Slice((*int32)(start), n), unsafe.Slice((*byte)(unsafe.Add(start, 4*n)), n)
}

func widen(scratch []uint64, bools []byte) {
	wide, before := splitLogicals(scratch, len(bools))
	copy(before, bools)
	for i, b := range bools {
		wide[i] = int32(b)
	}
}

// narrow compares with the values on entry, not with bools, which another
// argument of the same call may have changed by now.
func narrow(bools []byte, scratch []uint64) {
	wide, before := splitLogicals(scratch, len(bools))
	for i, w := range wide {
		var b byte
		if w != 0 {
			b = 1
		}
		if b != before[i] {
			bools[i] = b
		}
	}
}
