package exchange

// SetRingBytes changes the size of new rings, which is a power of two.
func SetRingBytes(n int) { maxRingBytes = n }

// Relays reports whether records of a size go through the hosts' leaders.
func (r *Route) Relays(size int) bool { return r.relays(size) }
