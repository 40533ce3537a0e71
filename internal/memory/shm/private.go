package shm

// Private is [Alloc] for memory that is written once and may soon be dropped. Other ranks cannot map it, but
// its first touch is several times as quick: Go reuses small pieces, and a large one gets huge pages.
func Private(bytes int) ([]byte, error) {
	if bytes < 4<<20 {
		return ordinary(bytes), nil
	}
	return Unshared(bytes)
}
