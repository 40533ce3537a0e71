package spmd

import "slices"

// FloorDiv is x/d rounded down, for a positive d.
//
// Not collective.
func FloorDiv(x, d int) int {
	if x < 0 {
		x -= d - 1
	}
	return x / d
}

func ceilDiv(x, d int) int { return -FloorDiv(-x, d) }

// Int returns n, but is no constant. An iterator with one value stays a variable this way,
// so that the compiler does not refuse 1/float64(i).
//
// Not collective.
func Int(n int) int { return n }

// If returns yes if the condition holds, and otherwise no.
//
// Not collective.
func If(condition bool, yes, no int) int {
	if condition {
		return yes
	}
	return no
}

// Min is the built-in min, for packages that have their own.
//
// Not collective.
func Min(x ...int) int { return slices.Min(x) }

// Max is the built-in max, for packages that have their own.
//
// Not collective.
func Max(x ...int) int { return slices.Max(x) }
