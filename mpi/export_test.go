package mpi

// SetChunkBytes lets small buffers take the paths of those above 2 GiB.
func SetChunkBytes(n int) { chunkBytes = n }

// SetExclusive acts as if a host program had started MPI without thread support.
func SetExclusive(on bool) { library.exclusive = on }
