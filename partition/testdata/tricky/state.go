// The functions of this package try to catch the translator out. Those that do not say how to try them get
// arguments by the names of their parameters.
package main

import (
	"fmt"
	"math"
	"math/big"
	"time"
)

type point struct{ X, Y float64 }

type config struct {
	N     int
	Gain  float64
	Table [4]float64
}

// The harness resets these before each call, and compares them afterwards on every rank.
var (
	counter  int
	level    float64
	digits   int
	Table    [4]float64
	Weights  []float64
	Grid     [][]float64
	backing  []float64
	history  [][]float64
	frames   [][][]float64
	settings config
	record   struct {
		name   string
		values []float64
	}

	// These have other names for what they reach.
	places     [2]point
	cursor     *struct{ at *point }
	cells      []float64
	halves     [][]float64
	front      []float64
	back       []float64
	firstFront []float64
	ring       *link
	simulation struct {
		steps int
		units map[string]float64
		law   func(float64) float64
		saved time.Time
	}
	savedAt time.Time
	exact   *big.Int
)

type link struct {
	weight float64
	next   *link
}

func init() {
	resetGlobals = func() {
		counter, level, digits, Table, Weights = 2, 0.5, 1, [4]float64{2, 4, 6, 8}, []float64{1, 2, 3, 4}
		Grid, backing, history, frames = rowsOf(matrix(4, 4)), nil, nil, nil
		settings, record.name, record.values = config{3, 1.5, [4]float64{3, 5, 7, 9}}, "", nil
		places, cursor = [2]point{{1, 2}, {3, 4}}, &struct{ at *point }{&places[0]}
		cells, front, back = []float64{1, 2, 3, 4}, []float64{5, 6}, []float64{7, 8}
		halves, firstFront, ring = [][]float64{cells[:2], cells[2:]}, front, &link{weight: 1}
		ring.next, savedAt, exact = ring, time.Time{}, big.NewInt(3)
		simulation.steps, simulation.units, simulation.law, simulation.saved = 0, map[string]float64{"g": 9}, math.Sqrt, time.Time{}
	}
	globals = func() string {
		return fmt.Sprint(counter, level, digits, Table, Weights, Grid, backing, history, frames, settings, record,
			places, *cursor.at, cells, halves, front, back, firstFront, ring.weight, ring.next.weight, ring.next.next == ring,
			simulation.steps, simulation.saved.Unix(), savedAt.Unix(), exact)
	}
}

// carved returns a matrix whose rows lie in one slice.
func carved(n int) [][]float64 {
	backing = elementsOf(vector(n * n))
	rows := make([][]float64, n)
	for i := range rows {
		rows[i] = backing[i*n : (i+1)*n]
	}
	return rows
}
