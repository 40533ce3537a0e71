package particles_test

import (
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/particles"
	"github.com/trine-hpc/trine/runtime"
)

func Example() {
	type bead struct{ X float64 }
	runtime.Main(func(t *runtime.Team) error {
		wire := runtime.Must(runtime.NewArray[float64](t, layout.Dist(layout.Block), 8))
		beads := runtime.Must(particles.FromFunc(t, 10, func(i int) bead { return bead{float64(i) + 0.5} }))
		_, err := beads.MigrateOrRemove(wire.Layout(), func(b *bead, at []float64) { at[0] = b.X })
		t.Printf("%d beads are on the wire\n", runtime.Must(beads.Count()))
		return err
	})
	// Output: 8 beads are on the wire
}
