// Coupled runs an atmosphere in GLOBAL Go and an ocean in Fortran+MPI at once, on two
// teams. Each step they swap surface temperatures, and the wind carries the heat of a
// warm pool eastwards.
//
//	trine run -n 4 ./examples/coupled -steps 40 -png air.png
package main

import (
	"errors"
	"flag"
	"fmt"

	"github.com/trine-hpc/trine/heatmap"
	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

//go:generate go run github.com/trine-hpc/trine/cmd/trine bind ocean.hpf --src fortran/ocean.f90

var (
	size  = flag.Int("size", 60, "cells from pole to pole; there are twice as many round the equator")
	steps = flag.Int("steps", 40, "time steps")
	png   = flag.String("png", "", "draw the last air temperature in this `file`")
)

type field = runtime.Array[float64]

// A model is one side of the coupling. It is zero on the other side's ranks.
type model struct {
	own, other *field // its temperature, and its copy of the other's
	step       func() error
}

func main() {
	flag.Parse()
	runtime.Main(func(t *runtime.Team) error {
		air, sea, err := simulate(t, *size, *steps)
		runtime.Check(err)
		t.Printf("%s\n", summary(air, sea))
		if *png == "" {
			return nil
		}
		return heatmap.Write(*png, air, heatmap.Title(fmt.Sprintf("Air temperature after %d steps, °C", *steps)))
	})
}

func summary(air, sea *field) string {
	return fmt.Sprintf("air from %.4f to %.4f °C, sea from %.4f to %.4f °C",
		runtime.Must(global.Min(air)), runtime.Must(global.Max(air)), runtime.Must(global.Min(sea)), runtime.Must(global.Max(sea)))
}

// simulate returns the last temperatures, as arrays of t.
func simulate(t *runtime.Team, n, steps int) (airNow, seaNow *field, err error) {
	if n < 1 || steps < 0 {
		return nil, nil, errors.New("-size must be at least 1, and -steps at least 0")
	}
	var air, sea model
	couple := func() error {
		for range steps {
			runtime.Check(runtime.Transfer(t, sea.other, air.own))
			runtime.Check(runtime.Transfer(t, air.other, sea.own))
			for _, m := range []*model{&air, &sea} {
				if m.step == nil {
					continue
				}
				runtime.Check(m.step())
			}
		}
		return nil
	}

	ranks := make([]int, t.Size())
	for r := range ranks {
		ranks[r] = r
	}
	if half := t.Size() / 2; half == 0 { // one rank runs both models in turn
		air.startAtmosphere(t, n)
		sea.startOcean(t, n)
		err = couple()
	} else {
		err = t.RunTasks(
			runtime.Task{Name: "atmosphere", Ranks: ranks[:half], Body: func(task *runtime.Team) error {
				air.startAtmosphere(task, n)
				return couple()
			}},
			runtime.Task{Name: "ocean", Ranks: ranks[half:], Body: func(task *runtime.Team) error {
				sea.startOcean(task, n)
				return couple()
			}})
	}
	runtime.Check(err)

	collect := func(result *field) *field {
		shared := runtime.Must(runtime.NewArray[float64](t, layout.Dist(layout.Block, layout.Block), n, 2*n))
		return runtime.Must(shared, runtime.Transfer(t, shared, result))
	}
	return collect(air.own), collect(sea.own), nil
}
