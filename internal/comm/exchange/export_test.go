package exchange

// SetRingBytes changes the size of new rings, which is a power of two.
func SetRingBytes(n int) { maxRingBytes = n }
