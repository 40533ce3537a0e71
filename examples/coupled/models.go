package main

import (
	"fmt"
	"math"

	"github.com/trine-hpc/trine/layout"
	"github.com/trine-hpc/trine/models/global"
	"github.com/trine-hpc/trine/runtime"
)

// The shares of a temperature difference that pass in one step. The sea holds ten
// times as much heat as the air, so their total heat is conserved.
const (
	airCoupling = 0.05
	seaCoupling = airCoupling / 10
	diffusion   = 0.05 // stable up to about 1/4
)

// climate is the temperature of a latitude before any weather.
func climate(row, n int) float64 { return 25 * math.Sin(math.Pi*(float64(row)+0.5)/float64(n)) }

// firstSea adds a warm pool in the north-west.
func firstSea(row, column, n int) float64 {
	y, x := float64(row)/float64(n)-0.3, float64(column)/float64(n)-0.4
	return climate(row, n) + 20*math.Exp(-60*(x*x+y*y))
}

// startAtmosphere makes a model in GLOBAL Go, on bands of latitude in C's order. The
// air takes heat from the sea, and then moves one cell east.
func (m *model) startAtmosphere(t *runtime.Team, n int) {
	bands := layout.Dist(layout.Block, layout.Whole).Ordered(layout.RowMajor)
	m.own = runtime.Must(global.FromFunc(t, bands, []int{n, 2 * n}, func(i []int) float64 { return climate(i[0], n) }))
	m.other = runtime.Must(runtime.NewArray[float64](t, bands, n, 2*n))
	warm := func(air, sea float64) float64 { return air + airCoupling*(sea-air) }
	m.step = func() error {
		if err := global.Zip(m.own, m.own, m.other, warm); err != nil {
			return err
		}
		return global.CShift(m.own, m.own, 1, -1)
	}
}

// startOcean makes a model in LOCAL Fortran, on slices of longitude.
func (m *model) startOcean(t *runtime.Team, n int) {
	slices := layout.Dist(layout.Whole, layout.Block)
	rimmed := slices.Shadow(0, 1).Periodic(1)
	m.own = runtime.Must(global.FromFunc(t, rimmed, []int{n, 2 * n}, func(i []int) float64 { return firstSea(i[0], i[1], n) }))
	m.other = runtime.Must(runtime.NewArray[float64](t, slices, n, 2*n))
	next := runtime.Must(runtime.NewArray[float64](t, rimmed, n, 2*n))
	m.step = func() error {
		warmest, err := Mix(t, m.own, m.other, next, diffusion, seaCoupling)
		if err == nil && warmest > 100 {
			err = fmt.Errorf("the sea has reached %g °C; the time step is unstable", warmest)
		}
		m.own, next = next, m.own
		return err
	}
}
