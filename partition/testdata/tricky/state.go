// The functions of this package try to catch the translator out. Those that do not say how to try them get
// arguments by the names of their parameters.
package main

import "fmt"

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
)

func init() {
	resetGlobals = func() {
		counter, level, digits, Table, Weights = 2, 0.5, 1, [4]float64{2, 4, 6, 8}, []float64{1, 2, 3, 4}
		Grid, backing, history, frames = rowsOf(matrix(4, 4)), nil, nil, nil
		settings, record.name, record.values = config{3, 1.5, [4]float64{3, 5, 7, 9}}, "", nil
	}
	globals = func() string {
		return fmt.Sprint(counter, level, digits, Table, Weights, Grid, backing, history, frames, settings, record)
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
