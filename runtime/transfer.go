package runtime

import "github.com/trine-hpc/trine/internal/core/dist"

// Transfer sets dst to src, which has the same shape but may belong to another
// team. Both teams lie within over; they may overlap, be over itself, or have been
// closed. The arrays may have any mappings and be sections, and each element moves
// once, from its owner to its owner.
//
//	err := runtime.Transfer(parent, nil, wind)   // in one task
//	err := runtime.Transfer(parent, stress, nil) // in the other
//
// Collective over over: all ranks of an array's team pass it, and the rest pass
// nil. While over runs tasks, all of them must call it, and ranks in no task take
// part by themselves. If a task has failed or returned, the others get an error.
func Transfer[T Element](over *Team, dst, src *Array[T]) error {
	return over.inner().Across("runtime.Transfer", func() error {
		return dist.Transfer(over.inner(), dst.inner(), src.inner())
	})
}
