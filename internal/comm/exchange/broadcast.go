package exchange

// Broadcast gives all ranks root's records, along a binomial tree. Collective.
func Broadcast[T any](t *Transport, records []T, root int) {
	rank, ranks := t.comm.Rank(), t.comm.Size()
	distance := (rank - root + ranks) % ranks
	// Before each step, the ranks less than gap from the root have the records.
	for gap := 1; gap < ranks; gap *= 2 {
		if distance < gap && distance+gap < ranks {
			t.WaitAll(Isend(t, records, (rank+gap)%ranks))
		} else if gap <= distance && distance < 2*gap {
			t.WaitAll(Irecv(t, records, (rank-gap+ranks)%ranks))
		}
	}
}
