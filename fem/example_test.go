package fem_test

import (
	"context"

	"github.com/trine-hpc/trine/fem"
	"github.com/trine-hpc/trine/runtime"
)

// A square plate is fixed at 0 on the left and at 100 on the right.
func Example() {
	runtime.Main(func(t *runtime.Team) error {
		ctx := context.Background()
		plate := runtime.Must(fem.ReadMesh(t, "square:8"))
		system, err := fem.Poisson(ctx, plate, fem.Fix("left", 0), fem.Fix("right", 100))
		if err != nil {
			return err
		}
		u, err := system.Solve(ctx)
		if err != nil {
			return err
		}
		t.Printf("%.1f\n", runtime.Must(u.At(0.3, 0.5, 0)))
		return nil
	})
	// Output: [30.0]
}
