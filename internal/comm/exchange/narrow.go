package exchange

//go:generate go run github.com/trine-hpc/trine/cmd/trine vectorize narrow.go --func narrow -o narrow_vector.go

// narrow sets the slots to the indices less lo. Its result is negative if any of those is outside [0,n).
func narrow(slots []uint32, indices []int64, lo, n int64) (signs int64) {
	for i := range indices {
		slot := indices[i] - lo
		slots[i] = uint32(slot)
		signs |= slot | (n - 1 - slot)
	}
	return signs
}
