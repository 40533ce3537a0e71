package main

import (
	"fmt"
	_ "math/big" // for the type of exact
	"slices"
	"time"

	"github.com/trine-hpc/trine/runtime"
)

func MovesAPointer(x []float64) {
	cursor.at = &places[1]
	addTo(x, cursor.at.X)
}

func ExchangesGlobalRows(x []float64) {
	halves[0], halves[1] = halves[1], halves[0]
	addTo(x, halves[0][0])
}

func ExchangesGlobalSlices(x []float64) {
	front, back = back, front
	back[0] = x[0]
	addTo(x, 1)
}

func GrowsARing(x []float64) {
	ring.next = &link{x[1], ring}
	addTo(x, ring.next.weight)
}

func CountsBesideAMap(x []float64) {
	simulation.steps++
	simulation.saved = time.Unix(100, 0)
	savedAt = time.Unix(200, 0)
	addTo(x, simulation.law(simulation.units["g"]))
}

func SquaresABigNumber(x []float64) {
	exact.Mul(exact, exact)
	addTo(x, 1)
}

// Try: []*point{}, vector(n)
func Resample(points []*point, x []float64) {
	for i := range points {
		if i%2 == 1 {
			points[i] = &point{points[i].X + 1, 0}
		}
	}
	slices.Reverse(points)
	addTo(x, 1)
}

func Inner(x []float64, a [][]float64) ([]float64, []float64, [][]float64) {
	addTo(x, 1)
	return x[1:], a[1][1:], a[1:]
}

func init() {
	extras["results are parts of the arguments"] = func(t *runtime.Team) error {
		x, a := []float64{1, 2}, [][]float64{{3, 4}, {5, 6}}
		tail, row, rows, err := InnerParallel(t, x, a)
		if err == nil && (&tail[0] != &x[1] || &row[0] != &a[1][1] || &rows[0] != &a[1]) {
			err = fmt.Errorf("one of %v, %v and %v is a copy", tail, row, rows)
		}
		return err
	}
	extras["pointers of an argument are moved"] = func(t *runtime.Team) error {
		twice, last := &point{1, 1}, &point{5, 5}
		points := []*point{twice, twice, last}
		err := ResampleParallel(t, points, []float64{1})
		if err == nil && (points[0] != last || points[2] != twice || *last != point{5, 5} || *points[1] != point{2, 0}) {
			err = fmt.Errorf("the points are %v, %v and %v", points[0], points[1], points[2])
		}
		return err
	}
}
