// Columns blows a patch of moist air round a ring of columns, and lets it rain. Advection is
// GLOBAL Go. The physics is a serial Fortran module for one column, with a derived type, module
// state and an error message, which knows nothing of MPI.
//
//	trine run -n 4 ./examples/columns -steps 200
//	trine run -n 4 ./examples/columns -wind 1.5    # unstable: the module says what is wrong
package main

import (
	"flag"
	"fmt"
	"math"

	"github.com/trine-hpc/trine/extrinsic"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

//go:generate go run github.com/trine-hpc/trine/cmd/trine bind microphysics.hpf --src fortran

const levels = 20

var (
	columns = flag.Int("columns", 1000, "columns round the ring")
	steps   = flag.Int("steps", 100, "time steps")
	wind    = flag.Float64("wind", 0.5, "the columns that the air moves in a step; stable from 0 to 1")
)

func main() {
	flag.Parse()
	runtime.Main(func(t *runtime.Team) error {
		m, err := newModel(t, *columns)
		if err != nil {
			return err
		}
		water := runtime.Must(global.Sum(m.vapour))
		for step := range *steps {
			if err := m.step(t, *wind); err != nil {
				return fmt.Errorf("step %d: %w", step+1, err)
			}
		}
		fallen, left := runtime.Must(global.Sum(m.fallen)), runtime.Must(global.Sum(m.vapour))
		t.Printf("of %.3f units of water, %.3f fell as rain and %.3f are still in the air\n", water, fallen, left)
		return nil
	})
}

type model struct {
	scheme       SchemeT
	vapour, next *runtime.Array[float64] // by level and column
	fallen       *runtime.Array[float64] // by column
}

func newModel(t *runtime.Team, columns int) (*model, error) {
	if columns < 1 {
		return nil, fmt.Errorf("-columns is %d; it must be at least 1", columns)
	}
	runtime.Check(RainInit(t, levels, 20))
	saturation := runtime.Must(Saturation(t)).Local() // the module's own memory

	// The middle third of the ring holds more than it can, the more so the higher up.
	moisture := func(i []int) float64 {
		if i[1] < columns/3 || i[1] > 2*columns/3 {
			return 0
		}
		return saturation.At(i[0]) * (0.8 + math.Sqrt(float64(i[0])/levels))
	}
	ring := layout.Dist(layout.Whole, layout.Block).Shadow(0, 1).Periodic(1)
	m := &model{
		scheme: DefaultSchemeT(),
		vapour: runtime.Must(global.FromFunc(t, ring, []int{levels, columns}, moisture)),
		next:   runtime.Must(runtime.NewArray[float64](t, ring, levels, columns)),
		fallen: runtime.Must(runtime.NewArray[float64](t, layout.Dist(layout.Block), columns)),
	}
	m.scheme.Condensation = 0.02
	return m, extrinsic.RequireInPlace(t, true) // only shadows travel
}

func (m *model) step(t *runtime.Team, wind float64) error {
	runtime.Check(global.ForAll(m.next, func(out []float64, r *global.Run) {
		here, upwind := global.Read(r, m.vapour), global.Read(r, m.vapour, 0, -1)
		for k := range out {
			out[k] = here[k] + wind*(upwind[k]-here[k])
		}
	}, global.Stencil(m.vapour)))
	m.vapour, m.next = m.next, m.vapour
	return RainColumn(t, m.scheme, m.vapour, m.fallen)
}
