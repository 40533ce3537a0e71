package elastic

// Moved returns the bytes of arrays that have reached this rank from others in
// resizes, since the job last spawned.
func Moved() int {
	traffic := inner(running.Load().pool).Mover().Traffic()
	return traffic.Shared + traffic.Messages
}
