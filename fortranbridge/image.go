package fortranbridge

import (
	"fmt"
	"sync"

	"github.com/trine-hpc/trine/fortranbridge/internal/native"
	"github.com/trine-hpc/trine/fortranbridge/internal/solib"
)

// An image is a shared object in this process's memory. Every Library that
// resolves to it takes the same lock, because they share its static data.
type image struct {
	path   string
	handle native.Handle

	mu     sync.Mutex
	caller caller
}

var images = struct {
	sync.Mutex
	byHandle map[native.Handle]*image
}{byHandle: map[native.Handle]*image{}}

func loadImage(path string) (*image, error) {
	mpi, err := solib.CheckMPI(path)
	if err != nil {
		return nil, err
	}
	// MPI recognises MPI_IN_PLACE and its kin by their addresses in COMMON
	// blocks. Unless MPI's blocks are global, each library binds its own copy.
	for _, dependency := range mpi {
		if err := native.OpenGlobal(dependency.Name, dependency.Path); err != nil {
			return nil, err
		}
	}
	handle, err := native.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; link it with every library that it calls, and list their directories in LD_LIBRARY_PATH", err)
	}

	images.Lock()
	defer images.Unlock()
	if images.byHandle[handle] == nil {
		images.byHandle[handle] = &image{path: path, handle: handle, caller: caller{frame: native.NewFrame(handle)}}
	}
	return images.byHandle[handle], nil
}
