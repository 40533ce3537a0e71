package graph500_test

import (
	"context"

	"github.com/trine-hpc/trine/graph/graph500"
	"github.com/trine-hpc/trine/runtime"
)

func ExampleRun() {
	runtime.Main(func(t *runtime.Team) error {
		result, err := graph500.Run(context.Background(), t, 8, 4)
		if err != nil {
			return err
		}
		t.Printf("%d searches were validated\n", result.Roots) // result.TEPS has their speed
		return nil
	})
	// Output: 4 searches were validated
}
