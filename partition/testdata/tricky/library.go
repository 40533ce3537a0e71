package main

import (
	"errors"
	"fmt"
	"sort"
)

type metres float64

func (m metres) String() string { return fmt.Sprintf("%.*f", digits, float64(m)) }

func Width(x []float64) float64 {
	digits = 5
	for i := range x {
		x[i] = float64(len(fmt.Sprint(metres(x[i]))))
	}
	return x[len(x)-1]
}

type ticket int

func (ticket) String() string { counter++; return fmt.Sprint(counter) }

func widthOf(k int) float64 { return float64(len(fmt.Sprint(struct{ T ticket }{ticket(k)}))) }

func StringerCounts(x []float64) {
	for i := range x {
		x[i] = widthOf(i)
	}
}

// Expect: none
func PlainText(x []float64) {
	for i := range x {
		x[i] = float64(len(fmt.Sprintf("%g %d", x[i], i)))
	}
}

func LibrarySetsGlobal(x []float64) {
	sort.Sort(sort.Reverse(sort.Float64Slice(Table[:])))
	fmt.Sscan("3", &level)
	for i := range x {
		x[i] += Table[0] * level
	}
}

var errLarge = errors.New("too large")

func Sentinel(wrap bool, x []float64) error {
	addTo(x, 1)
	if largest(x) > 0 && wrap {
		return fmt.Errorf("after one step: %w", errLarge)
	}
	return errLarge
}

// Try: Weights, sortable()
func SortsThroughInterface(x []float64, s sort.Interface) {
	for i := range x {
		x[i] = -x[i]
	}
	sort.Sort(s)
	for i := range x {
		x[i] *= float64(i)
	}
}

func sortable() sort.Interface { return sort.Float64Slice(Weights) }
