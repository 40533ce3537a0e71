package spmdtest_test

import (
	"fmt"

	"github.com/trine-hpc/trine/partition/spmd/spmdtest"
)

func ExampleRandom() {
	a, b := spmdtest.Random[[][]float64](7, 0, 2, 3), spmdtest.Random[[][]float64](7, 0, 2, 3)
	fmt.Println(len(a), len(a[0]), a[1][2] == b[1][2])
	// Output: 2 3 true
}
