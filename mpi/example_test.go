package mpi_test

import (
	"fmt"
	"log"

	"github.com/trine-hpc/trine/mpi"
)

// Every rank learns the value that the last one has.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Print(err)
			mpi.Abort(1) // the other ranks may not know of it
		}
	}
	check(mpi.Init())
	world := mpi.World()
	last, value := world.Size()-1, []float64{0}
	if world.Rank() == last {
		value[0] = 42
	}
	check(mpi.Bcast(world, value, last))
	if world.Rank() == 0 {
		fmt.Println(value)
	}
	check(mpi.Finalize())
	// Output: [42]
}
